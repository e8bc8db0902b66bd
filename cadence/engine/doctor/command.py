"""`cadence doctor`: tries each part of the set-up, and fixes what is safe to fix."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cadence.engine.doctor import environment, files, node, sandbox
from cadence.errors import CadenceError
from cadence.model.finding import Finding
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import find_project, likely_project

Check = Callable[[], Iterable[Finding]]


@dataclass(frozen=True)
class Diagnosis:
    """What every check found."""

    findings: tuple[tuple[str, Finding], ...]
    """Each with the name of its check."""

    @property
    def ok(self) -> bool:
        return all(finding.status != "failed" for _, finding in self.findings)


def doctor(start: Path, fix: bool = False, progress: Progress = silent) -> Diagnosis:
    try:
        project = find_project(start)
    except CadenceError as error:
        failed = [("project", Finding("failed", error.message, error.next_step))]
        with suppress(CadenceError):  # `verify changes` needs no project, and has a sandbox too.
            trial = sandbox.sandbox(likely_project(start), progress)
            failed += (("sandbox", finding) for finding in trial)
        return Diagnosis(tuple(failed))
    # Each with the checks that it builds on, so that one fault is reported once.
    checks: dict[str, tuple[Check, tuple[str, ...]]] = {
        "git": (partial(environment.repository, project), ()),
        "config": (partial(environment.configuration, project), ()),
        "ignored": (partial(files.ignored, project), ("git",)),
        "state": (partial(files.state, project), ()),
        "ledgers": (partial(files.ledgers, project), ()),
        "grants": (partial(files.grants, project), ()),
        "base": (partial(environment.base, project), ("git", "state")),
        "python": (partial(environment.interpreter, project, progress), ("config",)),
        "plugin": (partial(environment.recorder, project, progress), ("git", "config", "python")),
        "node": (partial(node.node, project, progress), ("git", "config")),
        "sandbox": (
            partial(sandbox.sandbox, project, progress),
            ("git", "config", "python"),
        ),
        "hooks": (partial(environment.hooks, project), ("config", "state")),
        "mcp": (partial(environment.mcp_server, project), ()),
        "reviewer": (partial(environment.reviewer, project), ("config",)),
    }
    findings: list[tuple[str, Finding]] = []
    for name, (check, needs) in checks.items():
        progress(f"Checking {name}")
        failed_checks = [check_name for check_name, found in findings if found.status == "failed"]
        if lacking := [check_name for check_name in failed_checks if check_name in needs]:
            findings.append((name, Finding("not-checked", f"It needs {lacking[0]} to work.")))
        else:
            findings += ((name, finding) for finding in (_fixed(check) if fix else _found(check)))
    return Diagnosis(tuple(findings))


def _found(check: Check) -> Iterator[Finding]:
    try:
        yield from check()
    except CadenceError as error:
        yield Finding("failed", error.message, error.next_step)


def _fixed(check: Check) -> list[Finding]:
    """What was done, then what the check finds afterwards."""
    before = list(_found(check))
    fixes = [finding.fix for finding in before if finding.fix]
    done = list(_found(lambda: (Finding("fixed", fix()) for fix in fixes)))
    return [*done, *_found(check)] if fixes else before
