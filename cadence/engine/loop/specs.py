"""Starting, checking and approving a SPEC."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cadence.engine.extensions.gating import keep_results, pass_gates, work_on
from cadence.engine.planning.recommendations import starting_from
from cadence.engine.state.numbering import claim, default_title
from cadence.engine.state.phases import activate, matching, open_specs, spec_at
from cadence.engine.state.runners import ProjectRunners
from cadence.errors import CadenceError, UsageError
from cadence.formats.plans.spec import approved_text, parse_spec, render_spec
from cadence.model.loop import GateResult, Waiver
from cadence.model.spec import Spec
from cadence.workspace.files import read_text, write_text
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Phase, Project, find_project, shown

SPEC = "SPEC.md"


@dataclass(frozen=True)
class CheckedSpec:
    """A SPEC that could be read, with the results of its gates if it was approved."""

    path: Path
    spec: Spec
    gates: tuple[GateResult, ...] = ()


def new_spec(
    project: Project, phase: str | None, number: str, title: str = "", from_rec: str | None = None
) -> Phase:
    with starting_from(project, from_rec, phase, title) as start, project.lock():
        created = claim(project, start.phase, number, SPEC)
        title = start.title or default_title(created)
        runners = ProjectRunners(project).of_project
        text = render_spec(spec_id=created.id, phase=created.name, title=title, runners=runners)
        activate(project, created, "SPEC")
        write_text(created.file(SPEC), start.filled(text))
    return created


def check_spec(start: Path, path: Path | None = None) -> CheckedSpec:
    path = path or _named(find_project(start), None, None).file(SPEC)
    if not path.is_file():
        raise UsageError(f"{path} is not a file.", "Give the path of a SPEC.")
    return CheckedSpec(path.absolute(), spec_at(path.absolute()))


def approve_spec(
    project: Project,
    name: str | None = None,
    number: str | None = None,
    waivers: Sequence[Waiver] = (),
    terminal: bool = False,
    progress: Progress = silent,
) -> CheckedSpec:
    phase = _named(project, name, number)
    path = phase.file(SPEC)
    text = read_text(path)
    spec = parse_spec(text, shown(path))
    plan = replace(spec.plan, boundaries=spec.constraints)
    work = work_on(project, phase, plan, waivers, terminal, progress)
    results = pass_gates("spec", work, f"The SPEC {phase.id} is not approved")
    with project.lock():
        if read_text(path) != text:
            raise CadenceError(f"{shown(path)} changed while it was reviewed.", "Approve it again.")
        keep_results(phase, "spec", results, work)
        activate(project, phase, "IDLE")
        write_text(path, approved_text(text, shown(path)))
    return CheckedSpec(path, replace(spec, status="APPROVED"), results)


def _named(project: Project, name: str | None, number: str | None) -> Phase:
    found = open_specs(project, only_chosen=name is None)
    if name is not None:
        found = matching(found, name, number)
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(phase.arguments for phase in found[:10])
        raise UsageError(f"Several SPECs wait for a DRAFT: {names}.", "Name one: PHASE NUM.")
    step = "Start one with `cadence spec new 01-my-phase 01`. Once it has a DRAFT, edit that."
    if name is None:
        raise CadenceError("No SPEC waits for a DRAFT.", step)
    raise UsageError(f"`{name}` names no SPEC that waits for a DRAFT.", step)
