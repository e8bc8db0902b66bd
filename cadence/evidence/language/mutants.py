"""The kinds of mutant, and what every language's mutants have in common."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from cadence.evidence.language.edits import Edits
from cadence.evidence.language.syntax import Source, Statement, unit_of
from cadence.evidence.language.units import Unit
from cadence.model.proof import MOST_COLUMNS, Survivor, clipped

_MOST_LINES_SHOWN = 8
_MOST_LETTERS_SHOWN = 100


@dataclass(frozen=True)
class MutantKind:
    """One way to break code."""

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


RESULT = MutantKind(
    "result",
    0,
    "Assert on the exact value that comes from here.",
    keeps_shape=True,
    swaps_value=True,
    always_matters=True,
)
RAISE = MutantKind("raise", 1, "Assert that this input raises.", always_matters=True)
DECISION = MutantKind(
    "decision", 2, "Assert on a case whose result depends on this condition.", is_decision=True
)
VALUE = MutantKind(
    "value", 3, "Assert on a result that depends on this value.", keeps_shape=True, swaps_value=True
)
EFFECT = MutantKind("effect", 4, "Assert on what this statement does.", always_matters=True)
OPERATOR = MutantKind(
    "operator", 5, "Add a case for which these two give different results.", is_decision=True
)
CONSTANT = MutantKind(
    "constant", 6, "Assert on a result that depends on this constant.", keeps_shape=True
)
ARGUMENT = MutantKind(
    "argument",
    7,
    "Assert on a result that depends on this argument.",
    keeps_shape=True,
    swaps_value=True,
)
DIAGNOSTIC = MutantKind("diagnostic", 8, optional=True)
"""A log line or an `assert` of the product is dropped. Few tests are meant to notice that."""
DECOY = MutantKind("decoy", 8, optional=True, is_decoy=True, keeps_shape=True)
SKIPPED_CALL = MutantKind("skipped-call", 9, optional=True, skips_call=True)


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
    def last_line(self) -> int: ...

    @property
    def tells_if_reached(self) -> bool:
        """Whether its code notes that it ran."""

    def as_plain_code(self) -> "Mutant | None":
        """The same fault with no call of ours in it, for code that is compiled. None if it has one."""

    def mutated_file(self) -> bytes:
        """The contents of the unit's file, with the fault in it."""

    def as_survivor(self) -> Survivor:
        """The fault as a report shows it."""


def mutant_id(
    source: Source, statement: Statement, kind: MutantKind, ordinal: int, shown: str
) -> str:
    """Such as `operator:3f9c…`. It outlasts moves, comments and edits to other statements.

    `ordinal` counts the statement's earlier mutants of that kind, and `shown` is the new code.
    """
    earlier_copies = 0  # As a second `n += 1` has.
    for other in source.in_scope(statement.scope):
        if other is statement:
            break
        earlier_copies += other.meaning == statement.meaning
    place = (statement.path, unit_of(statement).name, statement.scope, earlier_copies)
    digest = hashlib.sha256(ascii((place, (statement.meaning, ordinal, shown))).encode())
    return f"{kind.name}:{digest.hexdigest()[:16]}"


def on_new_lines(
    mutants: Iterable[Mutant], statement: Statement, now: Source, before: Source, edits: Edits
) -> list[Mutant]:
    """The statement's mutants, but for those on its lines that the work left as they were.

    One new entry changes the whole of a long table, yet the work's tests need not notice a
    fault in the table's old entries.
    """
    old_lines: set[str] = set()
    if statement.first != statement.last and statement in edits.changed:
        for removed in edits.removed:
            if removed.scope == statement.scope:
                old_lines.update(before.text_lines[number - 1].strip() for number in removed.lines)
    found = []
    for mutant in mutants:
        lines = now.text_lines[mutant.line - 1 : mutant.last_line]
        is_old = mutant.line > statement.first and old_lines.issuperset(map(str.strip, lines))
        if not is_old:
            found.append(mutant)
    return found


def survivor_showing(mutant: Mutant, source: Source, after: str) -> Survivor:
    """The mutant's lines before and `after` the mutation, cut to a size that can be read."""
    before = source.segment(mutant.line, mutant.last_line)
    if before.count("\n") > _MOST_LINES_SHOWN:
        before = source.segment(mutant.line, mutant.line + 1) + " …"
        if len(after) > _MOST_LETTERS_SHOWN:
            after = f"{after[:_MOST_LETTERS_SHOWN]} …"
    elif max(map(len, f"{before}\n{after}".split("\n"))) > MOST_COLUMNS:
        before, after = _near_the_difference(before, after)
    return Survivor(source.path, mutant.line, clipped(before), clipped(after), mutant.kind.hint)


def _near_the_difference(before: str, after: str) -> tuple[str, str]:
    """Both texts, from just before they differ. Cut only at their ends, they would look the same."""
    pairs = enumerate(zip(before, after, strict=False))
    start = next((at for at, (old, new) in pairs if old != new), 0) - MOST_COLUMNS // 4
    return (f"… {before[start:]}", f"… {after[start:]}") if start > 0 else (before, after)
