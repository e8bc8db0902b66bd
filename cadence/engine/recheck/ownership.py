"""Divides a branch's changed units among its new phases, so that each is measured once."""

from collections.abc import Sequence
from dataclasses import replace

from cadence.evidence.change.diff import Change
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.settled.phases import SettledPhase
from cadence.evidence.verdict.full import UnitScope
from cadence.model.proof import UnitProof
from cadence.model.record import Test
from cadence.workspace.repository import git

UnitName = tuple[str, str]
"""A unit's path, and its name in that file."""


class Ownership:
    """A phase owns the changed units of the files that it was settled with.

    A unit that was added or edited after the settle is the phase's only if the phase's tests run
    it. What no phase owns is judged as work without a DRAFT is. So a SUMMARY can only choose who
    judges a unit, and never that nobody does.
    """

    def __init__(self, is_followed: bool = False) -> None:
        """`is_followed` says that the suite's record has the lines of every test."""
        self._is_followed = is_followed
        self.judged: set[UnitName] = set()

    def scope_for(
        self, entry: SettledPhase, change: Change, tests: Sequence[Test], scope: UnitScope
    ) -> UnitScope:
        """The scope, less the units that are not this phase's. `tests` are its criteria's."""
        later = _edited_after_settle(entry, change)
        others = set(self.judged)
        for changed in change.units:
            name = _name_of(changed)
            is_later_work = name in later and not _is_run(changed, tests)
            if is_later_work or changed.unit.path not in entry.claims.files:
                others.add(name)
        return replace(scope, judged_elsewhere=others, is_followed=self._is_followed)

    def note(self, units: Sequence[UnitProof]) -> None:
        """These have their verdicts."""
        self.judged.update((unit.path, unit.name) for unit in units)


def _name_of(changed: ChangedUnit) -> UnitName:
    return changed.unit.path, changed.unit.name


def _is_run(changed: ChangedUnit, tests: Sequence[Test]) -> bool:
    lines = {statement.first for statement in changed.statements}
    return any(not lines.isdisjoint(test.lines.get(changed.unit.path, ())) for test in tests)


def _edited_after_settle(entry: SettledPhase, change: Change) -> set[UnitName]:
    """The units that differ from the commit that brought the SUMMARY, if one has.

    The work may have been committed after its SUMMARY, so only files with a new digest count.
    """
    settled = entry.phase.settled()
    then = settled.files if settled else {}
    edited = {path for path, now in change.digests().items() if then.get(path, now) != now}
    if not any(file.path in edited for file in change.product):
        return set()
    log = ("--literal-pathspecs", "log", "-1", "--format=%H", "--diff-filter=A")
    commit = git.ask(change.root, *log, "--", entry.path)
    if not commit:
        return set()
    later = (changed for changed in Change(change.project, commit).units if not changed.exempt)
    return {_name_of(changed) for changed in later if changed.unit.path in edited}
