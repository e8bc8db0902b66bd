"""What CI finds again, and a person had accepted when a new phase was settled.

A waiver covers what its gate had found at the time, and nothing that the branch added later.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cadence.gates.proof import UNTESTED, WHOLE_SUITE
from cadence.model.proof import Problem, Suite, UnitProof
from cadence.model.recheck import Claims
from cadence_pytest_plugin.protocol.nodeid import function_of


def with_excuses(units: Sequence[UnitProof], branch: Sequence[Claims]) -> tuple[UnitProof, ...]:
    """The units, of which those that have an excuse keep their verdict and no longer refuse.

    `branch` holds every phase that the branch brings. The change since one phase's base includes
    the work of the later ones, so a phase's excuse covers its own units wherever they are judged.
    """
    waived = list(_waived_findings(branch, UNTESTED))
    unjudged: set[str] = set()
    for claims in branch:
        if not claims.judges_units:  # It was settled before there was such a gate.
            unjudged.update(claims.files)
    found = []
    for unit in units:
        is_excused = unit.path in unjudged or any(_names(message, unit) for message in waived)
        found.append(replace(unit, refuses=False) if is_excused else unit)
    return tuple(found)


def without_waived(suite: Suite, branch: Sequence[Claims]) -> Suite:
    """The suite, less its problems with tests that a confirmed waiver was given for."""
    waived = set(map(_subject, _waived_findings(branch, WHOLE_SUITE)))
    silent = tuple(f"{name} is new, and checks nothing" for name in _of_waived_criteria(branch))

    def stands(problem: Problem) -> bool:
        return _subject(problem.message) not in waived and not problem.message.startswith(silent)

    return replace(suite, problems=tuple(filter(stands, suite.problems)))


def _waived_findings(branch: Sequence[Claims], gate: str) -> Iterator[str]:
    """The messages of that gate, in each phase where a person waived it."""
    for claims in branch:
        for waiver in claims.waivers:
            is_confirmed = waiver.confirmed_by.is_given or claims.confirmed_later.is_given
            if waiver.gate == gate and is_confirmed:
                yield from claims.findings.get(gate, ())


def _of_waived_criteria(branch: Sequence[Claims]) -> Iterator[str]:
    """The test functions of the waived criteria. An unconfirmed waiver fails its own phase."""
    for claims in branch:
        for criterion in claims.criteria:
            if criterion.verdict == "waived":
                yield from (test.function for test in criterion.tests)


def _names(message: str, unit: UnitProof) -> bool:
    """Whether it is the message of `unit.problem`, at any line and with any verdict."""
    name = rf":\d+ {re.escape(unit.name)}" if unit.name else ""
    return re.match(rf"{re.escape(unit.path)}{name} is ", message) is not None


def _subject(message: str) -> str:
    """The test or file that a problem of the suite starts with.

    The rest is worded differently with and without a DRAFT.
    """
    return function_of(message.partition(" ")[0])
