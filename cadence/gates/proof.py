"""The gates of the proof: the frozen contract, the whole suite, each criterion and each unit."""

from cadence.hookspecs import Gate, Settling, hookimpl
from cadence.model.loop import Difference
from cadence.model.proof import CriterionProof, Problem

FLOOR = "evidence-floor"
COVERAGE = "test-coverage"
UNTESTED = "untested-change"
WHOLE_SUITE = "build-test-must-pass"


@hookimpl
def cadence_gates() -> list[Gate[Settling]]:
    return [
        Gate("draft-read", contract_is_frozen, 10),
        Gate(WHOLE_SUITE, suite_is_whole, 50),
        Gate(COVERAGE, criteria_are_linked, 60, within=FLOOR),
        Gate(FLOOR, criteria_reach_the_floor, 200),
        Gate(UNTESTED, units_are_tested, 205),
    ]


def contract_is_frozen(settling: Settling) -> list[Problem]:
    step = "Undo the change, or have a person approve it: `cadence draft approve`."
    return [Problem(_described(each), step) for each in settling.differences]


def _described(difference: Difference) -> str:
    if not difference.after:
        return f"Dropped since approval: {difference.term} (`{difference.before}`)."
    if not difference.before:
        return f"Added since approval: {difference.term} (`{difference.after}`)."
    return (
        f"Changed since approval: {difference.term} was `{difference.before}`, "
        f"and is `{difference.after}`."
    )


def suite_is_whole(settling: Settling) -> list[Problem]:
    suite = settling.report.suite
    return list(suite.problems) if suite else [Problem("The suite did not run.")]


def gate_of(proof: CriterionProof) -> str:
    """The gate that answers for a criterion that falls short."""
    return COVERAGE if proof.checks["linked"].result == "no" else FLOOR


def criteria_are_linked(settling: Settling) -> list[Problem]:
    return [*settling.report.errors, *_short(settling, COVERAGE)]


def criteria_reach_the_floor(settling: Settling) -> list[Problem]:
    return _short(settling, FLOOR)


def units_are_tested(settling: Settling) -> list[Problem]:
    return [unit.problem for unit in settling.report.untested]


def _short(settling: Settling, gate: str) -> list[Problem]:
    problems = []
    for each in settling.report.criteria:
        if not each.reaches(settling.config.floor) and gate_of(each) == gate and each.shortfall:
            name, check = each.shortfall
            message = (
                f"{each.criterion.id} is not proven. {name} is {check.result}: {check.reason}."
            )
            problems.append(Problem(message, check.next_step))
    return problems
