"""The page: one file, with no script and nothing to fetch."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import jinja2

from cadence import __version__
from cadence.base.redact import Redactor
from cadence.engine.report import ReportPage
from cadence.formats.results.report import observed_text, shown_calls
from cadence.formats.text.redaction import redacted_copy
from cadence.model.draft import Criterion, Example
from cadence.model.phase_view import Span
from cadence.model.proof import CHECKS, CriterionProof, TestProof
from cadence.views.html.doubts import anchor, doubts_of, headline, survivors_of
from cadence.views.html.listing import Listings, Row, example_rows, reworded
from cadence.views.proof.differences import unpinned
from cadence.views.proof.report import label
from cadence.views.proof.result import Result
from cadence.views.proof.units import in_doubt, unit_tally
from cadence.views.text import counted, printable
from cadence_pytest_plugin.protocol.examples import is_draft


@dataclass(frozen=True)
class Exhibit:
    """A test's source, with each of its rows of parameters. Or an example, with all its tests."""

    tests: list[TestProof]
    span: Span | None
    rows: list[Row]
    is_example: bool = False


def page(dossier: ReportPage, result: Result | None = None) -> str:
    """The page of a branch's changes leads with its `result`, and that of a phase with doubts."""
    # Before the templates split texts into words. The other phases show only whole texts.
    account, draft = redacted_copy((dossier.account, dossier.draft))
    dossier = replace(dossier, account=account, draft=draft, files=redacted_copy(dossier.files))
    listings = Listings(dossier.files, account.changed)
    proofs = account.report.criteria if account.report else ()
    survivors = survivors_of(proofs)
    at_line = defaultdict(list)
    for each in survivors:
        at_line[each.path, each.line].append(each)
    template = _environment().get_template("page.html")
    return template.render(
        dossier=dossier,
        result=redacted_copy(result),
        account=account,
        proofs=proofs,
        places={each.criterion.id: at for at, each in enumerate(proofs)},
        written=_written(dossier),
        exhibits={p.criterion.id: list(_exhibits(p, dossier, listings)) for p in proofs},
        diffs=list(listings.diffs()),
        survivors=survivors,
        survivors_at=dict(at_line),
    )


def _environment() -> jinja2.Environment:
    redactor = Redactor()

    def shown(value: object) -> object:
        # Marks that turn the direction of text could make code read as other than it is.
        return printable(redactor.sparingly(value)) if type(value) is str else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=shown,
    )
    functions = (anchor, counted, doubts_of, headline, in_doubt, reworded, shown_calls, unit_tally)
    helpers = {function.__name__: function for function in functions}
    environment.globals |= helpers | {"observed_text": observed_text, "unpinned": unpinned}
    environment.globals |= {"CHECKS": CHECKS, "label": label, "version": __version__}
    return environment


def _written(dossier: ReportPage) -> dict[str, Criterion]:
    """Each criterion as it was judged, even if the DRAFT says something else today."""
    found = {each.id: each for each in dossier.draft.criteria} if dossier.draft else {}
    for name, frozen in dossier.account.terms.items():
        today = found.get(name)
        if not today or f"{today.title} {today.text}".split() != str(frozen).split():
            found[name] = Criterion(name, "", text=str(frozen))
    return found


def _examples(name: str, dossier: ReportPage) -> list[Example]:
    """A criterion's examples. Those of settled work have the code that was frozen."""
    criteria = dossier.draft.criteria if dossier.draft else ()
    today = next((each.examples for each in criteria if each.id == name), ())
    if not dossier.account.terms:
        return list(today)
    found = []
    for number, example in enumerate(today, 1):
        if frozen := dossier.account.terms.get(f"{name} example {number}"):
            found.append(Example(str(frozen), example.line))
    return found


def _exhibits(proof: CriterionProof, dossier: ReportPage, listings: Listings) -> Iterator[Exhibit]:
    spans, examples = dossier.account.tests, _examples(proof.criterion.id, dossier)
    groups: defaultdict[object, list[TestProof]] = defaultdict(list)
    for test in proof.tests:
        span = spans.get(test.nodeid)
        key: object = (span.path, span.line) if span else test.nodeid
        if span and is_draft(span.path):
            key = next((each for each in examples if each.holds(span.line)), key)
        groups[key].append(test)
    for key, tests in groups.items():
        span = spans.get(tests[0].nodeid)
        if span and isinstance(key, Example):
            ran = [line for test in tests for line in spans[test.nodeid].assertions]
            span = replace(span, assertions=tuple(ran))
            yield Exhibit(tests, span, example_rows(key), is_example=True)
        else:
            rows = listings.source(span) if span and not is_draft(span.path) else []
            yield Exhibit(tests, span, rows)
