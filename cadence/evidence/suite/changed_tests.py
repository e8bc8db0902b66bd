"""With no DRAFT, each added or changed test stands for a criterion."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from cadence.evidence.change.diff import Change
from cadence.evidence.links.linker import Links
from cadence.evidence.python.reach import Reach
from cadence.evidence.python.testing.bodies import changed_helpers, outside_names
from cadence.evidence.python.testing.defined_tests import has_new_body, is_edited
from cadence.evidence.suite.old_tests import OldTests
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.draft import Criterion, Kind
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import function_of

OLD_TESTS = "unchanged tests"
_MOST_OLD_TESTS, _MOST_USERS = 200, 20


def changed_tests(change: Change, now: Record, old: OldTests, keep: bool) -> list[LinkedCriterion]:
    """One case for a new or rewritten test, and one for each new row of an old test."""
    listing = _full_listing(change, old)
    known = _grouped(listing or old.on_new_code)
    kind: Kind = "keep" if keep else "change"
    cases = []
    for function, tests in _grouped(now).items():
        was = known.get(function, [])
        edited = is_edited(tests[0], change) or (not was and _lacks(listing, function))
        if edited and (not was or not tests[0].params_digest or has_new_body(tests[0], change)):
            cases.append(_case(function, tests, kind))
        elif was:
            cases += [_case(test.nodeid, [test], kind) for test in _new_rows(tests, was)]
    taken = {function_of(case.criterion.id) for case in cases}
    users = (each for each in _users_of_changed_helpers(change, now) if each[0] not in taken)
    return cases + [_case(*each, kind) for each in islice(users, _MOST_USERS)]


def _users_of_changed_helpers(change: Change, now: Record) -> Iterator[tuple[str, list[Test]]]:
    """The new assertion may be in a helper or a fixture alone."""
    helpers = changed_helpers(change)
    for function, tests in _grouped(now).items() if helpers else ():
        source = change.now(tests[0].path)
        for name in outside_names(source.definitions.get(tests[0].name)) & helpers.keys():
            # Its module may have a function of its own by that name.
            if source.path in helpers[name] or name not in source.definitions:
                yield function, tests
                break


def _full_listing(change: Change, old: OldTests) -> Record | None:
    """All of the base's tests, if one may be new although no test module says so.

    A scenario or a data file may be a new test, or a new row of one that nobody touched.
    """
    if old.is_whole:
        return old.on_new_code
    added = (file for file in change.tests if file.old is None and not old.is_module(file.path))
    if all(file.is_python for file in added):
        return None
    listing = old.listing()
    return replace(listing, tests={**listing.tests, **old.on_new_code.tests})


def _lacks(listing: Record | None, function: str) -> bool:
    """Whether a test that is not in the listing is new, and not just lost to an error."""
    if listing is None or listing.ended_early:
        return False
    return listing.why_uncollected(function) is None


def _grouped(record: Record) -> dict[str, list[Test]]:
    groups = defaultdict(list)
    for nodeid, test in record.tests.items():
        groups[function_of(nodeid)].append(test)
    return dict(sorted(groups.items()))


def _new_rows(tests: list[Test], was: list[Test]) -> list[Test]:
    """New values, and old ones that pass now and would not with the old marks or data."""
    by_values = all(test.params_digest for test in (*tests, *was))
    old = defaultdict(list)  # Rows of objects may look alike, so each old one answers for one.
    for test in reversed(was):
        old[test.params_digest if by_values else test.nodeid].append(test.outcome)
    twins = ((test, old[test.params_digest if by_values else test.nodeid]) for test in tests)
    befores = ((test, outcomes.pop() if outcomes else None) for test, outcomes in twins)
    return [
        test
        for test, before in befores
        if before is None or (test.outcome == "passed" and before not in ("passed", "not-run"))
    ]


def _case(name: str, tests: list[Test], kind: Kind) -> LinkedCriterion:
    ordered = sorted(tests, key=lambda test: test.nodeid)
    return LinkedCriterion(Criterion(name, name.partition("::")[2], kind=kind), Links(ordered))


def old_tests_of_change(
    reach: Reach, now: Record, cases: list[LinkedCriterion]
) -> list[LinkedCriterion]:
    """A refactor is proven by the tests that were there: one case for those that run it."""
    taken = {test.nodeid for case in cases for test in case.links.tests}
    paths: dict[object, Test] = {}
    for nodeid, test in sorted(now.tests.items()):
        if test.outcome == "passed" and nodeid not in taken:
            reached = frozenset(reach.executed_changes(test) or reach.import_time_changes(test))
            if reached:
                paths.setdefault((reached, function_of(nodeid)), test)
    tests = list(paths.values())[:_MOST_OLD_TESTS]
    criterion = Criterion(OLD_TESTS, "those that run the changed lines", kind="keep")
    return [LinkedCriterion(criterion, Links(tests))] if tests else []
