"""The verdict on one changed unit, from what the search for a test that notices it found."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cadence.evidence.checks.wording import shown
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.units import UnitKind
from cadence.model.proof import Check, Survivor, UnitProof, UnitVerdict
from cadence_pytest_plugin.protocol.nodeid import function_of

_MOST_TESTS_NAMED = 5
_MOST_SURVIVORS = 3
_BY_HAND = "Check it some other way."


class Fault(enum.Enum):
    """A way to break a unit. The values end the sentence "a test notices…"."""

    IN_THE_CHANGE = "a mutant of its changed lines"
    PUT_BACK = "when it is put back"
    IN_OLD_LINES = "a mutant of its unchanged lines"


@dataclass(frozen=True)
class Catch:
    """A test or a command that noticed a fault, and did so again when that was repeated."""

    by: str
    fault: Fault
    is_new: bool
    """The work added or changed that test."""


@dataclass
class UnitEvidence:
    """All that the runs have shown of one unit so far."""

    changed: ChangedUnit
    is_part_of_its_readers: bool = False
    """It is a new constant that a function reads, and asks no more than a literal there would."""
    running: dict[str, None] = field(default_factory=dict)
    """The passing tests that run it or rely on it, in order."""
    catch: Catch | None = None
    tried: set[str] = field(default_factory=set)
    untried: set[str] = field(default_factory=set)
    """The ids of its variants, as is the next."""
    missed: set[str] = field(default_factory=set)
    survivors: dict[str, Survivor] = field(default_factory=dict)
    unrun_inside: Sequence[str] = ()
    """The names of its new inner functions that no test runs."""
    tests_tried: set[str] = field(default_factory=set)
    doubt: Check | None = None
    """Why it could not be measured."""
    is_doubt_new: bool = False
    """The work itself brought that about, as it does by adding a test that is skipped."""


def verdict_on(evidence: UnitEvidence, keep: bool) -> UnitProof:
    """Under `keep`, what could not be measured refuses too, since nothing shows that it was kept."""
    changed, catch = evidence.changed, evidence.catch

    def proof(
        verdict: UnitVerdict, reason: str, step: str = "", refuses: bool = False
    ) -> UnitProof:
        tests = _functions([catch.by] if catch else evidence.running)
        survivors = list(evidence.survivors.values()) if verdict == "unchecked" else []
        unit, first = changed.unit, tuple(survivors[:_MOST_SURVIVORS])
        return UnitProof(
            unit.path, unit.name, changed.line, verdict, reason, tests, step, refuses, first
        )

    if changed.exempt:
        return proof("exempt", changed.exempt)
    if changed.unknown:
        return proof("unknown", changed.unknown, _BY_HAND, keep)
    if catch and evidence.unrun_inside and not evidence.doubt:
        names = ", ".join(f"`{name}`" for name in evidence.unrun_inside)
        step = "Add a test that runs each and asserts on the result, or take it out."
        return proof("not-run", f"it defines {names}, which no test runs", step, refuses=True)
    if catch:
        is_proven = catch.is_new and catch.fault is not Fault.IN_OLD_LINES
        reason = f"{shown(function_of(catch.by))} notices {catch.fault.value}"
        return proof("proven" if is_proven else "guarded", reason)
    if evidence.is_part_of_its_readers:
        return proof(
            "exempt", "it is a new constant, and is judged with the functions that read it"
        )
    if evidence.running and evidence.missed:
        step = "Assert on what it returns or does, with the value that you expect written out."
        return proof("unchecked", _nothing_noticed(evidence), step, refuses=True)
    if doubt := evidence.doubt:
        return proof("unknown", doubt.reason, doubt.next_step, keep or evidence.is_doubt_new)
    if not evidence.running:
        verb = "runs" if changed.unit.kind is UnitKind.FUNCTION else "depends on"
        step = f"Add a test that {verb} it and asserts on the result, or undo the change."
        return proof("not-run", f"no test {verb} it", step, refuses=True)
    if evidence.tried:
        step = "Assert on a value that it produces."
        return proof("unknown", "tests run it, and no mutant of it took effect", step, keep)
    return proof("unknown", "tests run it, and Cadence knows no way to break it", _BY_HAND, keep)


def _nothing_noticed(evidence: UnitEvidence) -> str:
    """Such as "2 tests run it, and no mutant of it is caught (8 tried; the budget left 3 untried)"."""
    count, untried = len(evidence.running), len(evidence.untried - evidence.tried)
    who = "1 test runs it" if count == 1 else f"{count} tests run it"
    effort = f"{len(evidence.tried)} tried"
    if (tests := len(evidence.tests_tried & evidence.running.keys())) < count:
        effort += f", on {tests} of those tests"
    if untried:
        effort += f"; the budget left {untried} untried"
    return f"{who}, and no mutant of it is caught ({effort})"


def _functions(nodeids: Iterable[str]) -> tuple[str, ...]:
    """A parameter set's id may hold a secret, and this may be committed."""
    return tuple(dict.fromkeys(map(function_of, nodeids)))[:_MOST_TESTS_NAMED]
