"""Sorts the lines of a run by the criteria whose tests ran them, for `--coverage-data`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from cadence.evidence.change.diff import Change
from cadence.evidence.python.changed_units.coverage_settings import CoverageSettings
from cadence.evidence.suite.changed_tests import OLD_TESTS
from cadence.formats.external.coverage_data import RunSettings, run_settings
from cadence.model.line_coverage import OTHER_TESTS, OUTSIDE_TESTS, LineCoverage
from cadence.model.proof import Report
from cadence.model.recheck import PhaseResult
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


def tests_of_phases(results: Iterable[PhaseResult]) -> dict[str, list[str]]:
    """Each settled criterion's tests, by the same names. One that was not judged again has none."""
    tests: defaultdict[str, list[str]] = defaultdict(list)
    for result in results:
        for checked in result.criteria:
            if checked.proof:
                context = f"{result.draft}/{checked.criterion.id}"
                tests[context] += [test.nodeid for test in checked.proof.tests]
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
    settings = run_settings(change.root)
    files = _measured_files(change, settings, ran=set(_joined(contexts.values())))
    return LineCoverage(change.root, files, contexts, gap, settings.relative_files)


def _measured_files(change: Change, settings: RunSettings, ran: set[str]) -> tuple[str, ...]:
    """The product's modules, less those that the project does not measure."""
    omits = CoverageSettings(settings.omit).omits
    files = []
    for path in sorted({*change.layout.files, *ran}):
        if not path.endswith(".py") or not change.is_product(path) or omits(path):
            continue
        if settings.sources and not any(_is_in(name, path, change) for name in settings.sources):
            continue
        # A file that is gone, or does not parse, would stop every report.
        if (change.root / path).is_file() and (path in ran or not change.now(path).error):
            files.append(path)
    return tuple(files)


def _is_in(source: str, path: str, change: Change) -> bool:
    """As in coverage.py, `source` is a folder if there is one, and else the name of a module."""
    if (change.root / source).is_dir():
        return (change.root / path).resolve().is_relative_to((change.root / source).resolve())
    return f"/{source.replace('.', '/')}/" in f"/{path.removesuffix('.py')}/"


def _joined(parts: Iterable[Lines]) -> Lines:
    joined: defaultdict[str, set[int]] = defaultdict(set)
    for part in parts:
        for path, lines in part.items():
            joined[path].update(lines)
    return {path: frozenset(lines) for path, lines in joined.items()}
