"""GitHub Actions: annotations, and a job summary in Markdown."""

import posixpath
from collections.abc import Iterator, Sequence

from cadence.formats.text.escaping import code
from cadence.model.proof import CHECKS
from cadence.views.proof.cases import Case, Place
from cadence.views.proof.survivors import shown_fault
from cadence.views.text import printable

MOST_ANNOTATIONS = 10
"""GitHub shows this many of each level for a step."""
MOST_SUMMARY_BYTES = 900_000
"""GitHub drops a step's whole summary if it is over 1 MiB."""
_MOST_CHARACTERS = 2_000
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def _short(text: str) -> str:
    return printable(text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…")


def annotations(cases: Sequence[Case], folder: str) -> Iterator[str]:
    """`folder` is the project's, from the top of the repository."""
    failed = [each for each in cases if each.state == "failed"]
    # The newest phases are the ones under review.
    doubtful = [each for each in reversed(cases) if each.deserves_a_look and each.state != "failed"]
    for level, chosen in (("error", failed), ("warning", doubtful)):
        for case in chosen[:MOST_ANNOTATIONS]:
            title, text = f"{case.group} {case.name}: {case.label}", "\n".join(case.messages)
            yield _command(level, title, text or case.label, case.place, folder)
    survivors = {each.fault: each for case in (*failed, *cases) for each in case.survivors}
    for each in list(survivors.values())[:MOST_ANNOTATIONS]:
        title, text = "No test noticed this breakage", f"{each.hint}\n{shown_fault(each)}"
        yield _command("notice", title, text, (each.path, each.line), folder)


def _command(level: str, title: str, text: str, place: Place | None, folder: str) -> str:
    facts = {"title": title}
    if place:
        facts |= {"file": posixpath.normpath(f"{folder}/{place[0]}"), "line": str(place[1])}
    listed = ",".join(f"{key}={_short(v).translate(_IN_PROPERTY)}" for key, v in facts.items())
    return f"::{level} {listed}::{_short(text).translate(_IN_DATA)}"


def _quoted(text: str) -> str:
    """Only in a code span does GitHub make no link, mention or formula of users' words."""
    return code(" ".join(_short(text).split()))


def job_summary(cases: Sequence[Case], verdict: str) -> str:
    rows, size = [], 0
    for row in _summary_rows(cases, verdict):
        size += len(row.encode()) + 1
        if size > MOST_SUMMARY_BYTES:
            rows.append("\nThe rest is too long for this page. The log and `--junit` have it all.")
            break
        rows.append(row)
    return "\n".join(rows) + "\n\n"


def _summary_rows(cases: Sequence[Case], verdict: str) -> Iterator[str]:
    ordered = sorted(cases, key=lambda each: (each.state != "failed", not each.deserves_a_look))
    refused = any(each.state == "failed" for each in cases)
    yield f"## Cadence: {'refused' if refused else 'OK'}\n"
    yield f"{_quoted(verdict)}\n"
    for case in (each for each in ordered if each.state == "failed" or each.deserves_a_look):
        yield f"- {_quoted(f'{case.group} {case.name}: {case.label}')}"
        yield from (f"  - {_quoted(message)}" for message in case.messages)
    rows = [case for case in ordered if not case.is_unit]
    if rows:
        yield f"\n| DRAFT | Criterion | Result | {' | '.join(CHECKS)} |"
        yield "| --- " * (3 + len(CHECKS)) + "|"
    for case in rows:
        words = (_quoted(each).replace("|", "\\|") for each in (case.group, case.name, case.label))
        results = (case.checks[name].result if name in case.checks else "" for name in CHECKS)
        yield f"| {' | '.join([*words, *results])} |"
