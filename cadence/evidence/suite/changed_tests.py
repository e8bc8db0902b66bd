"""With no DRAFT, each added or changed test stands for a criterion."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

from cadence.evidence.change.diff import Change
from cadence.evidence.change.reach import Reach
from cadence.evidence.language.syntax import Statement
from cadence.evidence.links.linker import Links
from cadence.evidence.suite.matching import by_function
from cadence.evidence.suite.old_tests import OldTests
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.draft import Criterion, Kind
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import function_of

OLD_TESTS = "unchanged tests"
_MOST_OLD_TESTS = 200
_MOST_USERS = 20
"""Of changed helpers. One fixture may serve the whole suite."""


def changed_tests(change: Change, now: Record, old: OldTests, keep: bool) -> list[LinkedCriterion]:
    """A case for each new or rewritten test, new parameter set, and user of a changed helper."""
    listing = _full_listing(change, old)
    known = _grouped(listing or old.on_new_code)
    kind: Kind = "keep" if keep else "change"
    cases = []
    for function, tests in _grouped(now).items():
        was = known.get(function, [])
        if not was:
            if change.is_edited(tests[0]) or _lacks(listing, function):
                cases.append(_case(function, tests, kind))
        elif _is_rewritten(tests[0], change):
            cases.append(_case(function, tests, kind))
        else:
            for test in _new_parameter_sets(tests, was):
                cases.append(_case(test.nodeid, [test], kind))
    taken = {function_of(case.criterion.id) for case in cases}
    for number, (function, tests) in enumerate(_users_of_changed_helpers(change, now, taken)):
        # Hooks serve whole suites. If a test that fails without the new one were left out, it
        # would seem to have been made to fit.
        is_needed = tests[0].titles and any(t.outcome == "failed" for t in known.get(function, ()))
        if number < _MOST_USERS or is_needed:
            cases.append(_case(function, tests, kind))
    return cases


def _is_rewritten(test: Test, change: Change) -> bool:
    """Whether an old test was edited in more than the list of its parameter sets."""
    if not change.is_edited(test):
        return False
    return not test.params_digest or change.language(test.path).has_new_body(test)


def _users_of_changed_helpers(
    change: Change, now: Record, taken: Collection[str]
) -> Iterator[tuple[str, list[Test]]]:
    """The other test functions that name a changed helper or fixture.

    The new assertion may be in that helper alone.
    """
    for function, tests in _grouped(now).items():
        if function not in taken and change.language(tests[0].path).uses_changed_helper(tests[0]):
            yield function, tests


def _full_listing(change: Change, old: OldTests) -> Record | None:
    """All of the base's tests, if one may be new although no test module says so.

    A scenario or a data file may be a new test, or a new parameter set of an untouched one.
    """
    if old.is_whole:
        return old.on_new_code
    added = (file for file in change.tests if file.old is None and not old.is_module(file.path))
    if all(file.is_python or change.runs_on_node(file.path) for file in added):
        return None
    listing = old.listing()
    return replace(listing, tests={**listing.tests, **old.on_new_code.tests})


def _lacks(listing: Record | None, function: str) -> bool:
    """Whether a test that is not in the listing is new, and not just lost to an error."""
    if listing is None or listing.ended_early:
        return False
    return listing.why_uncollected(function) is None


def _grouped(record: Record) -> dict[str, list[Test]]:
    return dict(sorted(by_function(record.tests.values()).items()))


def _new_parameter_sets(tests: list[Test], was: list[Test]) -> list[Test]:
    """New values, and old ones that pass now and would not with the old marks or data."""
    by_values = all(test.params_digest for test in (*tests, *was))

    def identity(test: Test) -> str:
        return test.params_digest if by_values else test.nodeid

    old_outcomes = defaultdict(list)  # Objects may look alike, so each old set answers for one.
    for test in reversed(was):
        old_outcomes[identity(test)].append(test.outcome)
    found = []
    for test in tests:
        outcomes = old_outcomes[identity(test)]
        before = outcomes.pop() if outcomes else None
        if before is None or (test.outcome == "passed" and before not in ("passed", "not-run")):
            found.append(test)
    return found


def _case(name: str, tests: list[Test], kind: Kind) -> LinkedCriterion:
    ordered = sorted(tests, key=lambda test: test.nodeid)
    return LinkedCriterion(Criterion(name, name.partition("::")[2], kind=kind), Links(ordered))


def old_tests_of_change(
    reach: Reach, now: Record, cases: list[LinkedCriterion]
) -> list[LinkedCriterion]:
    """One case for the old tests that run the change, since those are what proves a refactor."""
    taken: set[str] = set()
    for case in cases:
        taken.update(test.nodeid for test in case.links.tests)
    # Of a function's parameter sets that run the same statements, one is enough.
    distinct: dict[tuple[frozenset[Statement], str], Test] = {}
    for nodeid, test in sorted(now.tests.items()):
        if test.outcome == "passed" and nodeid not in taken:
            reached = frozenset(reach.executed_changes(test) or reach.import_time_changes(test))
            if reached:
                distinct.setdefault((reached, function_of(nodeid)), test)
    tests = list(distinct.values())[:_MOST_OLD_TESTS]
    criterion = Criterion(OLD_TESTS, "those that run the changed lines", kind="keep")
    return [LinkedCriterion(criterion, Links(tests))] if tests else []


def is_of_old_tests(criterion: Criterion) -> bool:
    """Whether it is that case, in this package or in another."""
    return criterion.id.startswith(OLD_TESTS)
