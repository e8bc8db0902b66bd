"""The values that a criterion states, and the values that its tests were seen to use."""

import enum
from dataclasses import dataclass
from decimal import Decimal


class ValueKind(enum.StrEnum):
    TEXT = "text"
    NUMBER = "number"
    EXCEPTION = "exception"
    NAME = "name"


class Limit(enum.StrEnum):
    """Where a number divides two cases: "at least 12" lies between 11 and 12."""

    NONE = ""
    BELOW = "below"
    """The other case starts just below it, as with "at least" and "fewer than"."""
    ABOVE = "above"
    """The other case starts just above it, as with "at most" and "more than"."""


@dataclass(frozen=True)
class Stated:
    """One value in a criterion, with what the words around it say of it."""

    kind: ValueKind
    text: str
    """Without its quotes or its unit."""
    is_outcome: bool = False
    """It stands in a Then step."""
    unit: str = ""
    """What a number measures or counts, such as `%`, `$`, `minutes` or `items`."""
    limit: Limit = Limit.NONE
    is_instance: bool = False
    """It is one case among many, as after "such as"."""

    def __str__(self) -> str:
        if self.kind is ValueKind.TEXT:
            return f'"{self.text}"'
        if self.kind is ValueKind.NAME:
            return f"`{self.text}`"
        return f"{self.text}%" if self.unit == "%" else self.text


class Role(enum.StrEnum):
    """How a test's run involved a value."""

    GIVEN = "given"
    """An argument of one of the test's calls, or a part of one."""
    GOT = "got"
    """What such a call returned, raised or left behind, or passed to the test's mock."""
    INSIDE = "inside"
    """It passed between two of the product's functions, or from one to a library."""
    ASSERTED = "asserted"
    """It is written in an assertion that held."""
    CONSTANT = "constant"
    """It is written in product code that the run depended on."""
    RAN = "ran"
    """It names a function of the product that ran."""


@dataclass(frozen=True)
class Sighting:
    """The values that were seen in one place. They may hold secrets, and are never stored."""

    role: Role
    place: str
    """A call, such as `seconds("2h")`, or a file and a line."""
    texts: tuple[str, ...] = ()
    numbers: tuple[Decimal, ...] = ()
    lengths: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    """Of functions, parameters, attributes and classes."""
    is_cut: bool = False
    """There was too much to list it all."""


@dataclass(frozen=True)
class Met:
    """A stated value, and what became of it."""

    value: str
    """As the criterion has it."""
    test: str = ""
    """The first test that met it. Empty if none did."""
    by: str = ""
    """The call or the line that met it. It may hold recorded values, so it is never committed."""
