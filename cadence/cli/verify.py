"""`cadence verify`."""

from pathlib import Path

import click

from cadence.cli.common import answer, base_option, here, json_option
from cadence.engine.changes import verify_changes
from cadence.engine.coverage import Verified, verify_coverage
from cadence.engine.verify_phase import verify_phase
from cadence.formats.phase_report import phases_data
from cadence.formats.report import report_data
from cadence.views.explain import explanation, explanation_data
from cadence.views.phases import phases_lines
from cadence.views.progress import Ticker
from cadence.views.report import report_lines, verdict_line


def _answer(verified: Verified, as_json: bool) -> int:
    report, ok = verified.report, verified.ok
    lines = [*report_lines(report), f"\n{verdict_line(report, ok)}"]
    return answer(as_json, report_data(report, ok), lines)


@click.group()
def verify() -> None:
    """Run the tests, and show what they prove."""


@verify.command()
@base_option
@click.option("--keep", is_flag=True, help="The change is a refactor: behaviour must stay.")
@json_option
def changes(base: str | None, keep: bool, as_json: bool) -> int:
    """Do this branch's tests prove its change? Needs no DRAFT and no init."""
    with Ticker() as progress:
        verified = verify_changes(Path.cwd(), base, keep, progress)
    return _answer(verified, as_json)


@verify.command()
@click.option("--explain", metavar="AC", help="Show one criterion beside its tests.")
@click.option("--full", is_flag=True, help="Also run the tests on the base and on mutants.")
@base_option
@json_option
def coverage(explain: str | None, full: bool, base: str | None, as_json: bool) -> int:
    """How far is each criterion of the active DRAFT proven?"""
    with Ticker() as progress:
        verified = verify_coverage(here(), full, explain, base, progress)
    if not explain:
        return _answer(verified, as_json)
    data = report_data(verified.report, verified.ok) | explanation_data(verified.report)
    return answer(as_json, data, explanation(verified.report))


@verify.command()
@click.argument("name", metavar="[PHASE]", required=False)
@click.argument("number", metavar="[NUM]", required=False)
@click.option("--changed", is_flag=True, help="The phases that this branch brings or touches.")
@click.option("--base", metavar="REF", help="The branch that --changed compares with.")
@click.option("--all", "every", is_flag=True, help="Every settled phase, in one run of pytest.")
@click.option("--no-test-run", is_flag=True, help="Only read the SUMMARY, DRAFT and test files.")
@json_option
def phase(
    name: str | None,
    number: str | None,
    changed: bool,
    base: str | None,
    every: bool,
    no_test_run: bool,
    as_json: bool,
) -> int:
    """Does settled work still hold? With --changed, new phases get all six checks again."""
    with Ticker() as progress:
        verified = verify_phase(
            here(),
            name,
            number,
            changed=changed,
            base_ref=base,
            every=every,
            test_run=not no_test_run,
            progress=progress,
        )
    return answer(as_json, phases_data(verified), phases_lines(verified))
