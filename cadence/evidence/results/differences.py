"""What a variant changed for a test: its calls there, beside those on the unchanged code."""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cadence.model.calls import Call, Shape, Value


class Gap(enum.IntEnum):
    """How far apart two outcomes of a call are. A weaker check notices a wider gap."""

    VALUE = enum.auto()
    """The same type and truthiness, so only a check of the value notices: 6 and 7."""
    KEY = enum.auto()
    """A mapping lost a key."""
    TYPE = enum.auto()
    """Another type, and still something: 6 and "6"."""
    STATUS = enum.auto()
    """A good status or exit code became another."""
    PRESENCE = enum.auto()
    """Something became None, empty or missing."""
    RAISED = enum.auto()
    """It raised, where it had returned."""


@dataclass(frozen=True)
class Difference:
    """The widest gap between one call's outcomes in two runs."""

    call: Call
    """As it went on the unchanged code."""
    other: Call
    gap: Gap
    was: str
    now: str
    place: str = ""
    """Where the two differ: `.total` in the result, or `cart.items` in the state. Empty for all."""
    is_in_result: bool = True

    def described(self, variant: str) -> str:
        """Such as "`b(1)` gives -98, and the mutant 100", if `variant` is "the mutant"."""
        now = "another" if self.now == self.was else self.now
        if self.call.raised or self.other.raised:
            ends = [_ending(self.call), _ending(self.other)]
            if ends[0] != ends[1]:
                return f"`{self.call}` {ends[0]}, and with {variant} it {ends[1]}"
            return f"`{self.call}` {ends[0]} with {self.was}, and {variant} with {now}"
        if self.is_in_result:
            return f"`{self.call}{self.place}` gives {self.was}, and {variant} {now}"
        when = f"after `{self.call}`, " if self.call.name else ""
        return f"{when}`{self.place.lstrip('.')}` is {self.was}, and with {variant} {now}"


def _ending(call: Call) -> str:
    return f"raises {call.raised[0]}" if call.raised else f"gives {call.result}"


@dataclass(frozen=True)
class _Found:
    gap: Gap
    place: str
    was: str
    now: str


def differences(
    control: Sequence[Call], again: Sequence[Call], variant: Sequence[Call]
) -> list[Difference]:
    """One for each call whose outcome the variant changed, in the order of the calls.

    `again` is a second run of the control. What differs between those two, such as a clock or a new
    id, is noise. A call with other arguments is left out too, if the test chose them at random or is
    working on an earlier difference, as in `re.match("[0-9]", result)`. Else a default has changed.
    """
    repeated = {call.key: call for call in again}
    others = {call.key: call for call in variant}
    found: list[Difference] = []
    for call in control:
        other, twin = others.get(call.key), repeated.get(call.key, call)
        if other is None or twin.raised != call.raised:
            continue
        has_another_default = call.path and not found and twin.inputs == call.inputs
        if other.inputs != call.inputs and not has_another_default:
            continue
        if difference := _difference(call, twin, other):
            found.append(difference)
    return found


def are_alike(control: Sequence[Call], again: Sequence[Call], other: Sequence[Call]) -> bool:
    """Whether a third run of the control differs from the first only where the second does."""

    def made(calls: Sequence[Call]) -> set[tuple[str, int]]:
        return {(call.key, call.inputs) for call in calls}

    return made(control) & made(again) <= made(other) and not differences(control, again, other)


def _difference(call: Call, twin: Call, other: Call) -> Difference | None:
    if call.raised != other.raised:
        # To a test that expects an error, a return or another error is just a wrong result.
        gap = Gap.VALUE if call.raised else Gap.RAISED
        return Difference(call, other, gap, str(call.result), str(other.result))
    candidates = [(found, True) for found in _gaps(call.result, twin.result, other.result, "")]
    for name, value in call.state.items():
        if name in twin.state and name in other.state:
            for found in _gaps(value, twin.state[name], other.state[name], name):
                candidates.append((found, False))
    if not candidates:
        return None
    found, is_in_result = max(candidates, key=lambda candidate: candidate[0].gap)
    gap = Gap.VALUE if call.raised else found.gap
    return Difference(call, other, gap, found.was, found.now, found.place, is_in_result)


def _gaps(value: Value, twin: Value, other: Value, place: str) -> Iterator[_Found]:
    """Each place at which `other` differs from `value`, and `twin` does not."""
    if value == other:
        return
    is_steady = (value.kind, value.text) == (twin.kind, twin.text)
    if (value.kind, value.text) != (other.kind, other.text):
        gap = _gap(value, other)
        # A new id differs in every run, and yet is never None.
        if is_steady or (gap is not Gap.VALUE and _gap(value, twin) is Gap.VALUE):
            yield _Found(gap, place, str(value), str(other))
        if value.kind != other.kind or value.kind == "object":
            return
    for label, part in value.parts.items():
        if label not in twin.parts:
            continue
        if label in other.parts:
            yield from _gaps(part, twin.parts[label], other.parts[label], place + label)
        elif other.is_whole:
            gap = Gap.KEY if label.startswith("[") else Gap.PRESENCE
            yield _Found(gap, place + label, str(part), "nothing")


def _gap(value: Value, other: Value) -> Gap:
    """Between two values that differ. Where no other has the shape, any of the type serves."""
    if value.shape is Shape.SUCCESS:
        return Gap.VALUE if value == other else Gap.STATUS
    if value.is_none:
        return Gap.VALUE
    if other.is_none or (value.shape is Shape.FULL and other.shape is Shape.LONE):
        return Gap.PRESENCE
    return Gap.VALUE if value.kind == other.kind else Gap.TYPE
