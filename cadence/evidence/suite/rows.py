"""Tells a row whose expected result was edited from a row that another one replaced."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from cadence.evidence.change.diff import Change
from cadence.evidence.change.matching import Key, Matcher
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.python.testing.expected_values import ExpectedValues, Place, literals_in
from cadence.evidence.python.testing.failures import lacks_a_name
from cadence.evidence.suite.old_suite import FAILING, has_wrong_result
from cadence.evidence.suite.old_tests import OldTests
from cadence.model.record import Record, Test
from cadence.sandbox.variant import Variant, VariantKind
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

_MARK = "cadence-row:"
_PROBE = f"""

import pytest as _cadence_pytest

@_cadence_pytest.fixture(autouse=True)
def _cadence_row(request):
    import json, re

    def leaves(place, value):
        fields = None
        if isinstance(value, (list, tuple)):
            fields = dict(zip(getattr(value, "_fields", range(len(value))), value))
        elif isinstance(value, dict):
            fields = value
        elif isinstance(value, (set, frozenset)):
            value = sorted(value, key=repr)
        elif hasattr(value, "__dict__") and not hasattr(value, "__name__"):
            fields = {{name: field for name, field in vars(value).items() if name[0] != "_"}}
        if not fields or len(place) > 3:
            return [(place, re.sub(r" at 0x\\w+|id='\\d+'", "", repr(value)))]
        found = []
        for name, field in fields.items():
            found += leaves([*place, str(name)], field)
        return found

    values = getattr(getattr(request.node, "callspec", None), "params", None)
    _cadence_pytest.skip("{_MARK}" + json.dumps(leaves([], values)))
"""
"""Added to a test module, it skips each test, and gives the row's values as the reason."""

Values = Mapping[Place, str]
"""The `repr` of each plain value in a row, by its parameter and the fields that lead to it."""


@dataclass(frozen=True)
class Row:
    """The values of one parameter set."""

    inputs: Values
    expected: Values

    @property
    def values(self) -> Values:
        return {**self.inputs, **self.expected}

    @property
    def parameters(self) -> set[str]:
        return {place[0] for place in self.values}


class Rows:
    """Finds today's version of each old row that fails on the new code.

    Say that `show` now drops the sign, so the row `(-5, "-5")` fails. If today's table has
    `(-5, "5")`, the row was edited: it has the same input. If it has only `(1200, "1,200")`, the
    row is lost, although the new one stands in its place, and may even have its id.

    A table may be computed or read from a file, so a run in the sandbox reports the values. That
    run is made only for a test with such a failing row, and stops before the test's body.
    """

    def __init__(self, change: Change, old: OldTests, now: Record) -> None:
        self._change, self._old, self._now = change, old, now
        self._old_values: dict[str, Values] = {}
        self._new_values: dict[str, Values] = {}
        self._asked: set[tuple[bool, str]] = set()

    def pair_failing(self, old: Sequence[Test], new: Sequence[Test]) -> dict[str, str | None]:
        """Today's id for each old row, or None if it is lost. Empty if the values are not needed.

        They are needed if an old row fails on the new code, and is not known to be unedited. The
        rows that pass are paired only by equal values, and are otherwise left out.
        """
        digests = {test.params_digest for test in new} - {""}
        failing = [test for test in old if self._fails(test) and test.params_digest not in digests]
        if not (failing and new):
            return {}
        was, today = self._rows(old, is_old=True), self._rows(new, is_old=False)
        failing = [test for test in failing if test.nodeid in was]
        if not _is_row(new[0]):  # The table is gone, and the body may spell its rows out.
            holders = {
                test.nodeid: self._holders_of(was[test.nodeid], new, False) for test in failing
            }
            return {nodeid: min(found, default=None) for nodeid, found in holders.items()}
        if not (failing and today):
            return {}
        matcher = Matcher(today)
        matcher.match(
            was, [Key(lambda row: _key(was[row].values), lambda row: _key(today[row].values))]
        )
        keys: list[Key[Test]] = [
            Key(lambda test: _key(was[test.nodeid].inputs), lambda row: _key(today[row].inputs)),
            Key(allows=lambda test, row: _follows(was[test.nodeid], today[row], test)),
        ]
        matcher.match(failing, keys, id_of=lambda test: test.nodeid)
        return {**dict.fromkeys(test.nodeid for test in failing), **matcher.pairs}

    def is_taken_over(self, old: Test, changed: Collection[str]) -> bool:
        """Whether another of the `changed` tests has gained a lost row's input.

        So a row may move from `test_valid` to `test_invalid`, or into a test of its own. A test
        that had this input all along checks something else with it, and so does one that gives it
        to other code.
        """
        row = self._rows([old], is_old=True).get(old.nodeid)
        if row is None or not row.inputs:
            return False
        others = set(changed) - {function_of(old.nodeid)}
        before = _of_functions(self._old.on_new_code, others)
        others -= set(map(function_of, self._holders_of(row, before, is_old=True)))
        today = [test for test in _of_functions(self._now, others) if test.outcome == "passed"]
        holders = self._holders_of(row, today, is_old=False)
        return any(self._may_run_the_code_of(old.nodeid, holder) for holder in holders)

    def _may_run_the_code_of(self, old_id: str, holder_id: str) -> bool:
        """Whether it shares a changed line with the old row, or any line if the row runs none such.

        It is not ruled out if its lines cannot be seen, or if the row runs no product code, as when
        its function was renamed.
        """
        old = self._old.traced(old_id, is_old=True)
        ran = self._product_lines(old) if old else set()
        holder = self._old.traced(holder_id, is_old=False) if ran else None
        if holder is None or holder.outcome != "passed" or holder.trace_gap:
            return True
        changed = {(each.path, each.line) for each in self._change.reachable_lines()}
        return not self._product_lines(holder).isdisjoint((ran & changed) or ran)

    def _product_lines(self, test: Test) -> set[tuple[str, int]]:
        found: set[tuple[str, int]] = set()
        for path in filter(self._change.is_product, test.lines):
            found.update((path, line) for line in test.lines[path])
        return found

    def _holders_of(self, row: Row, tests: Sequence[Test], is_old: bool) -> list[str]:
        """Those of the tests that have the row's input, as a row or in their own text."""
        rows = self._rows(tests, is_old)
        holders = []
        for test in tests:
            if test.nodeid in rows:
                given = set(rows[test.nodeid].inputs.values())
            else:
                given = literals_in(self._definition(test, is_old))
            if given.issuperset(row.inputs.values()):
                holders.append(test.nodeid)
        return holders

    def _fails(self, old: Test) -> bool:
        replayed = self._old.on_new_code.tests.get(old.nodeid)
        return _is_row(old) and replayed is not None and replayed.outcome in FAILING

    def _rows(self, tests: Iterable[Test], is_old: bool) -> dict[str, Row]:
        """The row of each test whose values and source can be read."""
        tests = list(filter(_is_row, tests))
        rows = self._rows_by_calls([test for test in tests if test.titles], is_old)
        tests = [test for test in tests if not test.titles]
        values = self._values(tests, is_old)
        readings: dict[Statement, ExpectedValues] = {}
        for test in tests:
            function = self._definition(test, is_old)
            if function and test.nodeid in values:
                if function not in readings:
                    readings[function] = ExpectedValues(function)
                rows[test.nodeid] = _split(values[test.nodeid], readings[function])
        return rows

    def _rows_by_calls(self, tests: Sequence[Test], is_old: bool) -> dict[str, Row]:
        """Vitest and Jest do not tell a row's values. Its input is what it first gives the product."""
        rows = {}
        for test in tests:
            traced = self._old.traced(test.nodeid, is_old)
            calls = (c for c in (traced.calls if traced else ()) if c.runs_product and c.arguments)
            if call := next(calls, None):
                inputs: Values = {(f"{call.name} {n}",): v for n, v in enumerate(call.arguments)}
                rows[test.nodeid] = Row(inputs, {("title",): test.params_digest})
        return rows

    def _definition(self, test: Test, is_old: bool) -> Statement | None:
        side = self._change.before if is_old else self._change.now
        return side(test.path).definitions.get(test.name)

    def _values(self, tests: Sequence[Test], is_old: bool) -> Mapping[str, Values]:
        """The values of all the rows in these tests' modules. Each module is run once."""
        known = self._old_values if is_old else self._new_values
        side = self._change.before if is_old else self._change.now
        modules = {file_of(test.nodeid) for test in tests}
        paths = sorted(path for path in modules if (is_old, path) not in self._asked)
        if not paths:
            return known
        self._asked.update((is_old, path) for path in paths)
        files = self._change.base_tests() if is_old else {}
        for path in paths:
            files[path] = side(path).data + _PROBE.encode()
        for test in self._old.runner.run(Variant(VariantKind.REVERT, files), paths).tests.values():
            if reported := test.skip_reason.partition(_MARK)[2]:
                known[test.nodeid] = {tuple(place): text for place, text in json.loads(reported)}
        return known


def _is_row(test: Test) -> bool:
    return test.nodeid != function_of(test.nodeid)


def _of_functions(record: Record, functions: Collection[str]) -> list[Test]:
    return [test for test in record.tests.values() if function_of(test.nodeid) in functions]


def _key(values: Values) -> frozenset[tuple[Place, str]]:
    return frozenset(values.items())


def _split(values: Values, reading: ExpectedValues) -> Row:
    """If the test leaves its checks to a helper, the last column is taken for the result."""
    depth = 1 if len({place[:1] for place in values}) > 1 else 2
    columns = list(dict.fromkeys(place[:depth] for place in values))
    candidates = {*(place[:1] for place in values), *(place[:2] for place in values)}
    results = {place for place in candidates if place and reading.holds(place)}
    if not results and not reading.has_assertion and len(columns) > 1:
        results = {columns[-1]}
    inputs, expected = {}, {}
    for place, text in values.items():
        if results.isdisjoint((place[:1], place[:2])):
            inputs[place] = text
        else:
            expected[place] = text
    return Row(inputs, expected)


def _follows(old: Row, new: Row, failed: Test) -> bool:
    """Whether the new row has the old one's input in another shape, or with more beside it."""
    was, now = Counter(old.inputs.values()), Counter(new.inputs.values())
    if old.parameters != new.parameters:  # A column was added, renamed, regrouped or dropped.
        return was <= now or (bool(now) and now <= was)
    if old.expected != new.expected or has_wrong_result(failed):
        return False
    # The old input lacked a field that it has now, or held a class that was since renamed.
    return was <= now or lacks_a_name(failed.failure)
