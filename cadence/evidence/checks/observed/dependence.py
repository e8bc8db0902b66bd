"""Whether a test depends on what the work altered, or only on names that it added."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

from cadence.evidence.language.units import Unit
from cadence.evidence.results.differences import Difference
from cadence.evidence.results.matrix import MutantResult, Observation
from cadence.model.calls import Call
from cadence.model.record import Test

_UNTRIED = Observation(MutantResult.NOT_EXECUTED)
_OF_A_MISSING_NAME = frozenset({"TypeError", "AttributeError", "NameError", "SystemExit"})
"""What a new parameter, attribute or option causes on the base, even inside an old function."""


class Need(enum.Enum):
    """What a test needs of the work."""

    NEW_BEHAVIOUR = enum.auto()
    """It fails when the old code is put back, even with today's names and signatures."""
    NEW_CODE = enum.auto()
    """It does not, so only new functions and names can be what it proves."""
    ONLY_THE_TEXT = enum.auto()
    """It searches a changed file, and what it runs does as it did."""
    ONLY_NEW_NAMES = enum.auto()
    """It is an old test, whose edit follows a rename, a move or a signature."""
    UNKNOWN = enum.auto()
    """The old code could not be put back, so any changed line may be what it proves."""


@dataclass(frozen=True)
class Dependence:
    """How one test that fails on the base depends on the work."""

    need: Need
    on_old_code: Observation = _UNTRIED
    spared: tuple[str, ...] = ()
    """The calls that prove nothing of the work, since the old code may answer them alike."""
    still_run: frozenset[Unit] | None = None
    """The functions that it runs with the old code put back, if that was tried."""

    @property
    def shows_no_need(self) -> bool:
        """Whether the test was seen to do without all that the work altered."""
        return self.need in (Need.ONLY_THE_TEXT, Need.ONLY_NEW_NAMES) or self.still_run is not None

    @property
    def differing_calls(self) -> list[Difference]:
        """The test's calls into the product that end otherwise on the old code."""
        return [each for each in self.on_old_code.differences if each.call.runs_product]


def shows_old_behaviour(on_base: Observation, has_entered: bool) -> bool:
    """Whether the base itself shows the dependence, which saves a run.

    The test must have entered the old version of a changed function, and got something else back.
    """
    differing = [each for each in on_base.differences if each.call.runs_product]
    if not (has_entered and on_base.is_noticed and differing):
        return False
    return all(_OF_A_MISSING_NAME.isdisjoint(each.other.raised) for each in differing)


def calls_to_spare(control: Test, old: Test, differences: Sequence[Difference]) -> tuple[str, ...]:
    """The keys of the calls whose checks cannot prove the work.

    Say `cents("1,50")` crashed on the old code. A test may make that call, drop its result, and check
    `cents("1.50")`, which always worked. So a catch counts only in a call that differs on the old
    code, or in a later one that goes on with the same objects or arguments.
    """
    differing = {each.call.key for each in differences if each.call.runs_product}
    if not differing:
        return ()
    made_on_old_code = {(call.key, call.inputs) for call in old.calls}
    awake: list[Call] = []
    spared = []
    for call in control.calls:
        if not call.runs_product:
            continue
        is_unanswered = (call.key, call.inputs) not in made_on_old_code
        if call.key in differing or (is_unanswered and any(_goes_on(call, one) for one in awake)):
            awake.append(call)
        elif call.place[0]:  # Any other is made by a framework, inside a call that has a place.
            spared.append(call.key)
    return tuple(spared)


def _goes_on(call: Call, earlier: Call) -> bool:
    """Whether the call repeats an earlier one's arguments, or works on its objects or its result."""
    if call.inputs and call.inputs == earlier.inputs:
        return True
    if call.name == earlier.name and call.arguments:
        return False  # It is another case.
    return bool(call.objects & earlier.objects) or earlier.result.text in call.arguments
