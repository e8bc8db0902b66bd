"""When a value that was seen meets a value that is stated."""

import builtins
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property

from cadence.model.stated import Limit, Role, Sighting, Stated, ValueKind

_AT_THE_SURFACE = (Role.GIVEN, Role.GOT, Role.ASSERTED)
_SECONDS = {
    **dict.fromkeys(("ms", "millisecond"), Decimal("0.001")),
    **dict.fromkeys(("s", "sec", "second"), Decimal(1)),
    **dict.fromkeys(("m", "min", "minute"), Decimal(60)),
    **dict.fromkeys(("h", "hour"), Decimal(3600)),
    **dict.fromkeys(("d", "day"), Decimal(86400)),
    "week": Decimal(7 * 86400),
    "month": Decimal(30 * 86400),
    "year": Decimal(365 * 86400),
}
_POWERS = {"kb": 1, "kib": 1, "mb": 2, "mib": 2, "gb": 3, "gib": 3}
_MONEY = frozenset({"$", "dollar", "euro", "pound", "usd", "eur", "gbp"})
_NUMBER_IN_TEXT = re.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+|\d{1,30})(?:\.\d{1,30})?(?!\d)")
_TEMPORARY_PATH = re.compile(r"\S*/(?:tmp|pytest-)\S*")
_BLANK = re.compile(r"<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]|\.\.\.|\u2026|\*|\b[XN]\b")
"""What stands for any text in a quoted message, as in "No such user: <name>"."""
_SAME_EXCEPTIONS = {"IOError": "OSError", "EnvironmentError": "OSError"}
_MODULE = re.compile(r"(.+)\.(?:py|js|ts)")
_DATA_FILE = re.compile(r".+\.(?:json|md|toml|ya?ml|txt|cfg|ini|csv|html|lock)")


class Seen:
    """All that a criterion's tests were seen to use. `meeting` finds where a stated value was."""

    def __init__(self, sightings: Sequence[Sighting]) -> None:
        self._sightings = sightings

    def meeting(self, value: Stated, is_a_function: bool = False) -> Sighting | None:
        """`is_a_function` says that the product has a function of that name, which must then run."""
        if value.kind is ValueKind.NUMBER:
            return self._number(value)
        if value.kind is ValueKind.TEXT:
            return self._text(value) or self._quoted_number(value)
        if value.kind is ValueKind.EXCEPTION:
            return self._exception(value.text)
        if _DATA_FILE.fullmatch(value.text):
            return self._holding([value.text], "", re.IGNORECASE)
        module = _MODULE.fullmatch(value.text)
        name = module[1] if module else value.text.removesuffix("()").rpartition(".")[2]
        if is_a_function:
            # A call in code that ran counts, since the test may have replaced the function.
            return self._name(name, (Role.RAN, Role.CONSTANT))
        if value.text == f"{name}()" and not hasattr(builtins, name):
            return self._name(name, [role for role in Role if role is not Role.CONSTANT])
        return self._name(name) or self._holding(words_of(name), r"[\W_]*", re.IGNORECASE)

    # Texts and names

    def _text(self, value: Stated) -> Sighting | None:
        """A text is met by one that holds it as whole words.

        An outcome must match to the letter. Elsewhere it may be a label, as in `click "Save"`.
        """
        flags = re.NOFLAG if value.is_outcome else re.IGNORECASE
        # Code holds many messages, and an input must be more than a word in one of them.
        near = self if value.is_outcome else self._without_constants_but(value.text)
        if found := near._holding(value.text.split(), r"\s+", flags):
            return found
        pieces = [piece for piece in _BLANK.split(value.text) if piece.strip(" :.,'\"")]
        meetings = [near._holding(piece.split(), r"\s+", flags) for piece in pieces]
        if meetings and all(meetings):
            return meetings[0]
        is_a_name = value.text.isidentifier() and value.is_outcome
        for sighting in self._sightings if is_a_name else ():
            if value.text in sighting.names:
                return sighting
        return None if value.is_outcome else self._name(value.text)

    def _without_constants_but(self, text: str) -> "Seen":
        return Seen([s for s in self._sightings if s.role is not Role.CONSTANT or text in s.texts])

    def _holding(self, words: Sequence[str], gap: str, flags: re.RegexFlag) -> Sighting | None:
        """The first sighting of a text with these words, and a `gap` between each two."""
        if not words:
            return None
        start = r"(?<!\w)(?<!\w-)" if words[0][:1].isalnum() else ""
        end = r"(?!-?\w)" if words[-1][-1:].isalnum() else ""
        pattern = re.compile(start + gap.join(map(re.escape, words)) + end, flags)
        has_escapes = any("\\" in word for word in words)  # A person writes a line end as `\n`.
        for sighting in self._sightings:
            for text in sighting.texts:
                if pattern.search(text) or (has_escapes and pattern.search(repr(text))):
                    return sighting
        return None

    def _name(self, name: str, roles: Sequence[Role] = tuple(Role)) -> Sighting | None:
        """`signUp` and `sign-up` name `sign_up` too."""
        wanted = words_of(name)
        for sighting in self._sightings:
            if wanted and sighting.role in roles and wanted in map(words_of, sighting.names):
                return sighting
        return None

    def _exception(self, name: str) -> Sighting | None:
        names = {name, _SAME_EXCEPTIONS.get(name, name)}
        for sighting in self._sightings:
            if names.intersection(sighting.names) or any(name in text for text in sighting.texts):
                return sighting
        return None

    # Numbers

    def _quoted_number(self, value: Stated) -> Sighting | None:
        if not _NUMBER_IN_TEXT.fullmatch(value.text):
            return None
        return self._number(Stated(ValueKind.NUMBER, value.text.replace(",", "")))

    def _number(self, value: Stated) -> Sighting | None:
        stated = Decimal(value.text)
        if value.limit:
            return self._limit(value, stated)
        for number in _spellings(stated, value.unit):
            # Nearly all code holds a 0 or a 1.
            in_code = self._constants.get(number) if value.unit or abs(number) > 1 else None
            if found := self._at_the_surface(number, value) or in_code:
                return found
        return self._proportion(stated) if value.unit in ("%", "any") else None

    def _limit(self, value: Stated, stated: Decimal) -> Sighting | None:
        """A limit is met by a constant, by both its sides, or by itself alone.

        Tests of 12 and 13 use the number 12, and yet put "at least 12" in the wrong place.
        """
        step = Decimal(-1 if value.limit is Limit.BELOW else 1)
        for number in _spellings(stated, value.unit):
            itself, other_side, same_side = (
                self._at_the_surface(number + each, value) for each in (0, step, -step)
            )
            if other_side and (itself or same_side):
                return itself or other_side
            if itself and not same_side:
                return itself
            if found := self._constants.get(number):
                return found
        return self._proportion(stated) if value.unit == "%" else None

    def _at_the_surface(self, number: Decimal, value: Stated) -> Sighting | None:
        """A length counts only for a number that counts something, as in "3 items"."""
        return self._numbers.get(number) or (self._lengths.get(number) if value.unit else None)

    def _proportion(self, percent: Decimal) -> Sighting | None:
        """20 percent is met by 1000 going in, and 200, 800 or 1200 coming out."""
        share = percent / 100
        inputs = {n for each in self._sightings if each.role is Role.GIVEN for n in each.numbers}
        for number in filter(Decimal.is_finite, inputs):
            for factor in (share, 1 + share, 1 - share):
                found = self._outputs.get(number * factor)
                if found and number and factor not in (0, 1):
                    return found
        return None

    @cached_property
    def _numbers(self) -> dict[Decimal, Sighting]:
        return self._numbers_of(_AT_THE_SURFACE)

    @cached_property
    def _outputs(self) -> dict[Decimal, Sighting]:
        return self._numbers_of((Role.GOT, Role.ASSERTED))

    @cached_property
    def _constants(self) -> dict[Decimal, Sighting]:
        return self._numbers_of((Role.CONSTANT,))

    def _numbers_of(self, roles: Sequence[Role]) -> dict[Decimal, Sighting]:
        """Each number, with the first place that has it, as such or else inside a text."""
        found: dict[Decimal, Sighting] = {}
        chosen = [sighting for sighting in self._sightings if sighting.role in roles]
        for sighting in chosen:
            for number in sighting.numbers:
                if number.is_finite():
                    found.setdefault(number, sighting)
        for sighting in chosen:
            for text in sighting.texts:
                for digits in _NUMBER_IN_TEXT.findall(_TEMPORARY_PATH.sub("", text)):
                    found.setdefault(Decimal(digits.replace(",", "")), sighting)
        return found

    @cached_property
    def _lengths(self) -> dict[Decimal, Sighting]:
        """The sizes of values, and how often the tests made each call."""
        found: dict[Decimal, Sighting] = {}
        for sighting in self._sightings:
            for length in sighting.lengths if sighting.role in _AT_THE_SURFACE else ():
                found.setdefault(Decimal(length), sighting)
        return found


def words_of(name: str) -> list[str]:
    """`["sign", "up"]` for `sign_up`, `signUp` and `SIGN-UP`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W_][^\W_A-Z]*", name)]


def _spellings(number: Decimal, unit: str) -> Iterator[Decimal]:
    """The number, and the same amount in the units that programs use."""
    yield number
    singular = unit if unit in _SECONDS else unit.removesuffix("s")
    if singular in _SECONDS:
        seconds = number * _SECONDS[singular]
        yield from (seconds, seconds * 1000, seconds / 60, seconds / 3600, seconds / 86400)
    elif singular in _POWERS:
        yield from (number * 1000 ** _POWERS[singular], number * 1024 ** _POWERS[singular])
    elif singular in _MONEY:
        yield number * 100
    elif unit == "%":
        yield from (share for share in (number / 100, 1 + number / 100, 1 - number / 100) if share)
