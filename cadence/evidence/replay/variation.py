"""Inputs near those that the tests chose, and smaller forms of an input."""

import datetime
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

from cadence.model.replay import Arguments, Data

T = TypeVar("T")
_SEQUENCES = ("list", "tuple", "set", "frozenset", "dict")
_LETTERS = (" ", "a", "Z", "0", "-", "_", ".", ",", "\n", "\u00e9")
_MOST_CONSTANTS = 24
_MOST_PARTS = 8
"""Of a long text or collection, only this many places are varied."""
_MOST_STEPS = 4
_LARGEST = 10**15


class Variation:
    """Varies values within their types. The same seeds and constants always give the same inputs.

    First come the inputs that differ from a seed in one step, such as a number moved to a limit
    that the code names, or a list without its last item. Then come random walks of a few steps.
    """

    def __init__(self, constants: Sequence[float | str], seeds: Sequence[Arguments]) -> None:
        """`constants` are those of both versions of the code. The seeds lend their values too."""
        lent = [part for seed in seeds for _, value in seed for part in value.walk()]
        self._numbers = _distinct(
            c for c in constants if not isinstance(c, str) and abs(c) < _LARGEST
        )
        self._texts = _distinct(c for c in constants if isinstance(c, str) and 0 < len(c) <= 20)
        self._lent = list(dict.fromkeys(lent))[: 8 * _MOST_CONSTANTS]
        self._seeds = seeds
        self._rows = _tuples_of_any_length(seeds)
        self._known_steps: dict[Data, list[Data]] = {}

    def inputs(self, count: int) -> list[tuple[int, Arguments]]:
        """Up to `count` new inputs, each with the index of the seed that it comes from."""
        found = {_key(seed): (index, seed) for index, seed in enumerate(self._seeds)}
        known = len(found)
        for index, arguments in chain(islice(self._near(), count * 2 // 3), self._walks(count * 2)):
            if len(found) == known + count:
                break
            found.setdefault(_key(arguments), (index, arguments))
        return list(found.values())[known:]

    def _near(self) -> Iterator[tuple[int, Arguments]]:
        """Each seed and each parameter in turn, so that a small budget still covers them all."""
        streams = []
        for index, seed in enumerate(self._seeds):
            for position in range(len(seed)):
                streams.append(self._with_each(index, seed, position))
        return _in_turns(streams)

    def _with_each(
        self, index: int, seed: Arguments, position: int
    ) -> Iterator[tuple[int, Arguments]]:
        for value in self._steps(seed[position][1]):
            yield index, _with(seed, position, value)

    def _walks(self, count: int) -> Iterator[tuple[int, Arguments]]:
        chance = random.Random(0)
        for _ in range(count):
            index = chance.randrange(len(self._seeds))
            arguments = self._seeds[index]
            for _ in range(chance.randint(2, _MOST_STEPS) if arguments else 0):
                position = chance.randrange(len(arguments))
                arguments = _with(
                    arguments, position, self._random_step(arguments[position][1], chance)
                )
            yield index, arguments

    def _random_step(self, value: Data, chance: random.Random) -> Data:
        places = _open_places(value)
        if places and (chance.random() < 0.6 or value.kind not in _SEQUENCES):
            place = chance.choice(places)
            return _with_part(value, place, self._random_step(value.parts[place], chance))
        if value not in self._known_steps:
            self._known_steps[value] = list(self._own_steps(value)) or [value]
        return chance.choice(self._known_steps[value])

    def _steps(self, value: Data) -> Iterator[Data]:
        """Each value that is one step away: by a change to it, or to one of its parts."""
        inner = [self._with_each_part(value, place) for place in _open_places(value)]
        return _in_turns([self._own_steps(value), *inner])

    def _with_each_part(self, value: Data, place: int) -> Iterator[Data]:
        for part in self._steps(value.parts[place]):
            yield _with_part(value, place, part)

    def _own_steps(self, value: Data) -> Iterator[Data]:
        kind, plain = value.kind, value.value
        if kind == "bool":
            yield Data(kind, not plain)
        elif kind == "int":
            yield from (Data(kind, int(n)) for n in self._near_numbers(plain))
        elif kind in ("float", "timedelta") and math.isfinite(plain):
            near = (*self._near_numbers(plain), plain + 0.5, plain + 0.01, plain / 3)
            yield from (Data(kind, float(n)) for n in near)
        elif kind == "Decimal" and Decimal(plain).is_finite():
            near = (*self._near_numbers(float(plain)), float(plain) + 0.005)
            yield from (Data(kind, str(round(n, 6))) for n in near)
        elif kind in ("str", "bytes"):
            texts = self._near_texts(plain, self._lent_values(kind))
            yield from (Data(kind, t) for t in texts if kind == "str" or t.isascii())
        elif kind in ("date", "datetime"):
            yield from (Data(kind, text) for text in _near_dates(kind, plain))
        elif kind == "entry":
            yield from (_with_part(value, 0, key) for key in islice(self._steps(value.parts[0]), 3))
        elif kind == "enum":
            yield from (_with_part(value, 0, name) for name in value.parts[1:])
        elif kind in _SEQUENCES and (value in self._rows or not _is_a_record(value)):
            yield from (replace(value, parts=parts) for parts in self._near_items(value))

    def _near_numbers(self, number: float) -> Iterator[float]:
        yield from (0, 1, number + 1, number - 1)
        for constant in self._numbers:
            yield from (constant, constant + 1, constant - 1)
        # A limit may apply to a product or a sum, such as a price times a quantity.
        others = [other for other in self._lent_values("int") if other > 1]
        for constant in self._numbers[:4]:
            yield from (constant // other for other in others if constant and not constant % other)
            yield from (constant - other for other in others if constant > other)
        yield from (2, -1, 3, number * 2, number // 2, -number, 5, 10, number + 2, 4, 6, 7, 8, 9)
        for constant in self._numbers:
            yield from (constant * 2, number + constant, -constant)
        yield from (*self._lent_values("int"), 100, number * 10)

    def _near_texts(self, text: str, others: Sequence[str]) -> Iterator[str]:
        words, middle = text.split(" "), len(text) // 2
        whole = ["", text[:1], text[:-1], text[1:], text + text, text.upper(), text.lower()]
        whole += [
            text[::-1],
            text.title(),
            " ".join(words[::-1]),
            f"{text} {text}",
            *words,
            *others,
        ]
        edits: list[str] = []
        for piece in (*self._texts, *_LETTERS):
            edits += [text + piece, piece + text, piece, text[:middle] + piece + text[middle:]]
            edits += [text[:-1] + piece, text.replace(piece, piece * 2), text.replace(piece, "")]
        places: list[str] = []
        for at in _spread(len(text)):
            following = chr((ord(text[at]) + 1) % 0xD000) if text[at].isalnum() else "x"
            places += [text[:at] + new + text[at + 1 :] for new in ("", following, text[at] * 2)]
            places += [text[:at], text[at:]]
        sized = [(text * int(n))[: int(n) + step] for n in self._lengths() for step in (-1, 0, 1)]
        return _in_turns([iter(whole), iter(edits), iter(places), iter(sized)])

    def _near_items(self, value: Data) -> Iterator[tuple[Data, ...]]:
        items = value.parts
        yield from ((), items[:1], items[:-1], items[1:], items[::-1], items + items[:1])
        yield from (items[:1] * 2, items + items, items[1:] + items[:1], items[:2])
        with suppress(TypeError):
            yield tuple(sorted(items, key=lambda item: (item.value, len(item.parts))))
        for at in _spread(len(items)):
            yield items[:at] + items[at + 1 :]
            yield items[: at + 1] + items[at:]
            yield (*items[:at], items[at - 1], *items[at + 1 :])
            yield (*items, *islice(self._steps(items[at]), at, at + 1))
        for other in self._lent:
            if other.kind == value.kind and other != value and _may_share_items(value, other):
                yield from (other.parts, items + other.parts)
        for length in self._lengths() if value.kind == "list" else ():
            yield from ((items * (length + 1))[: length + step] for step in (0, 1))

    def _lengths(self) -> list[int]:
        """The constants that may be limits on a length."""
        return [int(number) for number in self._numbers if 2 < number <= 300][:4]

    def _lent_values(self, kind: str) -> list[Any]:
        return [other.value for other in self._lent if other.kind == kind][:_MOST_PARTS]


def smaller(arguments: Arguments, seed: Arguments) -> Iterator[Arguments]:
    """Plainer forms of an input. An argument goes back to the seed's, or else gets smaller."""
    streams = []
    for position, ((_, value), (_, usual)) in enumerate(zip(arguments, seed, strict=True)):
        forms = [usual, *islice(_smaller(value), 30)] if value != usual else []
        streams.append(iter([_with(arguments, position, form) for form in forms]))
    known = oddness(arguments, seed)
    return (each for each in _in_turns(streams) if oddness(each, seed) < known)


def _smaller(value: Data) -> Iterator[Data]:
    if value.kind in ("int", "float") and math.isfinite(value.value):
        number = value.value
        near = (0, 1, 2, abs(number), round(number), number // 10, number // 2, number - 1)
        yield from (Data(value.kind, type(number)(n)) for n in near)
    elif value.kind in ("str", "bytes"):
        yield from (Data(value.kind, "".join(less)) for less in _shorter(tuple(value.value)))
    elif value.kind in _SEQUENCES and not _is_a_record(value):
        yield from (replace(value, parts=less) for less in _shorter(value.parts))
    for place in _open_places(value):
        yield from (
            _with_part(value, place, less) for less in islice(_smaller(value.parts[place]), 4)
        )


def _shorter(items: tuple[T, ...]) -> Iterator[tuple[T, ...]]:
    """Without a half, then without a quarter, and so on down to single items."""
    width = len(items)
    yield from (items[:1], items[-1:], items[:2], items[-2:])
    while width := width // 2:
        for start in range(0, len(items), width):
            yield items[:start] + items[start + width :]


def oddness(arguments: Arguments, seed: Arguments) -> tuple[float, ...]:
    """Less for an input that a reader will take seriously, and read at a glance.

    Such a one has no more negative numbers than the seed, differs in few arguments, and is short.
    """
    varied = [
        value for (_, value), (_, usual) in zip(arguments, seed, strict=True) if value != usual
    ]
    numbers, usual_numbers = _numbers_in(arguments), _numbers_in(seed)
    has_new_sign = min(numbers, default=0) < 0 <= min(usual_numbers, default=0)
    length = sum(len(str(value)) for _, value in arguments)
    return has_new_sign, len(varied), length, sum(map(abs, numbers))


def _numbers_in(arguments: Arguments) -> list[float]:
    parts = (part for _, value in arguments for part in value.walk())
    return [p.value for p in parts if p.kind in ("int", "float") and math.isfinite(p.value)]


def _open_places(value: Data) -> list[int]:
    """The parts to vary freely. An enum's are only its names, and most keys name a field."""
    if value.kind in ("enum", "entry"):
        return [1] if value.kind == "entry" else []
    return _spread(len(value.parts))


def _is_a_record(value: Data) -> bool:
    """Whether it is a tuple of unlike things or a pair, whose length is part of its type."""
    return value.kind == "tuple" and (
        len(value.parts) == 2 or len({p.kind for p in value.parts}) > 1
    )


def _tuples_of_any_length(seeds: Sequence[Arguments]) -> set[Data]:
    """Those of a parameter to which the tests pass tuples of several lengths. They are no records."""
    tuples: defaultdict[str, set[Data]] = defaultdict(set)
    for name, value in chain(*seeds):
        if value.kind == "tuple":
            tuples[name].add(value)
    found: set[Data] = set()
    for values in tuples.values():
        if len({len(value.parts) for value in values}) > 1:
            found |= values
    return found


def _may_share_items(one: Data, other: Data) -> bool:
    return not one.parts or {p.kind for p in other.parts} <= {p.kind for p in one.parts}


def _near_dates(kind: str, text: str) -> Iterator[str]:
    start = datetime.datetime.fromisoformat(text)
    for days in (1, -1, 7, 31, -31, 365, -365, 1 / 24, 0.5, 1 / 86400):
        with suppress(OverflowError):
            moved = start + datetime.timedelta(days)
            yield (moved.date() if kind == "date" else moved).isoformat()
    for month, day in ((1, 1), (12, 31), (2, 29), (2, 28)):
        moved = start.replace(year=2024, month=month, day=day)
        yield (moved.date() if kind == "date" else moved).isoformat()


def _spread(length: int) -> list[int]:
    """Some places, from the first to the last."""
    if length <= _MOST_PARTS:
        return list(range(length))
    return [(length - 1) * step // (_MOST_PARTS - 1) for step in range(_MOST_PARTS)]


def _with(arguments: Arguments, position: int, value: Data) -> Arguments:
    return (*arguments[:position], (arguments[position][0], value), *arguments[position + 1 :])


def _with_part(value: Data, place: int, part: Data) -> Data:
    return replace(value, parts=(*value.parts[:place], part, *value.parts[place + 1 :]))


def _key(arguments: Arguments) -> str:
    """Not the values themselves, since 1 equals 1.0 and NaN equals nothing."""
    return repr(arguments)


def _distinct(values: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(values))[:_MOST_CONSTANTS]


def _in_turns(streams: Sequence[Iterator[T]]) -> Iterator[T]:
    """The first of each stream, then the second of each, and so on."""
    for turn in zip_longest(*streams):
        yield from (item for item in turn if item is not None)
