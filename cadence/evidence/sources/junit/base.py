"""Finds out what a test of `junit.command` does on the base's product code. It judges nothing."""

from cadence.evidence.results import obstacles
from cadence.evidence.results.base import ReportedOnBase, ReportedOutcome
from cadence.evidence.sources.junit.records import passed
from cadence.evidence.sources.junit.runner import JunitRunner
from cadence.model.record import Record


def on_base(name: str, runner: JunitRunner) -> ReportedOnBase:
    """The facts for `failed_before`. Only a test that does not pass there costs further runs."""
    base = runner.on_base_product
    if passed(base, name):
        return ReportedOnBase(ReportedOutcome.PASSED, todays_schema_in=runner.todays_schema_in)
    obstacle = _obstacle(name, runner)
    test = base.tests.get(name)
    if test and test.failure:
        is_assertion = test.failure.is_assertion
        outcome = ReportedOutcome.ASSERTION if is_assertion else ReportedOutcome.EXCEPTION
        return ReportedOnBase(outcome, str(test.failure), obstacle)
    # A file that imports a new module is reported as one failure, in place of its tests.
    if test is None and _failed(base) - _failed(runner.control):
        return ReportedOnBase(ReportedOutcome.NOT_LOADED, obstacle=obstacle)
    return ReportedOnBase(
        ReportedOutcome.ABSENT, base.fault.message if base.fault else "", obstacle
    )


def _obstacle(name: str, runner: JunitRunner) -> obstacles.Obstacle | None:
    """Why the test's failure on the base may not be the doing of the base's code."""
    control, base = runner.control, runner.on_base_product
    if not passed(control, name):
        return obstacles.ControlFailed(_what_happened(name, control), control.denials, runner.state)
    if base.denials:
        return obstacles.DeniedOnBase(base.denials[0])
    if any(passed(again, name) for again in runner.on_base_product_again):
        return obstacles.NotRepeated(runner.state)
    if not passed(runner.control_again, name):
        return obstacles.Leaked(runner.state)
    return None


def _what_happened(name: str, control: Record) -> str:
    if test := control.tests.get(name):
        return str(test.failure or test.outcome)
    if control.fault and not control.tests and not control.denials:
        return control.fault.message
    return "it is not in the report there"


def _failed(record: Record) -> set[str]:
    return {name for name, test in record.tests.items() if test.outcome == "failed"}
