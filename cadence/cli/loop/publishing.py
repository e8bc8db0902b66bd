"""Hands a verification's result to its readers: JUnit XML, an HTML page, and GitHub Actions."""

import os
from collections.abc import Iterable
from pathlib import Path

import click

from cadence.cli.common import page_path, say
from cadence.errors import CadenceError
from cadence.formats.text.redaction import redacted_copy
from cadence.model.proof import Problem, Report
from cadence.model.recheck import PhasesVerified
from cadence.views.proof.cases import Case, refusal
from cadence.views.proof.result import Entry, Result
from cadence.workspace.files import write_text
from cadence.workspace.project import Project, folders_up, likely_project, shown

junit_option = click.option(
    "--junit",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PATH",
    help="Write JUnit XML, with a case for each criterion.",
)
html_option = click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PATH",
    help="Write one HTML page, with the tests and the diff beside the result.",
)
shards_option = click.option(
    "--shards",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Merge the records of `pytest --cadence-shard`, instead of running those tests again.",
)


class Publisher:
    """An error that ends the block is published too, so that no page is blank or stale."""

    def __init__(self, junit: Path | None, html: Path | None = None) -> None:
        self._junit = junit
        self._html = html and page_path(html)

    def __enter__(self) -> "Publisher":
        for path in (self._junit, self._html):
            if path and path.is_file():
                path.unlink()  # It would also count as a changed file.
        return self

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        if isinstance(error, CadenceError):
            problem = Problem(error.message, error.next_step)
            result = Result(False, "Nothing could be judged.", (Entry.of(problem),))
            self.publish([refusal("cadence", "verify", [problem])], result)

    def publish(self, cases: Iterable[Case], result: Result) -> None:
        if self._junit:
            from cadence.views.proof.junit import junit_xml

            self._junit.parent.mkdir(parents=True, exist_ok=True)
            self._junit.write_bytes(junit_xml(redacted_copy(list(cases))))
        if os.environ.get("GITHUB_ACTIONS") == "true":
            _to_github(redacted_copy(result))

    def write_page(
        self, project: Project, report: Report, result: Result, phases: PhasesVerified | None = None
    ) -> None:
        if self._html:
            from cadence.engine.report import report_on_changes
            from cadence.views.html.page import page

            write_text(self._html, page(report_on_changes(project, report, phases), result))
            say([f"Wrote {shown(self._html)}"], err=True)


def _to_github(result: Result) -> None:
    from cadence.views.proof.github import annotations
    from cadence.views.proof.markdown import job_summary

    root = likely_project(Path.cwd()).root
    folder = root.relative_to(folders_up(root)[-1]).as_posix()
    # The runner reads commands on either stream, and stdout may be holding JSON.
    for line in annotations(result, folder):
        click.echo(line, err=True)
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as page:
            page.write(job_summary(result, folder))
    _comment(result, folder)


def _comment(result: Result, folder: str) -> None:
    """A comment is a convenience, so a failure to post it is only mentioned."""
    from cadence.views.proof.markdown import comment
    from cadence.workspace.pull_request_comment import CommentError, pull_request_of

    try:
        if pull_request := pull_request_of(os.environ):
            pull_request.comment(folder, comment(result, folder, pull_request.head))
    except CommentError as reason:
        click.echo(f"cadence: the pull request's comment was not written: {reason}.", err=True)
