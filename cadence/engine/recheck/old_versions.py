"""Runs the earlier versions of edited settled tests on today's code. A rewritten one drifts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from cadence.engine.recheck.history import History
from cadence.evidence.language.syntax import body_digest
from cadence.evidence.python.syntax.source import Source
from cadence.evidence.python.testing.rewording import dropped_expectation
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.pytest_runner import PytestRunner
from cadence.evidence.settled.expectations import broken_expectation, changed_example, retire_step
from cadence.evidence.settled.names import dotted_name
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
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

_ONLY_THE_BASE = "0.1.0 settled it, so its edited tests are compared only with a branch's base"
_MOST_COMMITS = 200
"""Of one test file, to look for the settled version in."""
# A deprecation that the project treats as an error would stop an old test before its assertions.
_NO_WARNINGS = ("-W", "ignore")


@dataclass(frozen=True)
class _SettledTest:
    """One test of a settled criterion, which passes today."""

    entry: SettledPhase
    criterion: str
    claimed: ClaimedTest
    today: Test


@dataclass(frozen=True)
class _OldVersion:
    """An earlier version of such a test."""

    test: _SettledTest
    function: str
    """Its node id then."""
    source: Source
    run: str
    """Versions with the same value here share one run."""
    files: Mapping[str, bytes | None]
    """What to put back for it to run."""


class OldVersionsCheck:
    """A test is compared with the version that was settled, and with the base's.

    Of the first, only the test's own file is put back, since helpers may have moved on for years.
    Of the second, all that the branch changed is: an expected value may lie in a helper or in data.
    """

    def __init__(
        self,
        settled: SettledPhases,
        history: History | None,
        check: SettledCheck,
        executor: Executor,
    ) -> None:
        self._settled, self._history = settled, history
        self._check, self._executor = check, executor
        self._runner = PytestRunner(executor, SuiteRun(check.collected, 0))
        self._versions: list[_OldVersion] = []
        self._notes: dict[tuple[SettledPhase, str], list[str]] = {}
        self._problems: dict[tuple[SettledPhase, str], Problem] = {}

    def find_versions(self, results: Mapping[SettledPhase, PhaseResult]) -> bool:
        """Whether there is anything to run, so that `applied_to` needs the sandbox."""
        for entry, result in results.items():
            for checked in result.criteria:
                if checked.status in STANDING and checked.claimed.evidence == "tests":
                    self._versions += self._versions_of(entry, checked)
        return bool(self._versions)

    def applied_to(
        self, results: Mapping[SettledPhase, PhaseResult]
    ) -> dict[SettledPhase, PhaseResult]:
        """The results, with what the earlier versions of their tests showed."""
        by_run: dict[str, list[_OldVersion]] = {}
        for version in self._versions:
            by_run.setdefault(version.run, []).append(version)
        for versions in by_run.values():
            self._run(versions)
        found = {}
        for entry, result in results.items():
            criteria = tuple(self._marked(entry, checked) for checked in result.criteria)
            found[entry] = replace(result, criteria=criteria)
        return found

    def _marked(self, entry: SettledPhase, checked: Rechecked) -> Rechecked:
        key = (entry, checked.criterion.id)
        if problem := self._problems.get(key):
            return replace(checked, status="drifted", problems=(problem,))
        distinct = dict.fromkeys(self._notes.get(key, ()))
        return replace(checked, notes=(*checked.notes, *distinct))

    def _note(self, test: _SettledTest, note: str) -> None:
        self._notes.setdefault((test.entry, test.criterion), []).append(note)

    def _note_unchecked(self, test: _SettledTest, why: str) -> None:
        function = function_of(test.today.nodeid)
        self._note(test, f"{function} was not checked against its earlier version: {why}")

    def _versions_of(self, entry: SettledPhase, checked: Rechecked) -> Iterator[_OldVersion]:
        for claimed in self._settled.required(entry, checked.claimed).tests:
            current = self._check.today(checked.criterion, claimed)
            passing = [test for test in current if test.outcome == "passed"]
            if passing and claimed.passed:
                test = _SettledTest(entry, checked.criterion.id, claimed, passing[0])
                yield from self._versions_of_test(test)

    def _versions_of_test(self, test: _SettledTest) -> Iterator[_OldVersion]:
        """The base's version and the settled one, where they may differ from today's."""
        history = self._history
        has_base_version = False
        if history and test.entry not in history.new:
            has_base_version = True
            if test.today.kind == "doctest":
                if why := changed_example(test.today, history.change):
                    self._refuse(test, why)
            elif history.may_affect(test.today.path):
                yield from self._on_the_base(test, history)
        if test.claimed.digest and self._check.is_edited(test.claimed):
            if test.entry.claims.pins_expectations:
                yield from self._as_settled(test)
            elif not has_base_version:
                self._note(test, _ONLY_THE_BASE)

    def _on_the_base(self, test: _SettledTest, history: History) -> Iterator[_OldVersion]:
        change = history.change
        # An inherited or generated test has no definition under any node id, and keeps today's.
        function = function_of(test.today.nodeid)
        for name in (function, *self._settled.later_names(test.claimed.function)):
            if dotted_name(name) in change.before(file_of(name)).definitions:
                function = name
                break
        source, files = change.before(file_of(function)), change.base_tests()
        if source.data:
            yield _OldVersion(test, function, source, history.fork, files)

    def _as_settled(self, test: _SettledTest) -> Iterator[_OldVersion]:
        """The version whose body has the digest in the SUMMARY, if a commit holds it."""
        root, function = self._executor.change.root, test.claimed.function
        path = file_of(function)
        for commit in self._likely_commits(test.entry, path):
            data = git.contents_at(root, commit, [path]).get(path, b"")
            source = Source(path, data, lambda: find_python(Project(root)))
            if body_digest(source.definitions.get(dotted_name(function))) == test.claimed.digest:
                # The base's run puts back more than this, so it is a run of its own.
                yield _OldVersion(test, function, source, f"{commit} settled", {path: source.data})
                return
        self._note_unchecked(test, "no commit of this clone holds it as it was settled")

    def _likely_commits(self, entry: SettledPhase, path: str) -> Iterator[str]:
        """Those that wrote the SUMMARY, the oldest first, and then those that wrote the test."""
        root, log = self._executor.change.root, ("--literal-pathspecs", "log", "--format=%H")
        yield from (git.ask(root, *log, "--reverse", "--", entry.path) or "").split()
        yield from (git.ask(root, *log, f"-{_MOST_COMMITS}", "--", path) or "").split()

    def _run(self, versions: list[_OldVersion]) -> None:
        """Runs versions that share a run. A failure counts only if today's test passes there."""
        self._executor.runner.announce("Running the earlier versions of settled tests")
        files: dict[str, bytes | None] = {}
        for version in versions:
            files.update(version.files)
        modules = sorted({file_of(version.function) for version in versions})
        record = self._runner.run(Variant(VariantKind.REVERT, files), modules, _NO_WARNINGS)
        rewritten = []
        for version in versions:
            if why := self._why_rewritten(version, record):
                rewritten.append((version.test, why))
        if not rewritten:
            return
        modules = sorted({file_of(test.today.nodeid) for test, _ in rewritten})
        control = self._runner.run(CONTROL, modules, _NO_WARNINGS)
        for test, why in rewritten:
            copied = control.tests.get(test.today.nodeid)
            if copied and copied.outcome != "passed":
                self._note_unchecked(test, "it does not pass in the sandbox")
            else:
                self._refuse(test, why)

    def _refuse(self, test: _SettledTest, why: str) -> None:
        message = f"{function_of(test.today.nodeid)} now expects something else: {why}."
        step = retire_step(self._settled.reference(test.entry, test.criterion))
        self._problems.setdefault((test.entry, test.criterion), Problem(message, step))

    def _why_rewritten(self, version: _OldVersion, record: Record) -> str:
        """How the test's expectation has changed, or an empty string."""
        tree, today = self._executor.change, version.test.today
        ran = [old for old in record.tests.values() if function_of(old.nodeid) == version.function]
        # The ids of parameter sets may have changed between the settle and the base.
        ran = version.test.claimed.own_rows(ran) or ran
        for old in ran:
            if why := broken_expectation(old, tree.is_product):
                return why
        if ran and all(old.outcome in ("passed", "skipped", "xfailed") for old in ran):
            return ""
        # The note is shown only if reading finds nothing either, since a problem replaces it.
        why = "that cannot run on today's code, though the values that it asserted are still there"
        self._note_unchecked(version.test, why)
        old_name = dotted_name(version.function)
        return dropped_expectation(version.source, old_name, tree.now(today.path), today.name)
