"""The steps of a recheck, around one run of the tests that the caller makes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.engine.recheck.edited_tests import EditedTestsCheck
from cadence.engine.recheck.full import FullRecheck
from cadence.engine.recheck.history import History
from cadence.engine.recheck.ownership import Ownership
from cadence.engine.recheck.quick import QuickRecheck
from cadence.engine.recheck.unsettled import unsettled
from cadence.evidence.runs.executor import Executor
from cadence.evidence.settled.matching import SettledMatches
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck
from cadence.evidence.settled.selection import SettledSelection
from cadence.evidence.settled.tree import UnchangedTree
from cadence.model.recheck import PhaseResult
from cadence.model.record import Record
from cadence.workspace.processes import Progress
from cadence.workspace.project import Project

if TYPE_CHECKING:
    from cadence.sandbox.copying.snapshot import Snapshot


class PhaseRecheck:
    """Checks the chosen settled phases again in this checkout.

    1. One run of their tests gives each criterion a status (`QuickRecheck`).
    2. A phase that the branch brings gets all the checks again (`FullRecheck`).
    3. An edited test must expect what it did (`OldVersionsCheck`), and still notice broken code
       (`EditedTestsCheck`).
    """

    def __init__(
        self,
        project: Project,
        settled: SettledPhases,
        history: History | None,
        entries: Sequence[SettledPhase],
    ) -> None:
        self._project, self._settled, self._history = project, settled, history
        self._entries, self._required = entries, settled.all_required(entries)
        self.tree = UnchangedTree(project)
        self.selection = SettledSelection(self.tree, self._required)
        """The tests that the run must trace."""
        if history and any(entry.draft for entry in history.new):
            # A new SUMMARY may leave out a linked test, which the branch has then written.
            is_test_module = self.tree.layout.is_test_module
            self.selection.selectors.update(filter(is_test_module, history.change.files))

    def results(
        self,
        record: Record,
        executor: Executor | None,
        snapshot: "Snapshot | None",
        progress: Progress,
        outputs: Sequence[Path] = (),
        ownership: Ownership | None = None,
    ) -> tuple[PhaseResult, ...]:
        """A result for each phase, and for each that the branch deleted or left open.

        `executor` is one on `tree`, or None if nothing may run. `snapshot` is of the tree before
        the run. Without an `ownership`, each new phase judges every unit changed since its base.
        """
        project, settled, history = self._project, self._settled, self._history
        matches = SettledMatches(self.tree, record, self._required, settled)
        check = SettledCheck(self.tree, record, matches)
        quick = QuickRecheck(project, settled, history, check, executor)
        found = {entry: quick.result(entry) for entry in self._entries}
        if snapshot and history:
            full = FullRecheck(project, settled, history, check, outputs, snapshot, ownership)
            # Where two phases changed one unit, today's version of it is the later one's work.
            for entry in sorted(history.new, key=_when_settled, reverse=True):
                found[entry] = full.repeat(entry, found[entry], progress)
        if snapshot and executor:
            found = self._with_edits_checked(found, check, executor, snapshot)
        if history:
            return (*found.values(), *history.removed(), *unsettled(project, history))
        return tuple(found.values())

    def _with_edits_checked(
        self,
        found: dict[SettledPhase, PhaseResult],
        check: SettledCheck,
        executor: Executor,
        snapshot: "Snapshot",
    ) -> dict[SettledPhase, PhaseResult]:
        """The results after both checks of edited tests. The sandbox opens only if one needs it."""
        from cadence.engine.recheck.old_versions import OldVersionsCheck  # It imports the sandbox.

        old_versions = OldVersionsCheck(self._settled, self._history, check, executor)
        if old_versions.find_versions(found):
            executor.open_sandbox(snapshot)
        found = old_versions.applied_to(found)
        edited_tests = EditedTestsCheck(self._settled, check, self.tree, executor)
        if edited_tests.find_edited(found) and not executor.full:
            executor.open_sandbox(snapshot)
        return edited_tests.applied_to(found)


def _when_settled(entry: SettledPhase) -> tuple[str, str]:
    return entry.claims.completed_at, entry.claims.draft


def tests_passed(results: Sequence[PhaseResult]) -> bool | None:
    """Whether every test that ran has passed, or None if none ran."""
    answers = set()
    for result in results:
        for checked in result.criteria:
            if checked.proof:
                answers.add(checked.proof.checks["passed"].result)
    if "no" in answers:
        return False
    return True if "yes" in answers else None
