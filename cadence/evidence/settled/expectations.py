"""Whether a settled criterion's test now expects something else than it did.

A run decides where it can: the test's earlier version is run on today's code, and if one of its
assertions fails, the code has stopped doing what was settled. An earlier version that only crashes,
as it does after a rename or a new argument, shows nothing. Then the two versions are read.
"""

from collections.abc import Callable
from contextlib import suppress

from cadence.evidence.change.diff import Change
from cadence.evidence.python.syntax.source import Source
from cadence.evidence.python.testing.bodies import strings_in
from cadence.evidence.python.testing.rewording import dropped_expectation
from cadence.evidence.settled.phases import SettledPhases
from cadence.evidence.suite.old_tests import OldTests
from cadence.model.proof import Problem
from cadence.model.recheck import ClaimedTest
from cadence.model.record import Record, Test
from cadence.workspace.project import Phase, Project
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

_ASSERTIONS = frozenset({"AssertionError", "Failed"})


def broken_expectation(old: Test, is_product: Callable[[str], bool]) -> str:
    """The assertion of its own on which an earlier version of a test failed, if there is one."""
    failure = old.failure
    if old.outcome != "failed" or not failure or old.failed_in_setup:
        return ""
    is_in_product = bool(failure.frames) and is_product(failure.frames[-1].path)
    if is_in_product or _ASSERTIONS.isdisjoint(failure.kinds):
        return ""
    return f"its earlier version fails on today's code ({failure})"


def changed_example(today: Test, change: Change) -> str:
    """A doctest lives in the code, so its earlier version cannot be put back. Reading tells."""
    path = file_of(today.nodeid)
    if path not in change.files:
        return ""
    then, now = _examples_in(change.before(path)), _examples_in(change.now(path))
    calls = {call for call, _ in _examples(today.docstring) - then}
    for call, output in sorted(then - now):
        if call in calls:
            return f"`{call:.80}` gave `{output:.80}`"
    return ""


def _examples_in(source: Source) -> set[tuple[str, str]]:
    texts = [source.text]
    if source.path.endswith(".py"):
        texts = strings_in(source)
    return {example for text in texts for example in _examples(text)}


def _examples(text: str) -> set[tuple[str, str]]:
    """Each call with its output. A string that is no well-formed doctest has none."""
    import doctest  # It brings pdb and unittest along.

    with suppress(ValueError):
        examples = doctest.DocTestParser().get_examples(text)
        return {(example.source.strip(), " ".join(example.want.split())) for example in examples}
    return set()


def retire_step(reference: str) -> str:
    return (
        "Restore the behaviour and the test. If the change is meant, a new DRAFT must say so: "
        f"write `- replaces: {reference}` under the criterion that changes it, approve and settle."
    )


def rewritten_tests(
    project: Project, phase: Phase, change: Change, old: OldTests, now: Record
) -> dict[str, Problem]:
    """For settle: the settled tests that this work bends, and that its DRAFT does not retire."""
    replayed = old.on_new_code
    failed: dict[str, list[Test]] = {}
    for test in replayed.tests.values():
        if test.outcome == "failed":
            failed.setdefault(function_of(test.nodeid), []).append(test)
    passing = {function_of(t.nodeid): t for t in now.tests.values() if t.outcome == "passed"}
    if not (failed or replayed.errors or any(t.kind == "doctest" for t in passing.values())):
        return {}

    def why_rewritten(claimed: ClaimedTest, today: Test) -> str:
        if today.kind == "doctest":
            return changed_example(today, change)
        rows = claimed.own_rows(failed.get(function_of(today.nodeid), ()))
        for row in rows:
            if why := broken_expectation(row, change.is_product):
                return why
        if not (rows or replayed.why_uncollected(today.nodeid)):
            return ""
        then, source = change.before(today.path), change.now(today.path)
        return dropped_expectation(then, today.name, source, today.name)

    ledger, found = SettledPhases(project, planned=[phase]), {}
    for entry in ledger.entries:
        for _, criterion, claimed in ledger.all_required([entry]):
            for name in passing.keys() & ledger.later_names(claimed.function):
                if why := why_rewritten(claimed, passing[name]):
                    found[name] = _unretired(name, ledger.reference(entry, criterion.id), why)
    return found


def _unretired(test: str, reference: str, why: str) -> Problem:
    return Problem(
        f"{test} proves {reference}, and now expects something else: {why}.",
        f"Restore the old behaviour, or write `- replaces: {reference}` under the criterion that "
        "changes it, and have the DRAFT approved again.",
    )
