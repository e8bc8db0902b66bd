"""The parts of a product that a change can touch."""

import enum
from dataclasses import dataclass


class UnitKind(enum.Enum):
    """What a unit is."""

    FUNCTION = "function"
    """A function or a method, with any that are nested in it."""
    NAME = "name"
    """A module-level name, such as a constant, or a class without its methods."""
    DATA_FILE = "data-file"
    """A product file that is not source code, such as a template."""


@dataclass(frozen=True)
class Unit:
    """One part of the product that a change can touch. It holds no line number, so it lasts."""

    kind: UnitKind
    path: str
    name: str = ""
    """Such as `Cart.total`. A data file has none."""


@dataclass(frozen=True)
class Removal:
    """A unit of the base that is gone, and was neither moved nor renamed."""

    unit: Unit
    why_alive: str = ""
    """Why it may have been in use. Empty for dead code."""
    was_offered: bool = False
    """It was plainly exported or registered, so that not even a refactor may remove it."""
