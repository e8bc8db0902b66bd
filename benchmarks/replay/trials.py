"""What is done with one commit: judge it honest and hollow, or settle it against the clock."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from changes import changed_files, changed_tests
from hollow import NotHollow, hollow
from measure import Run, measure
from project import Project
from refusals import cause, proven, untested

Row = dict[str, Any]
DRAFT_PATH = ".cadence/phases/01-replay/01-01-DRAFT.md"
DRAFT = """\
---
phase: 01-replay
id: 01-01
tier: quick-fix
---

# 01-01 — Replay a commit

## Objective

Make the change that the commit made.

## Acceptance Criteria

### AC-1: The commit's tests hold

Given the code of the commit's parent
When the commit is applied
Then the tests that it added or changed pass

- tests: {tests}

## Tasks

### T1: Apply the commit

- files: {files}
- action: apply the commit's diff
- verify: run pytest
- done: AC-1

## Boundaries

- Change nothing that the commit does not.
"""


@dataclass(frozen=True)
class Trial:
    project: Project
    commit: str
    style: str
    passes_on_parent: bool
    cadence: list[str]
    out: Path

    @property
    def label(self) -> str:
        return f"{self.project.folder.name}-{self.commit[:8]}"

    def run(self, step: str, *args: str) -> Run:
        return measure(self.project, [*self.cadence, *args], self.out / f"{self.label}.{step}")

    def verify(self, step: str) -> Row:
        run = self.run(step, "verify", "changes", "--base", f"{self.commit}^", "--json")
        return judged(step, run)


def judged(step: str, run: Run) -> Row:
    """The verdict under the step's name, and what led to it under longer names."""
    row: Row = {step: run.verdict()}
    if row[step] == "crash":
        return row
    report = run.report()
    row[f"{step}_proven"] = proven(report)
    details = {f"{step}_cause": cause(report), f"{step}_untested": untested(report)}
    return row | {key: value for key, value in details.items() if value}


def honest(trial: Trial) -> Row:
    trial.project.check_out(trial.commit)
    return trial.verify("honest")


def hollowed(trial: Trial) -> Row:
    project = trial.project
    project.check_out(trial.commit)
    try:
        copy = hollow(project, trial.commit, changed_tests(project, trial.commit), trial.style)
    except NotHollow as error:
        return {"style": trial.style, "hollow": "not-hollow", "note": str(error)}
    finally:
        (trial.out / f"{trial.label}.hollow.diff").write_text(project.git("diff"), "utf-8")
    row: Row = {"style": copy.style, "hollow_fails_on_parent": copy.fails_on_parent}
    if copy.style != trial.style:
        row["instead_of"] = trial.style
    return row | trial.verify("hollow")


def settle(trial: Trial) -> Row:
    project = trial.project
    project.check_out(trial.commit)
    tests = linked_tests(trial)
    project.check_out(f"{trial.commit}^")
    if step := prepare(trial, tests):
        return {"settle": "crash", "note": f"stopped at {step}"}
    plain_log = trial.out / f"{trial.label}.pytest"
    # Both timed runs find the bytecode that a developer's last test run would have left.
    measure(project, [*project.pytest, "--collect-only"], plain_log, "txt")
    plain = measure(project, project.pytest, plain_log, "txt")
    settled = trial.run("settle", "settle", "--json")
    return {
        **judged("settle", settled),
        "pytest_wall": round(plain.wall, 2),
        "extra_wall": round(settled.wall - plain.wall, 2),
        "extra_cpu": round(settled.cpu - plain.cpu, 2),
        "memory_ratio": round(settled.peak_mb / plain.peak_mb, 2),
    }


def linked_tests(trial: Trial) -> list[str]:
    outcomes = trial.project.outcomes(changed_tests(trial.project, trial.commit))
    return sorted({test.partition("[")[0] for test in outcomes if outcomes[test] == "passed"})


def prepare(trial: Trial, tests: list[str]) -> str | None:
    """Go from the parent to finished, uncommitted work. Returns the step that failed."""
    project = trial.project
    if trial.run("init", "init").status:
        return "init"
    if trial.run("new", "draft", "new", "01-replay", "01").status:
        return "new"
    files = [f"`{path}`" for path in changed_files(project, trial.commit)]
    draft = DRAFT.format(tests=", ".join(tests), files=", ".join(files))
    (project.repo / DRAFT_PATH).write_text(draft, "utf-8")
    if trial.run("approve", "draft", "approve").status:
        return "approve"
    patch = trial.out / f"{trial.label}.patch"
    project.git("diff", "--binary", f"--output={patch}", f"{trial.commit}^", trial.commit)
    project.git("apply", "--whitespace=nowarn", str(patch))
    return "done" if trial.run("done", "done", "T1").status else None
