"""Running the gates of one stage, and keeping what they found until settle."""

import shlex
from collections.abc import Collection, Sequence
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
from cadence.workspace.files import read_text, write_text
from cadence.workspace.processes import Progress
from cadence.workspace.project import Phase, Project, shown

_WORST_FIRST = ("waived", "not-run", "passed")


class GatesRefused(CadenceError):
    """Gates refused a step before settle, and that step was not taken."""

    def __init__(self, what: str, results: Sequence[GateResult], way_out: str = "") -> None:
        self.refusals = [each for each in results if each.status == "refused"]
        rows = [(each.gate, problem) for each in self.refusals for problem in each.problems]
        lines = (f"  {gate}: {problem.message}" for gate, problem in rows)
        steps = dict.fromkeys(problem.next_step for _, problem in rows)
        super().__init__("\n".join([f"{what}.", *lines]), " ".join([*steps, way_out]).strip())


def work_on(
    project: Project,
    phase: Phase,
    draft: Draft,
    waivers: Sequence[Waiver],
    terminal: bool,
    progress: Progress,
    provider: str = "",
) -> Work:
    settings = project.config.reviewer
    if provider and provider != settings.provider:
        settings = replace(settings, provider=provider, model="", base_url="")
    return Work(
        root=project.root,
        config=project.config,
        profile=profile_of(project, phase, draft),
        path=phase.draft_path,
        draft=draft,
        contract=phase.contract(),
        changed=cache(partial(_changed, project, phase)),
        reviewer=partial(plugins.reviewer, settings),
        waivers=tuple(replace(each, terminal=terminal) for each in waivers),
        terminal=terminal,
        progress=progress,
        hosts=registered_hosts,
    )


def _changed(project: Project, phase: Phase) -> Sequence[ChangedFile]:
    from cadence.engine.state.phases import base_of
    from cadence.evidence.change.diff import Change
    from cadence.evidence.change.symlinks import with_symlinks

    return with_symlinks(Change(project, base_of(project, phase, None)))


def gates_at(stage: Stage, work: Work, added: Collection[str] = ()) -> list[Gate[Any]]:
    if work.config.notify in ("file", "webhook"):
        added = [*added, NOTIFY]  # Whoever set that up expects to hear, in any profile.
    return [
        gate
        for gate in plugins.gates()
        if stage in gate.stages
        and (gate.name in added or applies(gate.name, work.profile, work.draft.tier))
    ]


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
    if any(each.status == "refused" for each in results):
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
    every = [each for results in log.steps.values() for each in results]
    merged = []
    for gate in dict.fromkeys(each.gate for each in every):
        runs = [each for each in every if each.gate == gate]
        worst = next(each for status in _WORST_FIRST for each in runs if each.status == status)
        problems = dict.fromkeys(problem for each in runs for problem in each.problems)
        warnings = dict.fromkeys(warning for each in runs for warning in each.warnings)
        merged.append(replace(worst, problems=tuple(problems), warnings=tuple(warnings)))
    return tuple(merged)


def needs_confirming(project: Project, phase: Phase) -> bool:
    """Approving again is how a criterion gets softer, so that is confirmed in any profile."""
    draft = phase.draft()
    in_table = applies("approve", profile_of(project, phase, draft), draft.tier)
    return in_table or phase.contract() is not None
