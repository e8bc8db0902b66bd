"""`cadence verify`."""

from pathlib import Path

import click

from cadence.cli.common import answer, base_option, here, json_option
from cadence.cli.loop.coverage_file import CoverageFile, coverage_option
from cadence.cli.loop.publishing import Publisher, junit_option, shards_option
from cadence.engine.recheck.branch import verify_branch
from cadence.engine.recheck.command import verify_phase
from cadence.engine.state.phases import active_phase
from cadence.engine.verify.base_settings import with_base_settings
from cadence.engine.verify.changes import verify_changes
from cadence.engine.verify.criteria import Verified, verify_coverage
from cadence.errors import UsageError
from cadence.formats.results.branch_report import branch_data
from cadence.formats.results.phase_report import phases_data
from cadence.formats.results.report import report_data
from cadence.model.config import fault_in
from cadence.views.progress import Ticker
from cadence.views.proof.branch import branch_cases, branch_lines, branch_verdict
from cadence.views.proof.cases import phase_cases, report_cases
from cadence.views.proof.explain import explanation, explanation_data
from cadence.views.proof.phases import phases_lines, phases_verdict
from cadence.views.proof.report import report_lines, verdict_line
from cadence.views.proof.suggestions import suggestion_lines, with_suggestions
from cadence.workspace.github_event import event_base, overriding_label
from cadence.workspace.project import likely_project

_this_package_option = click.option(
    "--this-package",
    is_flag=True,
    help="In a monorepo, leave other changed packages to their own runs.",
)


def _base_in_ci() -> str | None:
    """Under GitHub Actions, the base that the event calls for."""
    found = event_base(Path.cwd())
    if found and found.doubt:
        click.echo(f"::warning::{found.doubt}", err=True)
    return found.ref if found else None


def _publish(ci: Publisher, verified: Verified) -> None:
    report, project = verified.report, likely_project(Path.cwd())
    draft = active_phase(project).draft_path.relative_to(project.root) if report.draft else None
    if not report.draft:
        project = with_base_settings(project, report.base)
    cases = report_cases(
        report, verified.ok, project.config.floor, draft.as_posix() if draft else ""
    )
    ci.publish(cases, verdict_line(report, verified.ok))


def _answer(verified: Verified, as_json: bool, explain: bool = False) -> int:
    report, ok = verified.report, verified.ok
    data = report_data(report, ok)
    if explain:
        data |= explanation_data(report)
    lines = list(explanation(report) if explain else report_lines(report))
    if verified.suggestions is not None:
        data = with_suggestions(data, verified.suggestions)
        lines += suggestion_lines(verified.suggestions)
    return answer(as_json, data, lines if explain else [*lines, f"\n{verdict_line(report, ok)}"])


@click.group()
def verify() -> None:
    """Run the tests, and show what they prove."""


@verify.command()
@base_option
@_this_package_option
@coverage_option
@junit_option
@json_option
def branch(
    base: str | None,
    this_package: bool,
    coverage_data: Path | None,
    junit: Path | None,
    as_json: bool,
) -> int:
    """The check for CI: are this branch's changes tested, and does all settled work hold?"""
    export = CoverageFile(coverage_data)
    with Publisher(junit) as ci, Ticker() as progress:
        base, label = base or _base_in_ci(), overriding_label()
        verified = verify_branch(Path.cwd(), base, progress, this_package, label, export.is_wanted)
        export.write(verified.coverage)
    floor = with_base_settings(likely_project(Path.cwd()), verified.report.base).config.floor
    ci.publish(branch_cases(verified, floor), branch_verdict(verified))
    return answer(as_json, branch_data(verified), branch_lines(verified))


@verify.command()
@base_option
@click.option("--keep", is_flag=True, help="The change is a refactor: behaviour must stay.")
@click.option(
    "--invalid",
    metavar="'FUNCTION: CONDITION'",
    multiple=True,
    help="Inputs that no caller may pass, so that a refactor need not keep what they give.",
)
@_this_package_option
@coverage_option
@junit_option
@json_option
def changes(
    base: str | None,
    keep: bool,
    invalid: tuple[str, ...],
    this_package: bool,
    coverage_data: Path | None,
    junit: Path | None,
    as_json: bool,
) -> int:
    """Do this branch's tests prove its change? Needs no DRAFT and no init."""
    for declaration in invalid:
        if step := fault_in(declaration):
            raise UsageError(f"--invalid cannot read `{declaration}`.", step)
    export = CoverageFile(coverage_data)
    with Publisher(junit) as ci, Ticker() as progress:
        base = base or _base_in_ci()
        verified = verify_changes(
            Path.cwd(), base, keep, progress, this_package, invalid, all_lines=export.is_wanted
        )
        export.write(verified.coverage)
    _publish(ci, verified)
    return _answer(verified, as_json)


@verify.command()
@click.option("--explain", metavar="AC", help="Show one criterion beside its tests.")
@click.option("--full", is_flag=True, help="Also run the tests on the base and on mutants.")
@click.option("--suggest", is_flag=True, help="Propose tests for the criteria that have none.")
@base_option
@shards_option
@coverage_option
@junit_option
@json_option
def coverage(
    explain: str | None,
    full: bool,
    suggest: bool,
    base: str | None,
    shards: Path | None,
    coverage_data: Path | None,
    junit: Path | None,
    as_json: bool,
) -> int:
    """How far is each criterion of the active DRAFT proven?"""
    export = CoverageFile(coverage_data, shards)
    with Publisher(junit) as ci, Ticker() as progress:
        verified = verify_coverage(
            here(), full, explain, base, progress, shards, suggest, all_lines=export.is_wanted
        )
        export.write(verified.coverage)
    _publish(ci, verified)
    return _answer(verified, as_json, explain=bool(explain))


@verify.command()
@click.argument("name", metavar="[PHASE]", required=False)
@click.argument("number", metavar="[NUM]", required=False)
@click.option("--changed", is_flag=True, help="Check the phases that this branch adds or touches.")
@click.option("--base", metavar="REF", help="The branch that --changed compares with.")
@click.option(
    "--all", "every", is_flag=True, help="Check every settled phase, in one run of pytest."
)
@click.option("--no-test-run", is_flag=True, help="Only read the SUMMARY, DRAFT and test files.")
@shards_option
@junit_option
@json_option
def phase(
    name: str | None,
    number: str | None,
    changed: bool,
    base: str | None,
    every: bool,
    no_test_run: bool,
    shards: Path | None,
    junit: Path | None,
    as_json: bool,
) -> int:
    """Does settled work still hold? With --changed, new phases get all the checks again."""
    with Publisher(junit) as ci, Ticker() as progress:
        verified = verify_phase(
            here(),
            name,
            number,
            changed=changed,
            base_ref=base or (_base_in_ci() if changed else None),
            every=every,
            test_run=not no_test_run,
            shards=shards,
            progress=progress,
        )
    ci.publish(phase_cases(verified), phases_verdict(verified))
    return answer(as_json, phases_data(verified), phases_lines(verified))
