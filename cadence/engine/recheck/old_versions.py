"""Runs the earlier versions of edited settled tests on today's code. A rewritten one drifts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from cadence.engine.recheck.history import History
from cadence.evidence.python.syntax.source import Source
from cadence.evidence.python.testing.defined_tests import body_digest
from cadence.evidence.python.testing.rewording import dropped_expectation
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.pytest_runner import PytestRunner
from cadence.evidence.settled.expectations import broken_expectation, changed_example, retire_step
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck
from cadence.model.proof import Problem
from cadence.model.recheck import STANDING, ClaimedTest, PhaseResult, Rechecked
from cadence.model.record import Record, Test
from cadence.sandbox.variant import CONTROL, Variant, VariantKind
from cadence.workspace.interpreter import find_python
from cadence.workspace.project import Project
from cadence.workspace.repository import git
from cadence.workspace.runner import SuiteRun
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of

_ONLY_THE_BASE = "0.1.0 settled it, so its edited tests are compared only with a branch's base"
_MOST_COMMITS = 200
"""Of one test file, to look for the settled version in."""
# A deprecation that the project treats as an error would stop an old test before its assertions.
_NO_WARNINGS = ("-W", "ignore")


@dataclass(frozen=True)
class Earlier:
    """An earlier version of one criterion's test."""

    entry: SettledPhase
    criterion: str
    claimed: ClaimedTest
    today: Test
    function: str
    """Its node id then."""
    source: Source
    run: str
    """Versions with the same value here share one run."""
    files: Mapping[str, bytes | None]
    """What to put back for it to run."""


class Replay:
    """A test is compared with the version that was settled, and with the base's.

    Of the first, only the test's own file is put back, since helpers may have moved on for years.
    Of the second, all that the branch changed is: an expected value may lie in a helper or in data.
    """

    def __init__(
        self,
        ledger: SettledPhases,
        history: History | None,
        standing: SettledCheck,
        executor: Executor,
    ) -> None:
        self._ledger, self._history, self._standing, self._executor = (
            ledger,
            history,
            standing,
            executor,
        )
        self._runs = PytestRunner(executor, SuiteRun(standing.collected, 0))
        self._versions: list[Earlier] = []
        self._notes: dict[tuple[SettledPhase, str], list[str]] = {}
        self._problems: dict[tuple[SettledPhase, str], Problem] = {}

    def find_versions(self, results: Mapping[SettledPhase, PhaseResult]) -> bool:
        """Whether there is anything to run."""
        for entry, result in results.items():
            for checked in result.criteria:
                if checked.status in STANDING and checked.claimed.evidence == "tests":
                    self._versions += self._versions_of(entry, checked)
        return bool(self._versions)

    def applied_to(
        self, results: Mapping[SettledPhase, PhaseResult]
    ) -> dict[SettledPhase, PhaseResult]:
        by_run: dict[str, list[Earlier]] = {}
        for version in self._versions:
            by_run.setdefault(version.run, []).append(version)
        for versions in by_run.values():
            self._run(versions)
        return {
            entry: replace(result, criteria=tuple(self._marked(entry, c) for c in result.criteria))
            for entry, result in results.items()
        }

    def _marked(self, entry: SettledPhase, checked: Rechecked) -> Rechecked:
        key = (entry, checked.criterion.id)
        if problem := self._problems.get(key):
            return replace(checked, status="drifted", problems=(problem,))
        return replace(checked, notes=(*checked.notes, *dict.fromkeys(self._notes.get(key, ()))))

    def _note(self, entry: SettledPhase, criterion: str, test: Test, why: str) -> None:
        note = f"{function_of(test.nodeid)} was not checked against its earlier version: {why}"
        self._notes.setdefault((entry, criterion), []).append(note)

    def _versions_of(self, entry: SettledPhase, checked: Rechecked) -> Iterator[Earlier]:
        history, name = self._history, checked.criterion.id
        is_new = history is not None and entry in history.new
        for claimed in self._ledger.required(entry, checked.claimed)[0]:
            rows = self._standing.today(checked.criterion, claimed)
            today = next((row for row in rows if row.outcome == "passed"), None)
            if not today or not claimed.passed:
                continue
            if history and not is_new and today.kind == "doctest":
                if why := changed_example(today, history.change):
                    self._refuse(entry, name, today, why)
            elif history and not is_new and history.may_affect(today.path):
                yield from self._on_the_base(history, entry, name, claimed, today)
            if not (claimed.digest and self._standing.is_edited(claimed)):
                continue
            if entry.claims.pins_expectations:
                yield from self._as_settled(entry, name, claimed, today)
            elif is_new or not history:
                self._notes.setdefault((entry, name), []).append(_ONLY_THE_BASE)

    def _on_the_base(
        self,
        history: History,
        entry: SettledPhase,
        criterion: str,
        claimed: ClaimedTest,
        today: Test,
    ) -> Iterator[Earlier]:
        change = history.change
        names = [function_of(today.nodeid), *self._ledger.later_names(claimed.function)]
        stood = (n for n in names if _dotted(n) in change.before(file_of(n)).definitions)
        # An inherited or generated test has no definition under its node id.
        function = next(stood, names[0])
        source, files = change.before(file_of(function)), change.base_tests()
        if source.data:
            yield Earlier(entry, criterion, claimed, today, function, source, history.fork, files)

    def _as_settled(
        self, entry: SettledPhase, criterion: str, claimed: ClaimedTest, today: Test
    ) -> Iterator[Earlier]:
        root, function, path = (
            self._executor.change.root,
            claimed.function,
            file_of(claimed.function),
        )
        for commit in self._likely_commits(entry, path):
            data = git.contents_at(root, commit, [path]).get(path, b"")
            source = Source(path, data, lambda: find_python(Project(root)))
            if body_digest(source.definitions.get(_dotted(function))) == claimed.digest:
                # The base's run puts back more than this, so it is a run of its own.
                key, files = f"{commit} settled", {path: source.data}
                yield Earlier(entry, criterion, claimed, today, function, source, key, files)
                return
        self._note(entry, criterion, today, "no commit of this clone holds it as it was settled")

    def _likely_commits(self, entry: SettledPhase, path: str) -> Iterator[str]:
        """Those that wrote the SUMMARY, the oldest first, and then those that wrote the test."""
        root, log = self._executor.change.root, ("--literal-pathspecs", "log", "--format=%H")
        yield from (git.ask(root, *log, "--reverse", "--", entry.path) or "").split()
        yield from (git.ask(root, *log, f"-{_MOST_COMMITS}", "--", path) or "").split()

    def _run(self, versions: list[Earlier]) -> None:
        self._executor.runner.announce("Running the earlier versions of settled tests")
        files = {path: data for version in versions for path, data in version.files.items()}
        modules = sorted({file_of(version.function) for version in versions})
        record = self._runs.run(Variant(VariantKind.REVERT, files), modules, _NO_WARNINGS)
        suspects = [(version, why) for version in versions if (why := self._why(version, record))]
        if not suspects:
            return
        modules = sorted({file_of(version.today.nodeid) for version, _ in suspects})
        control = self._runs.run(CONTROL, modules, _NO_WARNINGS)
        for version, why in suspects:
            entry, today = version.entry, version.today
            if (copied := control.tests.get(today.nodeid)) and copied.outcome != "passed":
                self._note(entry, version.criterion, today, "it does not pass in the sandbox")
            else:
                self._refuse(entry, version.criterion, today, why)

    def _refuse(self, entry: SettledPhase, criterion: str, test: Test, why: str) -> None:
        message = f"{function_of(test.nodeid)} now expects something else: {why}."
        step = retire_step(self._ledger.reference(entry, criterion))
        self._problems.setdefault((entry, criterion), Problem(message, step))

    def _why(self, version: Earlier, record: Record) -> str:
        """How the test's expectation has changed, or an empty string."""
        tree, today = self._executor.change, version.today
        rows = [t for t in record.tests.values() if function_of(t.nodeid) == version.function]
        # Rows' ids may have changed between the settle and the base.
        rows = version.claimed.own_rows(rows) or rows
        for row in rows:
            if why := broken_expectation(row, tree.is_product):
                return why
        if rows and all(row.outcome in ("passed", "skipped", "xfailed") for row in rows):
            return ""
        why = "that cannot run on today's code, though the values that it asserted are still there"
        self._note(version.entry, version.criterion, today, why)
        old_name = _dotted(version.function)
        return dropped_expectation(version.source, old_name, tree.now(today.path), today.name)


def _dotted(function: str) -> str:
    return ".".join(names_of(function))
