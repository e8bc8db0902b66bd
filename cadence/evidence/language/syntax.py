"""A source file as statements, in any language. Comments and formatting count for nothing."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Self, TypeVar

from cadence.evidence.language.units import Unit, UnitKind


@dataclass(frozen=True, eq=False)
class Statement(ABC):
    """A simple statement, or the header of a compound one.

    `if x: return 1` is two statements. They compare by identity, so use `meaning` to compare two
    versions of a file.
    """

    path: str
    first: int
    last: int
    """Its first and last line. A header starts at its decorators, and ends before its body."""
    parent: Self | None
    """The compound statement that holds it."""
    block: str
    """Which of the parent's blocks it is in, such as `body`."""
    scope: tuple[str, ...]
    """The classes and functions around it."""
    function: Self | None
    """The innermost function around it. Without one, it runs on import."""

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def dotted(self) -> str:
        """Its name with those around it, such as `Cart.total`."""
        return ".".join((*self.scope, self.name))

    def ancestors(self) -> Iterator[Self]:
        """The compound statements around it, innermost first."""
        ancestor = self.parent
        while ancestor:
            yield ancestor
            ancestor = ancestor.parent

    # What each language tells of it

    @property
    @abstractmethod
    def end(self) -> int:
        """Its last line, with all the statements inside it."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The name of the class or function that it defines. Empty for any other statement."""

    @property
    @abstractmethod
    def label(self) -> str:
        """The name of the unit that it starts or joins, if it stands at the top of its file."""

    @property
    @abstractmethod
    def meaning(self) -> str:
        """A text that is equal for two statements if they differ only in layout and comments.

        It holds the blocks around the statement, so moving a line into an `if` is a change.
        """

    @property
    @abstractmethod
    def digest(self) -> str:
        """For a function, a digest of its body that outlasts a rename or a move. Else empty."""

    @property
    @abstractmethod
    def bound_names(self) -> set[str]:
        """The names that it gives a value to, or whose value it may alter.

        `TABLE = {}`, `TABLE["a"] = 1` and `TABLE.update(a=1)` all bind `TABLE`.
        """

    @property
    @abstractmethod
    def names_mentioned(self) -> set[str]:
        """Its names, attributes and strings, since `item.size` and `data["size"]` read one field."""

    @property
    @abstractmethod
    def is_function(self) -> bool: ...

    @property
    @abstractmethod
    def is_import(self) -> bool: ...

    @property
    @abstractmethod
    def is_raise(self) -> bool: ...

    @property
    @abstractmethod
    def drops_its_result(self) -> bool:
        """Whether it is an expression alone, such as `cart.clear()`."""

    @property
    @abstractmethod
    def can_be_reached(self) -> bool:
        """Whether a test could run it, or depend on the value that it makes."""

    @property
    def is_decorated_function(self) -> bool:
        """Whether a decorator may put something else in its place, whose lines cannot be seen."""
        return False

    @property
    def declares_a_member(self) -> bool:
        """Whether it is a field whose code a library makes, such as `size: int = 0`."""
        return False


StatementT = TypeVar("StatementT", bound=Statement, covariant=True)


class SourceOf(ABC, Generic[StatementT]):
    """One version of a file. If it cannot be parsed, it has an `error`."""

    path: str
    data: bytes
    text: str
    error: str = ""

    @property
    @abstractmethod
    def statements(self) -> list[StatementT]:
        """Each one, followed by those inside it."""

    @cached_property
    def text_lines(self) -> list[str]:
        return self.text.split("\n")

    def segment(self, first: int, last: int) -> str:
        """The text from one line to another, both included and counted from 1."""
        return "\n".join(self.text_lines[first - 1 : last])

    def whole(self, definition: Statement | None) -> list[str]:
        """The lines of a definition, with its decorators and its body."""
        if definition is None:
            return []
        return self.text_lines[definition.first - 1 : definition.end]

    @cached_property
    def by_line(self) -> dict[int, list[StatementT]]:
        """The statements on each line. There are two on the line `if x: return`."""
        index: dict[int, list[StatementT]] = {}
        for statement in self.statements:
            for line in statement.lines:
                index.setdefault(line, []).append(statement)
        return index

    def at(self, lines: frozenset[int]) -> list[StatementT]:
        """The statements on these lines, in order, and each of them once."""
        found: list[StatementT] = []
        for line in sorted(lines):
            found += self.by_line.get(line, ())
        return list(dict.fromkeys(found))

    @cached_property
    def definitions(self) -> dict[str, StatementT]:
        """Classes and functions by dotted name. Of two with one name, the later wins."""
        return {statement.dotted: statement for statement in self.statements if statement.name}

    @cached_property
    def _by_scope(self) -> dict[tuple[str, ...], list[StatementT]]:
        index: dict[tuple[str, ...], list[StatementT]] = {}
        for statement in self.statements:
            index.setdefault(statement.scope, []).append(statement)
        return index

    def in_scope(self, scope: tuple[str, ...]) -> list[StatementT]:
        """The statements that stand directly in the class or function of this dotted name."""
        return self._by_scope.get(scope, [])

    def body(self, definition: Statement | None) -> list[StatementT]:
        """The statements of a class or a function, or for None, those of the module.

        Those in its `if`s and loops are included. Of a nested definition, only the header is.
        """
        return self._by_scope.get((*definition.scope, definition.name) if definition else (), [])

    @cached_property
    def bindings(self) -> dict[str, list[StatementT]]:
        """The module's own statements, by each name that they bind or alter."""
        index: dict[str, list[StatementT]] = {}
        for statement in self.body(None):
            for name in statement.bound_names:
                index.setdefault(name, []).append(statement)
        return index


Source = SourceOf[Statement]
"""A file in any language."""


def unit_of(statement: Statement) -> Unit:
    """The outermost function around the statement, or else the module-level name that it makes.

    A function's header belongs to that function, and a field to its class.
    """
    outermost = statement
    while outermost.function:
        outermost = outermost.function
    if outermost.is_function:
        return Unit(UnitKind.FUNCTION, statement.path, outermost.dotted)
    if statement.scope or statement.name:
        return Unit(UnitKind.NAME, statement.path, statement.dotted.partition(".")[0])
    while outermost.parent:
        outermost = outermost.parent
    return Unit(UnitKind.NAME, statement.path, outermost.label)


def body_digest(function: Statement | None) -> str:
    """The digest of a test that may not have been found."""
    return function.digest if function else ""
