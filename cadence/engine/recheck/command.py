"""`cadence verify phase`: does what was settled still hold, in this checkout?"""

from contextlib import ExitStack
from pathlib import Path

from cadence.engine.recheck.history import History
from cadence.engine.recheck.phases import PhaseRecheck, tests_passed
from cadence.engine.state.phases import matching
from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.pipeline import project_executor, project_snapshot
from cadence.engine.verify.shards import Merged, merge_shards
from cadence.errors import CadenceError, UsageError
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import only_these
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.evidence.settled.selection import SettledSelection
from cadence.formats.text.diagnostics import nearest
from cadence.model.recheck import Mode, PhasesVerified
from cadence.model.record import Record
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Project
from cadence.workspace.runner import SuiteRun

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
    recheck = PhaseRecheck(project, settled, history, entries)
    tree = recheck.tree
    with ExitStack() as stack:
        executor = stack.enter_context(
            project_executor(project, tree, request_with_examples(tree), progress, full=False)
        )
        # Whether the sandbox will be needed shows only after the tests have changed the tree.
        snapshot = stack.enter_context(project_snapshot(project)) if test_run and entries else None
        selection = recheck.selection
        record = _run(selection, executor, merged) if test_run else selection.unrun()
        outputs = merged.paths if merged else ()
        results = recheck.results(
            record, executor if test_run else None, snapshot, progress, outputs
        )
    return PhasesVerified(_mode(phase, changed), results, tests_passed(results))


def _mode(phase: str | None, changed: bool) -> Mode:
    if phase:
        return "single"
    return "changed" if changed else "all"


def _run(selection: SettledSelection, executor: Executor, merged: Merged | None) -> Record:
    """A run of the settled tests, with the rest of their files. Shards stand for pytest's part.

    Settle ran them so, and some depend on that.
    """
    files = selection.files
    if not files:
        return merged.record if merged else Record(status=0)
    request = only_these(executor.request, sorted(selection.selectors), files)
    if merged:
        return executor.with_node_tests(SuiteRun(merged.record, 0), request).record
    executor.runner.announce("Running the settled tests")
    return executor.run_in_tree(request).record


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
