"""Recording one shard of a suite, and merging all of them into the record of a whole run."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from cadence.engine.state.phases import active_phase, base_of
from cadence.engine.verify.base_settings import with_base_settings
from cadence.engine.verify.examples import request_with_examples
from cadence.errors import CadenceError, UsageError
from cadence.evidence.change.diff import Change
from cadence.evidence.runs.requests import following_units
from cadence.evidence.settled.phases import SettledPhases
from cadence.evidence.settled.selection import SettledSelection
from cadence.evidence.settled.tree import UnchangedTree
from cadence.formats.external import pytest_config
from cadence.formats.results.journal import read_journal
from cadence.formats.results.shard import MAX_BYTES, Shard, dump_shard, parse_shard
from cadence.model.record import Record, Test, joined_lines
from cadence.workspace import files
from cadence.workspace.bytecode import drop_stale_bytecode
from cadence.workspace.files import read_text, write_text
from cadence.workspace.project import Project, existing_project, find_project, likely_project, shown
from cadence.workspace.repository import base
from cadence.workspace.repository.checkout import Mode, read_blob
from cadence.workspace.runner import SuiteRun, write_request

_NAME = re.compile(r"shard-\d+-of-\d+\.json")
_SAME_RUN = "Merge only the records of one run, in a checkout of the commit that they tested."
_PREFERRED = ("deselected", "skipped", "passed")
"""Where shards disagree on a test, the later wins, and any fault wins over them all."""


class _Uncommitted:
    """How a checkout differs from its commit, as far as that may sway a shard's tests."""

    def __init__(self, project: Project) -> None:
        change = Change(project, base.head(project.root))
        self._digests: dict[str, str | None] = {}
        self._untracked: set[str] = set()
        for path, old in change.base_files().items():
            new = read_blob(project.root / path, files.MAX_BYTES)
            digest = None if new is None else hashlib.sha256(new).hexdigest()
            if new is not None and new.mode is not Mode.PLAIN:
                digest = f"{new.mode.value} {digest}"
            self._digests[path] = digest
            if old is None and not path.endswith((".py", *pytest_config.NAMES)):
                self._untracked.add(path)

    def digest(self, record: Record) -> str:
        """Jobs leave reports about, so a new data file counts only if a test has read it."""
        read = {path for test in record.tests.values() for path in test.reads}
        unread = self._untracked - read - {opened.path for opened in record.reads}
        counted = sorted(item for item in self._digests.items() if item[0] not in unread)
        return hashlib.sha256(repr(counted).encode()).hexdigest() if counted else ""


class Recording:
    """Follows the tests of every settled phase, and those of the open DRAFT if there is one."""

    def __init__(
        self,
        folder: Path,
        places: Sequence[Path],
        number: int,
        count: int,
        base_ref: str | None = None,
    ) -> None:
        """`folder` takes the journal. `places` are where to look for the project, in order.

        With `base_ref`, it also follows what `verify branch` must know of the branch's changes.
        """
        # A branch can be judged in a project that has no `.cadence/`.
        otherwise = likely_project if base_ref else find_project
        project = next(filter(None, map(existing_project, places)), None) or otherwise(places[0])
        self._folder = folder
        self.path = project.local / "shards" / f"shard-{number}-of-{count}.json"
        # If this process is killed, an earlier run's record must not stand for this one.
        self.path.unlink(missing_ok=True)
        tree, ledger = UnchangedTree(project), SettledPhases(project)
        self._shard = Shard(number, count, tree.base, "", "", "", Record())
        self._uncommitted = _Uncommitted(project)
        drop_stale_bytecode(project.root)
        self._plan = request_with_examples(tree)
        # Settled work can be verified without the DRAFT. `verify coverage` says what it lacks.
        with suppress(CadenceError):
            phase = active_phase(project)
            change, draft = Change(project, base_of(project, phase, None)), phase.draft()
            self._plan = request_with_examples(change, phase, draft)
            self._shard = replace(self._shard, draft=draft.id, base=change.base)
        self._plan["selectors"] += sorted(
            SettledSelection(tree, ledger.all_required(ledger.entries)).selectors
        )
        if base_ref:
            self._follow_branch(project, base.of_branch(project.root, base_ref).commit)

    def _follow_branch(self, project: Project, fork: str) -> None:
        change = Change(with_base_settings(project, fork), fork)
        self._plan["edited"] = sorted({*self._plan["edited"], *change.files})
        self._plan["data"] = sorted({*self._plan["data"], *change.data})
        self._plan = {**following_units(change, self._plan), "suite": True}
        self._shard = replace(self._shard, branch=fork)

    def write_request(self, only: bool) -> Path:
        return write_request({**self._plan, "only": only}, self._folder)

    def finish(self) -> None:
        record = read_journal(self._folder)
        shard = replace(self._shard, record=record, uncommitted=self._uncommitted.digest(record))
        write_text(self.path, dump_shard(shard))


@dataclass(frozen=True)
class Merged:
    shards: tuple[Shard, ...]
    paths: tuple[Path, ...]

    @property
    def record(self) -> Record:
        records = [each.record for each in self.shards]
        tests = sorted((t for each in records for t in each.tests.values()), key=_preference)
        uncollected = {module.nodeid: module for each in records for module in each.uncollected}
        return Record(
            tests={test.nodeid: test for test in tests},
            uncollected=tuple(uncollected.values()),
            reads=tuple({read for each in records for read in each.reads}),
            loaded_elsewhere={
                path: at for each in records for path, at in each.loaded_elsewhere.items()
            },
            status=int(any(each.status == 1 for each in records)),
            missing_names=tuple(sorted({name for part in records for name in part.missing_names})),
            import_lines=joined_lines(each.import_lines for each in records),
        )

    def run_of_branch(self, fork: str) -> SuiteRun | None:
        """The suite's run for the branch that left this commit. None if no shard followed a branch."""
        if not any(each.branch for each in self.shards):
            return None
        for each in self.shards:
            if each.branch != fork:
                followed = f"the changes since {each.branch[:8]}" if each.branch else "no branch"
                raise CadenceError(
                    f"Shard {each.number} followed {followed}, and the base here is {fork[:8]}.",
                    "Give every job the same base, and the whole history (`fetch-depth: 0`).",
                )
        seconds = sum(each.record.seconds for each in self.shards)
        return SuiteRun(replace(self.record, seconds=seconds), seconds)

    def record_of(self, draft: str, commit: str) -> Record:
        for each in self.shards:
            if (each.draft, each.base) != (draft, commit):
                followed = f"{each.draft} against {each.base[:8]}" if each.draft else "no DRAFT"
                raise CadenceError(
                    f"Shard {each.number} followed {followed}, not {draft} against {commit[:8]}.",
                    "Give every job the whole history (`fetch-depth: 0`), and leave out `--base`.",
                )
        return self.record


def _preference(test: Test) -> int:
    return _PREFERRED.index(test.outcome) if test.outcome in _PREFERRED else len(_PREFERRED)


def merge_shards(project: Project, folder: Path) -> Merged:
    """Records may lie at any depth, as downloaded artifacts do."""
    if folder.is_file():
        raise UsageError(f"{folder} is a file.", "Name the folder that holds every shard's record.")
    paths = sorted(path for path in folder.resolve().rglob("*") if _NAME.fullmatch(path.name))
    if not paths:
        step = "Run `pytest --cadence-shard=K/N`, and gather each job's .cadence/local/shards/."
        raise CadenceError(f"{folder} holds no shard's record.", step)
    shards = [parse_shard(read_text(path, MAX_BYTES), shown(path)) for path in paths]
    commit, uncommitted = base.head(project.root), _Uncommitted(project)
    for path, shard in zip(paths, shards, strict=True):
        _check_origin(shown(path), shard, commit, uncommitted.digest(shard.record))
    _check_whole(shards)
    return Merged(tuple(shards), tuple(paths))


def _check_origin(path: str, shard: Shard, commit: str, uncommitted: str) -> None:
    if shard.commit != commit:
        where = f"at {shard.commit[:12]}, and this checkout is at {commit[:12]}"
        raise CadenceError(f"{path} was recorded {where}.", _SAME_RUN)
    if shard.uncommitted != uncommitted:
        raise CadenceError(
            f"{path} was recorded with other uncommitted changes than this checkout has.",
            "Commit them, have git ignore the files that are generated, or run the shards again.",
        )
    if shard.record.ended_early:
        raise CadenceError(f"{path} is of a run that ended early.", "Fix what stopped that shard.")


def _check_whole(shards: Sequence[Shard]) -> None:
    counts = sorted({each.count for each in shards})
    if len(counts) > 1:
        raise CadenceError(f"The records are of {counts[0]} and {counts[1]} shards.", _SAME_RUN)
    seen = Counter(each.number for each in shards)
    if twice := [number for number in seen if seen[number] > 1]:
        raise CadenceError(f"Shard {twice[0]}/{counts[0]} has several records.", _SAME_RUN)
    absent = (f"{n}/{counts[0]}" for n in range(1, counts[0] + 1) if n not in seen)
    if missing := list(islice(absent, 10)):
        more = ", …" * (counts[0] - len(seen) > len(missing))
        step = "Run each shard, and upload its record even when its tests fail."
        raise CadenceError(f"There is no record of shard {', '.join(missing)}{more}.", step)
