"""Whether a settled criterion's test now expects something else than it did.

A run decides where it can: the test's earlier version is run on today's code, and if one of its
assertions fails, the code has stopped doing what was settled. An earlier version that only crashes,
as it does after a rename or a new argument, shows nothing. Then the two versions are read.
"""

from collections.abc import Callable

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
    """The assertion of its own on which an earlier version of a test failed, or an empty string."""
    failure = old.failure
    if old.outcome != "failed" or not failure or old.failed_in_setup:
        return ""
    is_in_product = bool(failure.frames) and is_product(failure.frames[-1].path)
    if is_in_product or _ASSERTIONS.isdisjoint(failure.kinds):
        return ""
    return f"its earlier version fails on today's code ({failure})"


def changed_example(today: Test, change: Change) -> str:
    """What a call of the doctest gave on the base, if it now shows another output.

    A doctest lives in the code, so its earlier version cannot be put back. Only reading can tell.
    """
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
    texts = strings_in(source) if source.path.endswith(".py") else [source.text]
    examples: set[tuple[str, str]] = set()
    for text in texts:
        examples |= _examples(text)
    return examples


def _examples(text: str) -> set[tuple[str, str]]:
    """Each call with its output. A string that is no well-formed doctest has none."""
    import doctest  # It brings pdb and unittest along.

    try:
        examples = doctest.DocTestParser().get_examples(text)
    except ValueError:
        return set()
    return {(example.source.strip(), " ".join(example.want.split())) for example in examples}


def retire_step(reference: str) -> str:
    return (
        "Restore the behaviour and the test. If the change is meant, a new DRAFT must say so: "
        f"write `- replaces: {reference}` under the criterion that changes it, approve and settle."
    )


def rewritten_tests(
    project: Project, phase: Phase, change: Change, old: OldTests, now: Record
) -> dict[str, Problem]:
    """For settle: the settled tests that this work rewrites, and that its DRAFT does not retire."""
    rewrites = _Rewrites(change, old.on_new_code, now)
    if not rewrites.may_exist():
        return {}
    settled, found = SettledPhases(project, planned=[phase]), {}
    for entry in settled.entries:
        for test in settled.all_required([entry]):
            for function in rewrites.passing.keys() & settled.later_names(test.claimed.function):
                if why := rewrites.why(test.claimed, function):
                    reference = settled.reference(entry, test.criterion.id)
                    found[function] = _unretired(function, reference, why)
    return found


class _Rewrites:
    """Compares today's passing tests with a run of the base's tests on today's code."""

    def __init__(self, change: Change, old_run: Record, now: Record) -> None:
        self._change, self._old_run = change, old_run
        self._failed: dict[str, list[Test]] = {}
        for test in old_run.tests.values():
            if test.outcome == "failed":
                self._failed.setdefault(function_of(test.nodeid), []).append(test)
        self.passing: dict[str, Test] = {}
        """One parameter set of each test function that passes today."""
        for test in now.tests.values():
            if test.outcome == "passed":
                self.passing[function_of(test.nodeid)] = test

    def may_exist(self) -> bool:
        """Whether it is worth reading the SUMMARYs."""
        if self._failed or self._old_run.errors:
            return True
        return any(test.kind == "doctest" for test in self.passing.values())

    def why(self, claimed: ClaimedTest, function: str) -> str:
        """How the expectation of a settled test has changed, or an empty string."""
        change, today = self._change, self.passing[function]
        if today.kind == "doctest":
            return changed_example(today, change)
        failed = claimed.own_rows(self._failed.get(function, ()))
        for test in failed:
            if why := broken_expectation(test, change.is_product):
                return why
        if not (failed or self._old_run.why_uncollected(today.nodeid)):
            return ""
        then, now = change.before(today.path), change.now(today.path)
        return dropped_expectation(then, today.name, now, today.name)


def _unretired(test: str, reference: str, why: str) -> Problem:
    return Problem(
        f"{test} proves {reference}, and now expects something else: {why}.",
        f"Restore the old behaviour, or write `- replaces: {reference}` under the criterion that "
        "changes it, and have the DRAFT approved again.",
    )
