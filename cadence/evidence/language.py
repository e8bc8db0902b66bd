"""What the proof asks of a programming language. Private, while Python is the only one."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from cadence.model.proof import Survivor
from cadence.model.record import Test

StatementT = TypeVar("StatementT", contravariant=True)
"""A language's own type for one statement of a source file."""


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
class MutantKind:
    """One way to break code. Each language defines its own, beside the code that makes them."""

    name: str
    """It is a part of each mutant's id."""
    priority: int
    """Lower ones are tried first, as the likeliest to be noticed."""
    hint: str = ""
    """What to tell the user about a survivor."""
    optional: bool = False
    """A test may kill it, and is not expected to. It is never reported as a survivor."""
    is_decoy: bool = False
    """It swaps a result for a wrong one of the same shape."""
    keeps_shape: bool = False
    """What it changes keeps its type and its truthiness."""
    swaps_value: bool = False
    """It gives another value at run time, which may make no difference for any input."""
    always_matters: bool = False
    """A test of this code should notice it, whatever the test's input."""
    is_decision: bool = False
    """It takes another branch, or computes in another way, so anything may come of it."""
    skips_call: bool = False
    """It leaves a call out, so only a check of that call's effect can kill it."""


class Mutant(Protocol):
    """One small fault in one statement."""

    @property
    def id(self) -> str:
        """The same for the same mutation of the same code, on any line and in any process."""

    @property
    def kind(self) -> MutantKind: ...
    @property
    def unit(self) -> Unit: ...
    @property
    def line(self) -> int: ...

    @property
    def tells_if_reached(self) -> bool:
        """Whether its code notes that it ran."""

    def as_plain_code(self) -> "Mutant | None":
        """The same fault with no call of ours in it, for code that is compiled. None if it has one."""

    def mutated_file(self) -> bytes:
        """The contents of the unit's file, with the fault in it."""

    def as_survivor(self) -> Survivor:
        """The fault as a report shows it."""


class Language(Protocol[StatementT]):
    """Reads the source files of one change."""

    def mutants(self, statement: StatementT) -> Sequence[Mutant]:
        """The ways to break one of today's statements, in a fixed order."""

    def test_digest(self, test: Test) -> str:
        """A digest of the test's body, the same after a rename or a move. Empty if it has none."""
