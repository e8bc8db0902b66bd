"""`cadence verify phase`: does what was settled still hold, in this checkout?"""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.engine.recheck.edited_tests import EditedTestsCheck
from cadence.engine.recheck.full import FullRecheck
from cadence.engine.recheck.history import History
from cadence.engine.recheck.quick import QuickRecheck
from cadence.engine.recheck.unsettled import unsettled
from cadence.engine.state.phases import matching
from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.pipeline import project_executor, project_snapshot
from cadence.engine.verify.shards import merge_shards
from cadence.errors import CadenceError, UsageError
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import only_these
from cadence.evidence.settled.matching import SettledMatches
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck
from cadence.evidence.settled.selection import SettledSelection
from cadence.evidence.settled.tree import UnchangedTree
from cadence.formats.text.diagnostics import nearest
from cadence.model.recheck import Mode, PhaseResult, PhasesVerified
from cadence.model.record import Record
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Project

if TYPE_CHECKING:
    from cadence.sandbox.copying.snapshot import Snapshot

_CHOICES = "Give `PHASE NUM`, `--changed --base REF` or `--all`."


def verify_phase(
    project: Project,
    phase: str | None = None,
    number: str | None = None,
    *,
    changed: bool = False,
    base_ref: str | None = None,
    every: bool = False,
    test_run: bool = True,
    shards: Path | None = None,
    progress: Progress = silent,
) -> PhasesVerified:
    """The results of the chosen settled phases, each checked again in this checkout.

    1. One run of their tests gives each criterion a status (`QuickRecheck`).
    2. A phase that the branch brings gets all the checks again (`FullRecheck`).
    3. An edited test must expect what it did (`OldVersionsCheck`), and still notice broken code
       (`EditedTestsCheck`).

    `changed` and `every` may be joined: all phases, with seven checks for the new ones.
    """
    if bool(phase) == (changed or every):
        raise UsageError("Say which settled phases to verify, in one way.", _CHOICES)
    if changed != bool(base_ref):
        raise UsageError("`--changed` and `--base REF` go together.", _CHOICES)
    if shards and not test_run:
        raise UsageError("`--shards` brings a run of the tests.", "Leave out `--no-test-run`.")
    merged = merge_shards(project, shards) if shards else None
    settled = SettledPhases(project, planned=() if test_run else project.unsettled())
    history = History(project, settled, base_ref) if base_ref else None
    entries = _named(project, settled, phase, number) if phase else settled.entries
    if history and not every:
        entries = list(filter(history.touches, entries))
    tree, required = UnchangedTree(project), settled.all_required(entries)
    selection = SettledSelection(tree, required)
    if history and any(entry.draft for entry in history.new):
        # A new SUMMARY may leave out a linked test, which the branch has then written.
        selection.selectors.update(filter(tree.layout.is_test_module, history.change.files))
    with ExitStack() as stack:
        executor = stack.enter_context(
            project_executor(project, tree, request_with_examples(tree), progress, full=False)
        )
        # Whether the sandbox will be needed shows only after the tests have changed the tree.
        snapshot = stack.enter_context(project_snapshot(project)) if test_run and entries else None
        if merged:
            record = merged.record
        elif test_run:
            record = _run(selection, executor)
        else:
            record = selection.unrun()
        check = SettledCheck(tree, record, SettledMatches(tree, record, required, settled))
        quick = QuickRecheck(project, settled, history, check, executor if test_run else None)
        found = {entry: quick.result(entry) for entry in entries}
        if snapshot and history:
            outputs = merged.paths if merged else ()
            full = FullRecheck(project, settled, history, check, outputs, snapshot)
            for entry in history.new:
                found[entry] = full.repeat(entry, found[entry], progress)
        if snapshot:
            found = _with_edits_checked(found, settled, history, check, tree, executor, snapshot)
    results = list(found.values())
    if history:
        results += [*history.removed(), *unsettled(project, history)]
    return PhasesVerified(_mode(phase, changed), tuple(results), _tests_passed(results))


def _mode(phase: str | None, changed: bool) -> Mode:
    if phase:
        return "single"
    return "changed" if changed else "all"


def _with_edits_checked(
    found: dict[SettledPhase, PhaseResult],
    settled: SettledPhases,
    history: History | None,
    check: SettledCheck,
    tree: UnchangedTree,
    executor: Executor,
    snapshot: "Snapshot",
) -> dict[SettledPhase, PhaseResult]:
    """The results after both checks of edited tests. The sandbox opens only if one needs it."""
    from cadence.engine.recheck.old_versions import OldVersionsCheck  # It imports the sandbox.

    old_versions = OldVersionsCheck(settled, history, check, executor)
    if old_versions.find_versions(found):
        executor.open_sandbox(snapshot)
    found = old_versions.applied_to(found)
    edited_tests = EditedTestsCheck(settled, check, tree, executor)
    if edited_tests.find_edited(found) and not executor.full:
        executor.open_sandbox(snapshot)
    return edited_tests.applied_to(found)


def _run(selection: SettledSelection, executor: Executor) -> Record:
    """A run of the settled tests, with the rest of their files.

    Settle ran them so, and some depend on that.
    """
    files = selection.files
    if not files:
        return Record(status=0)
    executor.runner.announce("Running the settled tests")
    request = only_these(executor.request, sorted(selection.selectors), files)
    return executor.runner.pytest(request).record


def _tests_passed(results: Sequence[PhaseResult]) -> bool | None:
    """Whether every test that ran has passed, or None if none ran."""
    answers = set()
    for result in results:
        for checked in result.criteria:
            if checked.proof:
                answers.add(checked.proof.checks["passed"].result)
    if "no" in answers:
        return False
    return True if "yes" in answers else None


def _named(
    project: Project, settled: SettledPhases, name: str, number: str | None
) -> list[SettledPhase]:
    """The settled phases that `PHASE NUM` names. It is an error if there is none."""
    phases = {entry.phase for entry in settled.entries}.union(project.phases())
    found = matching(phases, name, number)
    if entries := [entry for entry in settled.entries if entry.phase in found]:
        return entries
    asked = f"{name} {number or ''}".strip()
    if found:
        step = "Settle it, or see how far it is with `cadence verify coverage`."
        raise CadenceError(f"`{asked}` has no SUMMARY: it is not settled.", step)
    names = [entry.phase.arguments for entry in settled.entries]
    step = f"Did you mean `{nearest(asked, names)}`?" if names else "Nothing is settled yet."
    raise UsageError(f"`{asked}` names no phase.", step)
