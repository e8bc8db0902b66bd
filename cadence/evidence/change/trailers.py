"""The commit trailer `Cadence: keep`, and the changed units that it speaks for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cadence.evidence.change.diff import Change
from cadence.evidence.language.changed_unit import ChangedUnit
from cadence.evidence.language.edits import edits_between
from cadence.evidence.language.syntax import Source, unit_of
from cadence.evidence.language.units import Unit, UnitKind
from cadence.workspace.repository import git

# On any line, since a squash leaves the trailers of its commits in the middle of the message.
_KEEP = re.compile(r"^\s*cadence:\s*keep\s*$", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Trailers:
    """What the branch's commits declare. Uncommitted work counts as a commit with no trailer."""

    on_all: bool = False
    """Every commit has the trailer, which then means `--keep`."""
    kept: frozenset[Unit] = frozenset()
    """Otherwise, the units that only commits with the trailer changed."""


def read_trailers(change: Change) -> Trailers:
    """A merge, such as the one that a pull request is tested as, needs no trailer."""
    flags = ("-z", "--no-merges", "--no-show-signature", "--format=%H%n%B")
    entries = git.names(change.root, "log", *flags, f"{change.base}..HEAD", "--")
    plain = [entry.partition("\n")[0] for entry in entries if not _KEEP.search(entry)]
    if len(plain) == len(entries):
        return Trailers()
    uncommitted = Change(change.project, git.commit_of(change.root, "HEAD") or change.base)
    if not plain and not uncommitted.product and not uncommitted.tests:
        return Trailers(on_all=True)

    touched = {changed.unit for changed in uncommitted.units}
    for commit in plain:
        touched.update(_touched_by(commit, change))
    # What a plain commit wrote may since have been moved or renamed, and could be any unit now.
    if not all(_can_be_traced(unit, change) for unit in touched):
        return Trailers()
    kept = (changed.unit for changed in change.units if touched.isdisjoint(_places_of(changed)))
    return Trailers(kept=frozenset(kept))


def _touched_by(commit: str, change: Change) -> Iterator[Unit]:
    flags = ("-z", "-r", "--name-only", "--no-commit-id", "--no-renames", "--relative")
    paths = list(filter(change.is_product, git.names(change.root, "diff-tree", *flags, commit)))
    old, new = (git.contents_at(change.root, side, paths) for side in (f"{commit}^", commit))
    for path in paths:
        if not change.is_code(path):
            yield Unit(UnitKind.DATA_FILE, path)
            continue
        was, now = (change.language(path).parsed(path, side.get(path)) for side in (old, new))
        edits = edits_between(was, now)
        yield from map(unit_of, (*edits.changed, *edits.removed))


def _can_be_traced(unit: Unit, change: Change) -> bool:
    """Whether the base or today's code has a unit in that place."""
    if unit.kind is UnitKind.DATA_FILE:
        return unit.path in change.files or (change.root / unit.path).exists()
    return _holds(change.code(unit.path), unit) or _holds(change.old_code(unit.path), unit)


def _holds(source: Source, unit: Unit) -> bool:
    return unit in map(unit_of, source.statements)


def _places_of(changed: ChangedUnit) -> list[Unit]:
    """Where it stands today, and where it stood on the base."""
    return [changed.unit, *map(unit_of, changed.before[:1])]
