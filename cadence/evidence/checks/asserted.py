"""`asserted`: whether a test that passed ran an assertion that could have failed."""

from collections.abc import Sequence

from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.sensitive import NOT_RAISING, NOT_RAISING_STILL, Attempt
from cadence.model.proof import YES, Check, Excerpt
from cadence.model.record import Test
from cadence_pytest_plugin.protocol.nodeid import file_of


def check_asserted(test: Test, analysis: Analysis) -> tuple[Check, tuple[Excerpt, ...]]:
    """The check, and the assertions that the test ran, for the report to quote."""
    if test.kind == "doctest":
        return _check_doctest(test, analysis)
    sites, why_none = analysis.assertions(test)
    if sites:
        excerpts = [analysis.change.excerpt(site) for site in sites]
        return YES, tuple(dict.fromkeys(excerpts))
    if why := _why_unknown(test, analysis):
        return Check("unknown", why, "Link a plain test function as well."), ()
    return Check("no", why_none, "Assert on the result that the criterion promises."), ()


def asserted_by_runs(
    guess: Check, sensitive: Check, control: Test, attempts: Sequence[Attempt], analysis: Analysis
) -> Check:
    """The check for a test in whose source no assertion was found, once it has met variants."""
    needs_none = Check("n/a", "not raising is the whole result")
    if sensitive.result == "yes":
        return (
            needs_none
            if sensitive in (NOT_RAISING, NOT_RAISING_STILL)
            else Check("yes", "it fails on a wrong value")
        )
    ran = analysis.change.code(control.path).at(control.own_lines.get(control.path, frozenset()))
    uses_product = any(map(analysis.change.is_product, control.own_lines)) or any(
        each.is_import for each in ran
    )
    # A validator's helper may be left out unnoticed too, but a validator raises if it decides wrongly.
    decides = any(each.observation.is_noticed and each.mutant.kind.is_decision for each in attempts)
    missed = [attempt for attempt in attempts if attempt.is_miss]
    has_effect = any(each.is_seen_miss for each in missed) or (missed and not decides)
    return needs_none if uses_product and not control.gets_a_result and not has_effect else guess


def _check_doctest(test: Test, analysis: Analysis) -> tuple[Check, tuple[Excerpt, ...]]:
    """A doctest's assertions are its examples that expect some output."""
    if not test.examples:
        step = "Show the expected output under an example."
        return Check("no", "no example expects any output", step), ()
    path = file_of(test.nodeid)
    source = analysis.change.code(path)
    return YES, tuple(Excerpt(path, line, source.segment(line, line)) for line in test.examples)


def _why_unknown(test: Test, analysis: Analysis) -> str:
    """Why an assertion may have run unseen, or an empty string if none can have."""
    if test.kind == "other":
        return "it is not a Python function, so its checks cannot be read"
    if test.path not in test.lines and test.trace_gap:
        return test.trace_gap
    if parse_error := analysis.change.code(test.path).error:
        return parse_error
    return "" if test.lines else "its lines were not seen"
