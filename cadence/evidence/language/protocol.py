"""What the proof asks of each language. It is private."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from cadence.evidence.language.edits import Edits
from cadence.evidence.language.mutants import Mutant
from cadence.evidence.language.syntax import Statement
from cadence.model.record import Test
from cadence.model.stated import Role, Sighting

StatementT = TypeVar("StatementT")
SourceT = TypeVar("SourceT")


class FileVersions(Protocol):
    """A file that differs from the base. A side where it does not exist is None."""

    @property
    def path(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def old(self) -> bytes | None: ...
    @property
    def new(self) -> bytes | None: ...
    @property
    def is_python(self) -> bool: ...


@dataclass(frozen=True)
class DefinedTest:
    """A function that looks like a test, or claims to be one."""

    nodeid: str
    statement: Statement
    claims: tuple[str, ...]
    """The ids of the criteria that it claims."""
    shadowed: bool = False
    """A later definition has the same name, so its runner never sees this one."""


class Reliance(Protocol):
    """What tests depend on without running it. It is a guess from the source."""

    def relied_on(self, test: Test) -> Collection[Statement]:
        """The statements that ran on import, and that the test's lines depend on.

        They are in the product or the tests, changed or not, and some may be the base's.
        """

    def computes_on_import(self, test: Test) -> bool:
        """Whether it may use what the product computed before a fork for the test was made."""

    def marks_read_the_change(self, test: Test) -> bool:
        """Whether what switches it off, such as the condition of a skip, depends on the change."""


class RenamedTests(Protocol):
    """Tells a test that only follows the product's new names from one that expects something new."""

    def survives(self, old: Test) -> bool:
        """Whether today's tests hold this one and all its support, but for imports and names."""

    def existed(self, new: Test) -> bool:
        """Whether the base's tests hold this one and all its support, but for imports and names."""

    def only_follows(self, test: Test) -> bool:
        """Whether the base had this test, and its edits only follow renames, moves or signatures."""


class LanguageOf(Hashable, Protocol[StatementT, SourceT]):
    """Reads the files of one change that are written in one language."""

    # Files

    @property
    def now(self) -> Callable[[str], SourceT]: ...
    @property
    def before(self) -> Callable[[str], SourceT]: ...
    @property
    def edits(self) -> Callable[[str], Edits]: ...

    def parsed(self, path: str, data: bytes | None) -> SourceT:
        """Any other version of a file."""

    # The product

    def mutants(self, statement: StatementT) -> Sequence[Mutant]:
        """The ways to break one of today's statements, in a fixed order."""

    def reverted(self, old: SourceT, new: SourceT, unit: str | None = None) -> bytes | None:
        """The file with this unit put back, or all of them, under today's names. None if it fails."""

    def written_in(self, statement: StatementT, role: Role) -> Sighting:
        """The texts, numbers and names that the statement spells out."""

    def reliance(self, changed: Collection[StatementT], gone: Collection[StatementT]) -> Reliance:
        """`gone` are the base's statements that ran on import, and are removed or altered."""

    # The tests

    @property
    def renames(self) -> RenamedTests: ...

    def defined_tests(self, source: SourceT) -> Iterable[DefinedTest]:
        """The tests in a file, as far as reading can tell."""

    def is_edited(self, test: Test) -> bool:
        """Whether the test, its parameter sets or its marks were added or changed since the base."""

    def has_new_body(self, test: Test) -> bool:
        """Whether more changed than its marks and the list of its parameter sets."""

    def uses_changed_helper(self, test: Test) -> bool:
        """Whether it depends on other test code that changed, which may hold its assertions."""

    def has_shrunk(self, old: Test, current: Test) -> bool:
        """Whether the test, or a helper of its, lost or altered a statement."""

    def only_adds(self, path: str) -> bool:
        """Whether the edits to this file of test code leave every old test as it was."""

    def assertions_run(self, test: Test) -> tuple[Sequence[StatementT], str]:
        """The checks that the test ran and that could have failed it, and if there are none, why."""

    def plainly_asserts(self, test: Test) -> bool:
        """Whether its own text holds a check that could fail."""

    def why_always_skipped(self, test: Test) -> str:
        """Why a skipped test would run on no machine. Empty if it may run on some."""


Language = LanguageOf[Any, Any]
"""Any of them. `Change.language` gives the one that a file's statements belong to."""
