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
from cadence.engine.verify.pipeline import project_executor, project_snapshot
from cadence.engine.verify.shards import merge_shards
from cadence.errors import CadenceError, UsageError
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import only_these, request_for
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.recheck import SettledCheck, unchanged_tree
from cadence.evidence.settled.selection import Heirs, SettledSelection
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
    """`changed` and `every` may be joined: all phases, with six checks for the new ones."""
    if bool(phase) == (changed or every):
        raise UsageError("Say which settled phases to verify, in one way.", _CHOICES)
    if changed != bool(base_ref):
        raise UsageError("`--changed` and `--base REF` go together.", _CHOICES)
    if shards and not test_run:
        raise UsageError("`--shards` brings a run of the tests.", "Leave out `--no-test-run`.")
    merged = merge_shards(project, shards) if shards else None
    ledger = SettledPhases(project, planned=() if test_run else project.unsettled())
    history = History(project, ledger, base_ref) if base_ref else None
    entries = _named(project, ledger, phase, number) if phase else ledger.entries
    if history and not every:
        entries = list(filter(history.touches, entries))
    tree, owed = unchanged_tree(project), ledger.all_required(entries)
    search = SettledSelection(tree, owed)
    if history and any(each.draft for each in history.new):
        search.selectors.update(filter(tree.layout.is_test_module, history.change.files))
    with ExitStack() as stack:
        executor = stack.enter_context(
            project_executor(project, tree, request_for(tree, None), progress, full=False)
        )
        # Whether the sandbox will be needed shows only after the tests have changed the tree.
        snapshot = stack.enter_context(project_snapshot(project)) if test_run and entries else None
        record = merged.record if merged else _run(search, executor) if test_run else search.unrun()
        standing = SettledCheck(tree, record, Heirs(tree, record, owed, ledger))
        recheck = QuickRecheck(project, ledger, history, standing, executor if test_run else None)
        found = {entry: recheck.result(entry) for entry in entries}
        if snapshot and history:
            outputs = merged.paths if merged else ()
            repetition = FullRecheck(project, ledger, history, standing, outputs, snapshot)
            found |= {each: repetition.repeat(each, found[each], progress) for each in history.new}
        if snapshot:
            found = _with_edits_checked(found, ledger, history, standing, executor, snapshot)
    results = list(found.values())
    if history:
        results += [*history.removed(), *unsettled(project, history)]
    mode: Mode = "single" if phase else "changed" if changed else "all"
    return PhasesVerified(mode, tuple(results), _tests_passed(results))


def _with_edits_checked(
    found: dict[SettledPhase, PhaseResult],
    ledger: SettledPhases,
    history: History | None,
    standing: SettledCheck,
    executor: Executor,
    snapshot: "Snapshot",
) -> dict[SettledPhase, PhaseResult]:
    """An edited test must expect what it did, and still notice broken code."""
    from cadence.engine.recheck.old_versions import Replay  # It imports the sandbox.

    replay = Replay(ledger, history, standing, executor)
    if replay.find_versions(found):
        executor.open_sandbox(snapshot)
    found = replay.applied_to(found)
    second_look = EditedTestsCheck(ledger, standing)
    if second_look.find_edited(found) and not executor.full:
        executor.open_sandbox(snapshot)
    return second_look.applied_to(found, executor)


def _run(search: SettledSelection, executor: Executor) -> Record:
    """With the rest of their files, since settle ran them so and some depend on that."""
    if not (files := search.files):
        return Record(status=0)
    executor.runner.announce("Running the settled tests")
    return executor.runner.pytest(only_these(executor.plan, sorted(search.selectors), files)).record


def _tests_passed(results: Sequence[PhaseResult]) -> bool | None:
    proofs = (each.proof for result in results for each in result.criteria if each.proof)
    found = {proof.checks["passed"].result for proof in proofs} & {"yes", "no"}
    return "no" not in found if found else None


def _named(
    project: Project, ledger: SettledPhases, name: str, number: str | None
) -> list[SettledPhase]:
    found = matching({*(each.phase for each in ledger.entries), *project.phases()}, name, number)
    if entries := [each for each in ledger.entries if each.phase in found]:
        return entries
    asked = f"{name} {number or ''}".strip()
    if found:
        step = "Settle it, or see how far it is with `cadence verify coverage`."
        raise CadenceError(f"`{asked}` has no SUMMARY: it is not settled.", step)
    names = [each.phase.arguments for each in ledger.entries]
    step = f"Did you mean `{nearest(asked, names)}`?" if names else "Nothing is settled yet."
    raise UsageError(f"`{asked}` names no phase.", step)
