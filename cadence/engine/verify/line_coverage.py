"""Sorts the lines of a run by the criteria whose tests ran them, for `--coverage-data`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from cadence.evidence.change.diff import Change
from cadence.evidence.suite.changed_tests import OLD_TESTS
from cadence.model.line_coverage import OTHER_TESTS, OUTSIDE_TESTS, LineCoverage
from cadence.model.proof import Report
from cadence.model.record import Lines, Record
from cadence_pytest_plugin.protocol.nodeid import function_of


def tests_by_context(report: Report) -> dict[str, list[str]]:
    """Named as `01-01/AC-2`. With no DRAFT, by the test function: parameters may hold secrets."""
    tests: defaultdict[str, list[str]] = defaultdict(list)
    for proof in report.criteria:
        name = proof.criterion.id
        if name != OLD_TESTS:
            context = f"{report.draft}/{name}" if report.draft else function_of(name)
            tests[context] += [test.nodeid for test in proof.tests]
    return tests


def line_coverage(
    change: Change, record: Record, tests: Mapping[str, Sequence[str]]
) -> LineCoverage:
    """`record` is of a run that recorded all lines. `tests` has the node ids of each context."""
    contexts = {OUTSIDE_TESTS: _joined([record.import_lines, record.lines_outside_tests])}
    by_test = dict(record.other_lines)
    for nodeid, test in record.tests.items():
        by_test[nodeid] = _joined([test.lines, by_test.get(nodeid, {})])
    others = set(by_test)
    for context, nodeids in tests.items():
        # Another runner's tests are not in the record.
        contexts[context] = _joined(by_test.get(nodeid, {}) for nodeid in nodeids)
        others.difference_update(nodeids)
    contexts[OTHER_TESTS] = _joined(by_test[nodeid] for nodeid in others)
    gap = "pytest ended early" if record.ended_early else ""
    if record.trace_gap and not gap:
        gap = f"one test went partly unseen, since {record.trace_gap}"
    files = _product_files(change, ran=set(_joined(contexts.values())))
    return LineCoverage(change.root, files, contexts, gap)


def _product_files(change: Change, ran: set[str]) -> tuple[str, ...]:
    """Less those that would stop coverage.py's reports: one that is gone, or does not parse."""
    files = []
    for path in sorted({*change.layout.files, *ran}):
        is_module = path.endswith(".py") and (change.root / path).is_file()
        if is_module and change.is_product(path) and (path in ran or not change.now(path).error):
            files.append(path)
    return tuple(files)


def _joined(parts: Iterable[Lines]) -> Lines:
    joined: defaultdict[str, set[int]] = defaultdict(set)
    for part in parts:
        for path, lines in part.items():
            joined[path].update(lines)
    return {path: frozenset(lines) for path, lines in joined.items()}
