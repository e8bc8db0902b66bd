"""Doctor's checks of the programs around us. Each really runs what it asks about."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from cadence.engine.doctor.hosts import diagnose
from cadence.engine.extensions import plugins
from cadence.engine.setup import mcp_entry
from cadence.engine.setup.init import missing_marker
from cadence.engine.state.phases import base_of, open_phases
from cadence.engine.state.runners import ProjectRunners
from cadence.engine.verify.pipeline import project_executor
from cadence.evidence.change.diff import Change
from cadence.evidence.runs.requests import request_for
from cadence.formats.text.diagnostics import nearest
from cadence.model.finding import Finding
from cadence.workspace import processes
from cadence.workspace.interpreter import find_python
from cadence.workspace.processes import Progress
from cadence.workspace.project import Project, shown
from cadence.workspace.repository import git
from cadence.workspace.repository.base import head

_SECONDS = 60
_COLLECT_SECONDS = 300
_PROBE = """\
import importlib.util, sys, pytest
print(*sys.version_info[:2], pytest.__version__, bool(importlib.util.find_spec("cadence")))
"""
_OTHER_PYTHON = "Fix that environment, or run `cadence config set python PATH`."
_NO_PYTHON_TESTS = Finding("not-checked", "The project has no Python tests.")


def repository(project: Project) -> Iterator[Finding]:
    commit = head(project.root)
    yield Finding("ok", f"{git.branch(project.root) or 'A detached HEAD'} at {commit[:8]}.")


def configuration(project: Project) -> Iterator[Finding]:
    config, gates = project.config, [gate.name for gate in plugins.gates()]
    if unknown := [name for name in config.sealed if name not in gates]:
        step = f"Did you mean {nearest(unknown[0], gates)}?"
        yield Finding("failed", f"`sealed` names {unknown[0]}, which is no gate.", step)
    else:
        yield Finding("ok", f"Profile {config.profile}, floor {config.floor}.")
    if config.junit.command:
        step = "`cadence verify coverage` runs it."
        yield Finding("not-checked", "`junit.command` was not tried.", step)


def base(project: Project) -> Iterator[Finding]:
    for phase in open_phases(project):
        yield Finding("ok", f"{phase.id} is measured against {base_of(project, phase, None)[:8]}.")
    if git.is_shallow(project.root):
        message = "This clone is shallow, so older bases are missing."
        yield Finding("warning", message, "Run `git fetch --unshallow`.")
    elif not open_phases(project):
        yield Finding("ok", "No DRAFT is open; the next one takes HEAD at its approval.")


def _needs_pytest(project: Project) -> bool:
    found = ProjectRunners(project)
    return found.has_python_tests or not found.of_project.has_titles


def interpreter(project: Project, progress: Progress) -> Iterator[Finding]:
    if not _needs_pytest(project):
        yield _NO_PYTHON_TESTS
        return
    python = find_python(project)
    with processes.temporary_folder() as folder:
        log = folder / "log"
        with processes.started([python, "-c", _PROBE], folder, git.environment(), log) as process:
            status = processes.wait(process, _SECONDS, partial(progress, f"Starting {python}"))
        said = processes.tail(log, 1)
    if status != 0 or len(said.split()) != 4:
        yield Finding("failed", f"{python} cannot run pytest: {said or 'no answer'}", _OTHER_PYTHON)
        return
    major, minor, pytest, has_us = said.split()
    found = f"{python} is Python {major}.{minor} with pytest {pytest}."
    if (int(major), int(minor)) < (3, 10) or int(pytest.partition(".")[0]) < 7:
        yield Finding("failed", f"{found} We need 3.10 and 7.", _OTHER_PYTHON)
    else:
        apart = " It lacks pytest-cadence: use `cadence verify coverage` for `pytest --cadence`."
        yield Finding("ok", found if has_us == "True" else found + apart)
    for path in missing_marker(project) if has_us != "True" else ():
        message = f"{shown(path)} does not register the `ac` marker, so plain pytest will warn."
        yield Finding("warning", message, "Run `cadence init` again.")


def recorder(project: Project, progress: Progress) -> Iterator[Finding]:
    if not _needs_pytest(project):
        yield _NO_PYTHON_TESTS
        return
    change = Change(project, head(project.root))
    with project_executor(
        project, change, request_for(change, None), progress, full=False
    ) as executor:
        executor.runner.announce("Collecting the tests")
        record = executor.runner.pytest({**executor.request, "only": True}, _COLLECT_SECONDS).record
    step = "Run `pytest --collect-only` to see all of it."
    if record.errors:
        first = record.errors[0]
        yield Finding(
            "failed", f"{first.nodeid or 'conftest.py'} cannot be collected: {first.failure}", step
        )
    elif record.ended_early:
        last = record.output.rpartition("\n")[2] or "it ran out of time"
        yield Finding("failed", f"pytest did not finish collecting: {last}", step)
    else:
        yield Finding("ok", "pytest loaded our recorder, and collected without an error.")


def hooks(project: Project) -> Iterator[Finding]:
    findings = diagnose(project.root)
    for finding in findings:
        message = f"{finding.host}: {finding.message}"
        if finding.ok:
            yield Finding("ok", message)
        elif finding.is_warning:
            yield Finding("warning", message, finding.next_step)
        else:
            yield Finding("failed", message, finding.next_step)
    if not findings:
        yield Finding(
            "not-checked", "No host has our hooks.", "`cadence init --host NAME` adds them."
        )


def mcp_server(project: Project) -> Iterator[Finding]:
    entry = mcp_entry.installed(project)
    step = "Correct the entry, or remove it and run `cadence mcp install`."
    if entry is None:
        yield Finding(
            "not-checked", ".mcp.json has no entry of ours.", "`cadence mcp install` adds it."
        )
    elif not mcp_entry.serves(entry):
        message = "Our entry in .mcp.json does not start this program."
        yield Finding("failed", message, "Run `cadence mcp install`.", partial(_reinstall, project))
    elif problem := _unanswered(project, entry):
        yield Finding("failed", f"`{entry['command']}` in .mcp.json {problem}", step)
    else:
        yield Finding("ok", "The server in .mcp.json started, and answered for this project.")


def _reinstall(project: Project) -> str:
    mcp_entry.install(project)
    return "Replaced our entry in .mcp.json."


def _unanswered(project: Project, entry: dict[str, Any]) -> str:
    """Why the entry's server does not serve us, asked as a host would ask."""
    import anyio
    from mcp import Client, StdioServerParameters, stdio_client

    async def ask(log: Any) -> str:
        command, *arguments = map(mcp_entry.expanded, [entry["command"], *entry["args"]])
        given = {name: mcp_entry.expanded(text) for name, text in entry.get("env", {}).items()}
        server = StdioServerParameters(
            command=command, args=arguments, env={**os.environ, **given}, cwd=project.root
        )
        with anyio.fail_after(_SECONDS):
            async with Client(stdio_client(server, log)) as client:
                answer = (await client.call_tool("cadence_status")).structured_content or {}
        served = answer.get("project", project.root.name)
        return "" if served == project.root.name else f"serves another project, {served}."

    with processes.temporary_folder() as folder, (folder / "log").open("w") as log:
        try:
            return anyio.run(ask, log)
        except Exception as error:  # Whatever went wrong, a host would get no server either.
            return f"does not answer: {processes.tail(folder / 'log', 1) or repr(error)}"


def reviewer(project: Project) -> Iterator[Finding]:
    settings = project.config.reviewer
    if plugins.reviewer(settings):
        yield Finding("ok", f"The settings of {settings.provider} are complete. Nothing was sent.")
    elif project.config.profile == "strict":
        step = "Run `cadence config set reviewer.provider NAME`."
        yield Finding("failed", "The strict profile needs a reviewer, and none is set.", step)
    else:
        yield Finding("not-checked", "None is set, so reviews will report `not run`.")
