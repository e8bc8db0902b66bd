"""Running the gates of one stage, and keeping what they found until settle."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from cadence.engine.extensions import plugins
from cadence.engine.extensions.hosts import registered_hosts
from cadence.engine.state.phases import profile_of
from cadence.errors import CadenceError, UsageError
from cadence.formats.state.gate_log import dump_gate_log, parse_gate_log
from cadence.gates.matrix import applies
from cadence.gates.people import NOTIFY
from cadence.gates.runner import check_waivers, run_gates
from cadence.hookspecs import ChangedFile, Gate, Stage, Work
from cadence.model.draft import Draft
from cadence.model.loop import GateLog, GateResult, Waiver
from cadence.model.proof import Problem
from cadence.workspace.files import read_text, write_text
from cadence.workspace.processes import Progress
from cadence.workspace.project import Phase, Project, shown

_WORST_FIRST = ("waived", "not-run", "passed")


class GatesRefused(CadenceError):
    """Gates refused a step before settle, and that step was not taken."""

    def __init__(self, what: str, results: Sequence[GateResult], way_out: str = "") -> None:
        self.refusals = [result for result in results if result.status == "refused"]
        lines, steps = [f"{what}."], []
        for refusal in self.refusals:
            for problem in refusal.problems:
                lines.append(f"  {refusal.gate}: {problem.message}")
                steps.append(problem.next_step)
        super().__init__("\n".join(lines), " ".join([*dict.fromkeys(steps), way_out]).strip())


def work_on(
    project: Project,
    phase: Phase,
    draft: Draft,
    waivers: Sequence[Waiver],
    terminal: bool,
    progress: Progress,
) -> Work:
    return Work(
        root=project.root,
        config=project.config,
        profile=profile_of(project, phase, draft),
        path=phase.draft_path,
        draft=draft,
        contract=phase.contract(),
        changed=cache(partial(_changed, project, phase)),
        reviewer=partial(plugins.reviewer, project.config.reviewer),
        waivers=tuple(replace(waiver, terminal=terminal) for waiver in waivers),
        terminal=terminal,
        progress=progress,
        hosts=registered_hosts,
    )


def _changed(project: Project, phase: Phase) -> Sequence[ChangedFile]:
    from cadence.engine.state.phases import base_of
    from cadence.evidence.change.diff import Change
    from cadence.evidence.change.symlinks import with_symlinks

    return with_symlinks(Change(project, base_of(project, phase, None)))


def gates_at(stage: Stage, work: Work) -> list[Gate[Any]]:
    """The gates of that stage which the profile and the DRAFT's tier call for."""
    # Whoever set up a file or a webhook expects to hear, in any profile.
    always = [NOTIFY] if work.config.notify in ("file", "webhook") else []
    gates = []
    for gate in plugins.gates():
        is_wanted = gate.name in always or applies(gate.name, work.profile, work.draft.tier)
        if stage in gate.stages and is_wanted:
            gates.append(gate)
    return gates


def pass_gates(stage: Stage, work: Work, what: str) -> tuple[GateResult, ...]:
    """For the stages before settle. `what` says what a refusal means."""
    every = plugins.gates()
    check_waivers(every, work.waivers, work.config.sealed)
    here = sorted(gate.name for gate in every if stage in gate.stages)
    for waiver in work.waivers:
        if waiver.gate not in here:
            step = f"The gates of this step are: {', '.join(here)}."
            raise UsageError(f"{waiver.gate} does not run at this step.", step)
    results = run_gates(gates_at(stage, work), work)
    if any(result.status == "refused" for result in results):
        task = work.task and shlex.quote(work.task.id)
        way_out = task and f"If it cannot be done, say so: cadence block {task}"
        raise GatesRefused(what, results, way_out or "")
    return results


def gate_log(phase: Phase) -> GateLog:
    path = phase.file("GATES.json")
    return parse_gate_log(read_text(path), shown(path)) if path.exists() else GateLog()


def keep_results(phase: Phase, step: str, results: Sequence[GateResult], work: Work) -> None:
    """Under the project's lock, and before the step itself, so that no waiver goes unrecorded."""
    old = gate_log(phase)
    steps = {**old.steps, step: tuple(results)} if results else old.steps
    new = GateLog(steps, tuple(dict.fromkeys([*old.waivers, *work.waivers])))
    if new != old:
        write_text(phase.file("GATES.json"), dump_gate_log(new))


def earlier_results(log: GateLog) -> tuple[GateResult, ...]:
    """One result for each gate. Where it ran for several tasks, the worst stands for them all."""
    by_gate: dict[str, list[GateResult]] = {}
    for results in log.steps.values():
        for result in results:
            by_gate.setdefault(result.gate, []).append(result)
    return tuple(_merged(runs) for runs in by_gate.values())


def _merged(runs: Sequence[GateResult]) -> GateResult:
    """The worst of one gate's results, with the problems and warnings of them all."""
    kept = [run for run in runs if run.status in _WORST_FIRST]
    worst = min(kept, key=lambda run: _WORST_FIRST.index(run.status))
    problems: dict[Problem, None] = {}
    warnings: dict[str, None] = {}
    for run in runs:
        problems |= dict.fromkeys(run.problems)
        warnings |= dict.fromkeys(run.warnings)
    return replace(worst, problems=tuple(problems), warnings=tuple(warnings))


def needs_confirming(project: Project, phase: Phase) -> bool:
    """Approving again is how a criterion gets softer, so that is confirmed in any profile."""
    draft = phase.draft()
    in_table = applies("approve", profile_of(project, phase, draft), draft.tier)
    return in_table or phase.contract() is not None
