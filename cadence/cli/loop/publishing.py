"""Hands a verification's result to CI: a JUnit file, and under GitHub Actions, its pages."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from cadence.errors import CadenceError
from cadence.formats.text.redaction import redacted_copy
from cadence.model.proof import Problem
from cadence.views.proof.cases import Case, refusal
from cadence.workspace.project import folders_up, likely_project

junit_option = click.option(
    "--junit",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PATH",
    help="Write JUnit XML, with a case for each criterion.",
)
shards_option = click.option(
    "--shards",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Merge the records of `pytest --cadence-shard`, instead of running those tests again.",
)


class Publisher:
    """An error that ends the block is published too, so that no page is blank or stale."""

    def __init__(self, junit: Path | None) -> None:
        self._junit = junit

    def __enter__(self) -> "Publisher":
        if self._junit and self._junit.is_file():
            self._junit.unlink()  # It would also count as a changed file.
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if isinstance(error, CadenceError):
            problem = Problem(error.message, error.next_step)
            self.publish([refusal("cadence", "verify", [problem])], "Nothing could be judged.")

    def publish(self, found: Iterable[Case], verdict: str) -> None:
        cases, verdict = redacted_copy((list(found), verdict))
        if self._junit:
            from cadence.views.proof.junit import junit_xml

            self._junit.parent.mkdir(parents=True, exist_ok=True)
            self._junit.write_bytes(junit_xml(cases))
        if os.environ.get("GITHUB_ACTIONS") == "true":
            _to_github(cases, verdict)


def _to_github(cases: list[Case], verdict: str) -> None:
    from cadence.views.proof.github import annotations, job_summary

    root = likely_project(Path.cwd()).root
    # The runner reads commands on either stream, and stdout may be holding JSON.
    for line in annotations(cases, root.relative_to(folders_up(root)[-1]).as_posix()):
        click.echo(line, err=True)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as page:
            page.write(job_summary(cases, verdict))
