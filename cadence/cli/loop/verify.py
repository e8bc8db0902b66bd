"""`cadence verify`."""

from pathlib import Path

import click

from cadence.cli.common import answer, base_option, here, json_option
from cadence.cli.loop.coverage_file import CoverageFile, coverage_option
from cadence.cli.loop.publishing import Publisher, html_option, junit_option, shards_option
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
from cadence.views.proof.branch import branch_cases, branch_result
from cadence.views.proof.cases import phase_cases, report_cases
from cadence.views.proof.explain import explanation, explanation_data
from cadence.views.proof.phases import phases_result
from cadence.views.proof.report import report_lines
from cadence.views.proof.result import Result
from cadence.views.proof.review import report_result
from cadence.views.proof.suggestions import suggestion_lines, with_suggestions
from cadence.views.proof.terminal import result_lines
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


def _publish(ci: Publisher, verified: Verified) -> Result:
    report, project = verified.report, likely_project(Path.cwd())
    if report.draft:
        draft = active_phase(project).draft_path.relative_to(project.root).as_posix()
    else:
        draft, project = "", with_base_settings(project, report.base)
    result = report_result(report, verified.ok, project.config.floor, draft)
    ci.publish(report_cases(report, verified.ok, project.config.floor, draft), result)
    ci.write_page(project, report, result)
    return result


def _answer(verified: Verified, result: Result, as_json: bool, explain: bool = False) -> int:
    report, suggestions = verified.report, verified.suggestions
    data = report_data(report, verified.ok)
    if explain:
        data |= explanation_data(report)
    proposed = []
    if suggestions is not None:
        data, proposed = with_suggestions(data, suggestions), list(suggestion_lines(suggestions))
    if explain:
        return answer(as_json, data, [*explanation(report), *proposed])
    if report.full:
        return answer(as_json, data, result_lines(result, proposed))
    return answer(as_json, data, [*report_lines(report), *proposed, f"\n{result.verdict}"])


@click.group()
def verify() -> None:
    """Run the tests, and show what they prove."""


@verify.command()
@base_option
@_this_package_option
@shards_option
@coverage_option
@html_option
@junit_option
@json_option
def branch(
    base: str | None,
    this_package: bool,
    shards: Path | None,
    coverage_data: Path | None,
    html: Path | None,
    junit: Path | None,
    as_json: bool,
) -> int:
    """The check for CI: are this branch's changes tested, and does all settled work hold?"""
    export = CoverageFile(coverage_data, shards)
    with Publisher(junit, html) as ci, Ticker() as progress:
        base, label = base or _base_in_ci(), overriding_label()
        verified = verify_branch(
            Path.cwd(), base, progress, this_package, label, export.is_wanted, shards
        )
        export.write(verified.coverage)
    project = with_base_settings(likely_project(Path.cwd()), verified.report.base)
    result = branch_result(verified, project.config.floor)
    ci.publish(branch_cases(verified, project.config.floor), result)
    ci.write_page(project, verified.report, result, verified.phases)
    return answer(as_json, branch_data(verified), result_lines(result))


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
@html_option
@junit_option
@json_option
def changes(
    base: str | None,
    keep: bool,
    invalid: tuple[str, ...],
    this_package: bool,
    coverage_data: Path | None,
    html: Path | None,
    junit: Path | None,
    as_json: bool,
) -> int:
    """Do this branch's tests prove its change? Needs no DRAFT and no init."""
    for declaration in invalid:
        if step := fault_in(declaration):
            raise UsageError(f"--invalid cannot read `{declaration}`.", step)
    export = CoverageFile(coverage_data)
    with Publisher(junit, html) as ci, Ticker() as progress:
        base = base or _base_in_ci()
        verified = verify_changes(
            Path.cwd(),
            base,
            keep,
            progress,
            this_package,
            invalid,
            export.is_wanted,
            may_reuse=True,
        )
        export.write(verified.coverage)
    return _answer(verified, _publish(ci, verified), as_json)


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
    return _answer(verified, _publish(ci, verified), as_json, explain=bool(explain))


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
    result = phases_result(verified)
    ci.publish(phase_cases(verified), result)
    return answer(as_json, phases_data(verified), result_lines(result))
