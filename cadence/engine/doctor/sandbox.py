"""Doctor's check of the sandbox: it says what is in force, after trying to break out of it."""

from collections.abc import Iterator
from functools import partial

from cadence.evidence.change.diff import Change
from cadence.evidence.runs.requests import request_for
from cadence.model.finding import Finding
from cadence.sandbox.confinement import Confinement, confinement_for
from cadence.sandbox.limits import Limits
from cadence.sandbox.process import ConfinedProcess
from cadence.workspace import processes
from cadence.workspace.interpreter import find_python
from cadence.workspace.processes import Progress
from cadence.workspace.project import Project
from cadence.workspace.repository.base import head
from cadence.workspace.runner import Runner

_PROBE = """\
import os, sys
try:
    os.remove(sys.argv[1])
except PermissionError:
    print("denied")
"""
_SECONDS = 60
_SEE_THE_DOCS = "docs/sandbox.md says what that cannot stop."


def sandbox(project: Project, progress: Progress) -> Iterator[Finding]:
    confinement = confinement_for(project.config)
    if confinement is Confinement.OFF:
        message = '`sandbox = "off"`: the base and mutants can change any file that you can.'
        yield Finding("warning", message, "Unless this machine is disposable, remove that key.")
        return
    said, is_supervised = _try_to_delete(project, confinement, progress)
    if said != "denied":
        message = f"A trial deletion outside the sandbox was not denied ({said or 'no answer'})."
        yield Finding("failed", message, "Run the full checks only on a disposable machine.")
    elif is_supervised:
        message = "Landlock and seccomp confine the base and mutants, and denied a trial deletion."
        yield Finding("ok", message)
    else:
        yield Finding("warning", _PARTIAL[confinement], _SEE_THE_DOCS)
    if project.config.writable:
        message = f"The base and mutants may write {', '.join(project.config.writable)}."
        yield Finding("warning", message, "Keep nothing there that you cannot lose.")
    if project.config.reset:
        step = "`cadence verify coverage --full` runs it."
        yield Finding("not-checked", "`reset` was not tried.", step)


_PARTIAL = {
    Confinement.LANDLOCK: "Landlock confines writes, and denied a trial deletion. seccomp is not "
    "available, so file modes and the network are guarded only in Python code.",
    Confinement.SEATBELT: "Seatbelt confines writes and signals, and denied a trial deletion. It "
    "is untested beyond that, and the network is guarded only in Python code.",
    Confinement.GUARD: "This system has neither Landlock nor Seatbelt, so only Python code is "
    "guarded. A test that starts another program is `unknown`.",
}


def _try_to_delete(
    project: Project, confinement: Confinement, progress: Progress
) -> tuple[str, bool]:
    """What the project's interpreter said, and whether its system calls were supervised."""
    python, plan = find_python(project), request_for(Change(project, head(project.root)), None)
    with processes.temporary_folder() as folder:
        runner, decoy = Runner(python, (), folder, progress), folder / "decoy"
        decoy.touch()
        inside = runner.new_folder()
        process = ConfinedProcess(confinement, inside, (), ())
        process.allow(())
        command = [python, "-c", _PROBE, str(decoy)]
        with process.started(command, inside, runner.environment(plan, inside), ()):
            process.wait(Limits(_SECONDS), partial(progress, "Trying the sandbox"))
        said = processes.tail(process.log, 1) if decoy.exists() else "the file is gone"
        return said, process.is_supervised
