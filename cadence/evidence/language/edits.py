"""The statements that differ between two versions of a file."""

from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Generic, TypeVar

from cadence.evidence.language.syntax import Source, SourceOf, Statement, StatementT

_MOST_COMPARED_EXACTLY = 1000
"""In a longer list of statements, difflib may ignore those that repeat, or it would be too slow."""
S = TypeVar("S", bound=Statement)


@dataclass
class EditsOf(Generic[StatementT]):
    """How two versions of a file differ. False if they differ only in layout, or not at all."""

    changed: list[StatementT] = field(default_factory=list)
    """New or altered statements of the new version."""
    beside_deletions: list[StatementT] = field(default_factory=list)
    """In a function of the new version, the neighbours of deleted statements.

    A deleted line cannot run, so a test reaches the deletion by running one of these.
    """
    removed: list[StatementT] = field(default_factory=list)
    """Statements of the old version that are gone or altered."""

    def __bool__(self) -> bool:
        return bool(self.changed or self.removed)


Edits = EditsOf[Statement]


def edits_between(old: SourceOf[S], new: SourceOf[S]) -> EditsOf[S]:
    """What changed, compared definition by definition, so that moving one changes nothing."""
    edits = EditsOf[S]()
    before, after = _by_definition(old), _by_definition(new)
    for name in dict.fromkeys([*after, *before]):
        was, now = before.get(name, []), after.get(name, [])
        if _texts(old, was) != _texts(new, now):  # Texts are far cheaper to compare than meanings.
            _add_differences(was, now, edits)
    return edits


def _by_definition(source: SourceOf[S]) -> dict[tuple[str, ...], list[S]]:
    """The header and own statements of each function or class, and under `()` the module's."""
    groups: dict[tuple[str, ...], list[S]] = {}
    for statement in source.statements:
        own = (statement.name,) if statement.name else ()
        groups.setdefault(statement.scope + own, []).append(statement)
    return groups


def _texts(source: Source, statements: list[S]) -> list[tuple[str, str]]:
    texts = []
    for statement in statements:
        texts.append((statement.block, source.segment(statement.first, statement.last)))
    return texts


def _add_differences(was: list[S], now: list[S], edits: EditsOf[S]) -> None:
    old = [statement.meaning for statement in was]
    new = [statement.meaning for statement in now]
    matcher = SequenceMatcher(None, old, new, autojunk=len(new) > _MOST_COMPARED_EXACTLY)
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag != "equal":
            edits.changed += now[start:end]
            edits.removed += was[old_start:old_end]
        if tag == "delete":
            for neighbour in now[max(start - 1, 0) : end + 1]:
                if neighbour.function:
                    edits.beside_deletions.append(neighbour)
