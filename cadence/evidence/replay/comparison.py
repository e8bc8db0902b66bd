"""Whether two answers to one call differ in a way that a caller could observe."""

import math
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from decimal import Decimal

from cadence.model.replay import Answer, Data, Status

Place = tuple[str, ...]
"""The way to a part of an answer, such as `("result", "[0]", ".total")`."""
_NUMBERS = ("bool", "int", "float", "Decimal")
_MOST_LETTERS = 60
"""Of a longer value, only the part that differs is shown."""
_RESULT, _PRINTED = "result", "printed"


@dataclass(frozen=True)
class Mismatch:
    """One place where two answers differ."""

    place: Place
    was: Data | None = None
    now: Data | None = None

    @property
    def is_only_of_order(self) -> bool:
        """Whether both hold the same items or letters. A set's order would differ like that."""
        return self.was is not None and _unordered(self.was) == _unordered(self.now)


def mismatches(old: Answer, new: Answer, unsteady: Set[Place] = frozenset()) -> list[Mismatch]:
    """Those outside the `unsteady` places. There are none unless the old code accepted the input."""
    is_comparable = new.status in (Status.RETURNED, Status.RAISED, Status.ENDLESS)
    if not (old.accepts and is_comparable and _start_alike(old, new)):
        return []
    return outside(unsteady, _all_mismatches(old, new))


def outside(places: Set[Place], found: Iterable[Mismatch]) -> list[Mismatch]:
    """Those that neither lie in one of the places, nor hold one."""
    kept = []
    for mismatch in found:
        place = mismatch.place
        if not any(place[: len(each)] == each[: len(place)] for each in places):
            kept.append(mismatch)
    return kept


def unsteady_places(one: Answer, other: Answer) -> set[Place]:
    """Where two runs of the same code differ, as they do by a clock or a fresh id."""
    return {mismatch.place for mismatch in _all_mismatches(one, other)}


def _start_alike(old: Answer, new: Answer) -> bool:
    """If the test built other objects for the two, the call is not what made them differ."""
    names = old.before.keys() & new.before.keys()
    return not any(any(_in_values((), old.before[name], new.before[name])) for name in names)


def _all_mismatches(old: Answer, new: Answer) -> Iterator[Mismatch]:
    if old.status is not new.status or (old.raised and old.raised[0] not in new.raised):
        yield Mismatch(())
        return
    if old.result and new.result:
        yield from _in_values((_RESULT,), old.result, new.result)
    if old.status is Status.RETURNED:
        for name in sorted(old.after.keys() & new.after.keys()):
            yield from _in_values(("argument", name), old.after[name], new.after[name])
        yield from _in_values((_PRINTED,), Data.plain(old.printed), Data.plain(new.printed))


def _in_values(place: Place, old: Data, new: Data) -> Iterator[Mismatch]:
    """Values are alike if `==` would say so. Floats need only be close."""
    if old == new or "cut" in (old.kind, new.kind):
        return
    if old.kind in _NUMBERS and new.kind in _NUMBERS:
        if not _are_close(old, new):
            yield Mismatch(place, old, new)
    elif old.kind == new.kind == "object":
        yield from _in_objects(place, old, new)
    elif old.kind == new.kind == "dict":
        was, now = _entries(old), _entries(new)
        if len(was) < len(old.parts) or len(now) < len(new.parts):
            # Some were cut, so a key that is missing shows nothing.
            was = {key: was[key] for key in was if key in now}
            now = {key: now[key] for key in was}
        yield from _in_parts(place, old, new, was, now)
    elif old.kind == new.kind and old.parts and _unordered(old) != _unordered(new):
        was, now = ({f"[{at}]": p for at, p in enumerate(each.parts)} for each in (old, new))
        yield from _in_parts(place, old, new, was, now)
    elif not ("set" in old.kind and "set" in new.kind and old.parts == new.parts):
        yield Mismatch(place, old, new)


def _in_objects(place: Place, old: Data, new: Data) -> Iterator[Mismatch]:
    """A refactor may add, drop or rename a field, so only those that both have are compared."""
    was, now = ({f".{field.value}": field.parts[0] for field in each.parts} for each in (old, new))
    for label in sorted(was.keys() & now.keys()):
        yield from _in_values((*place, label), was[label], now[label])
    shows_all = not (was or now or any(each.value.startswith("<") for each in (old, new)))
    if shows_all and old.value != new.value:
        yield Mismatch(place, old, new)


def _in_parts(
    place: Place, old: Data, new: Data, was: dict[str, Data], now: dict[str, Data]
) -> Iterator[Mismatch]:
    if was.keys() != now.keys():
        yield Mismatch(place, old, new)
        return
    for label in was:
        yield from _in_values((*place, label), was[label], now[label])


def _entries(mapping: Data) -> dict[str, Data]:
    pairs = (entry.parts for entry in mapping.parts if entry.parts)
    return {f"[{key}]": value for key, value in pairs if key.kind != "cut"}


def _are_close(old: Data, new: Data) -> bool:
    one, other = Decimal(old.value), Decimal(new.value)
    if one.is_nan() or other.is_nan():
        return one.is_nan() and other.is_nan()
    if "float" in (old.kind, new.kind):
        return math.isclose(one, other, rel_tol=1e-9, abs_tol=1e-12)
    return one == other


def _unordered(value: Data | None) -> object:
    if value is None:
        return None
    return value.kind, sorted(str(value.value)), sorted(map(str, value.parts))


# Wording


def described(old: Answer, new: Answer, first: Mismatch) -> tuple[str, str]:
    """What the call did on each side, in the respect in which they differ."""
    was, now = _described(old, first.place), _described(new, first.place)
    inner = "".join(first.place[2:] if first.place[:1] == ("argument",) else first.place[1:])
    if inner and max(len(was), len(now)) > _MOST_LETTERS:
        holder = first.place[1] if first.place[0] == "argument" else "the result"
        return f"{first.was} at {inner} of {holder}", str(first.now)
    return was, now


def _described(answer: Answer, place: Place) -> str:
    if answer.status is Status.ENDLESS:
        return "not finishing"
    if answer.raised:
        return f"raising {answer.raised[0]}"
    if place[:1] == (_PRINTED,):
        return f"printing {answer.printed!r}"
    if place[:1] == ("argument",):
        return f"leaving {place[1]} as {answer.after[place[1]]}"
    return str(answer.result)


def pinning(call: str, old: Answer, first: Mismatch) -> str:
    """An assertion that fails on the new code, or "" if the old result cannot be written down."""
    if old.raised:
        return f"with pytest.raises({old.raised[0]}): {call}"
    if old.result is None or first.place[:1] not in ((), (_RESULT,)):
        return ""
    if old.result.kind == "iterator" and old.result.is_literal:
        return f"assert list({call}) == {Data('list', '', old.result.parts)}"
    if old.result.is_literal:
        return f"assert {call} == {old.result}"
    if first.was and first.was.is_literal:
        return f"assert {call}{''.join(first.place[1:])} == {first.was}"
    return ""
