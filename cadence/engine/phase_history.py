"""What a branch did to the settled phases, and the commit that each new one was built on."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from cadence.errors import FormatError
from cadence.evidence.change import Change
from cadence.evidence.inventory import body_digest
from cadence.evidence.ledger import RESTORE, SUMMARY, Entry, Ledger
from cadence.formats.contract import parse_contract
from cadence.formats.summary_claims import parse_claims
from cadence.formats.typescript import was_refused
from cadence.model.proof import Problem
from cadence.model.recheck import Claims, PhaseResult
from cadence.model.record import file_of, names_of
from cadence.workspace import base, git
from cadence.workspace.project import HOME, Project


@dataclass(frozen=True)
class Bases:
    commits: tuple[str, ...]
    """Likeliest first. Each is a state that the phase may honestly have started from."""
    is_exact: bool


class History:
    def __init__(self, project: Project, ledger: Ledger, ref: str) -> None:
        self._project, self._root, self._ledger = project, project.root, ledger
        self.fork = base.named(project.root, ref)
        self.change = Change(project, self.fork)
        touched = git.touched_since(self._root, self.fork)
        self._paths = {path for path in touched if path.startswith(f"{HOME}/phases/")}
        self._old = dict(self._old_summaries())
        self.new = [each for each in ledger.entries if self._is_new(each)]

    def _old_text(self, path: str) -> str | None:
        data = git.contents_at(self._root, self.fork, [path]).get(path)
        return None if data is None else data.decode("utf-8-sig", "replace")

    def _old_summaries(self) -> Iterator[tuple[str, Claims]]:
        """One that was damaged or edited there may be mended, and then counts as new."""
        for path in sorted(self._paths):
            if path.endswith(f"-{SUMMARY}") and (text := self._old_text(path)) is not None:
                with suppress(FormatError):
                    claims = parse_claims(text, path)
                    if claims.is_intact and not was_refused(text.encode()):
                        yield path, claims

    def _is_new(self, entry: Entry) -> bool:
        """A folder that was only renamed holds nothing new."""
        is_known = any(each.digest == entry.claims.digest for each in self._old.values())
        return entry.path in self._paths and not is_known

    def touches(self, entry: Entry) -> bool:
        """Whether the branch changed its SUMMARY, its DRAFT, or the text of one of its tests."""
        draft = entry.phase.draft_path.relative_to(self._root).as_posix()
        if entry in self.new or (draft in self._paths and self._differs(draft)):
            return True
        functions = (test.function for each in entry.claims.criteria for test in each.tests)
        return any(map(self.edits, functions))

    def _differs(self, path: str) -> bool:
        file = self._root / path
        now = file.read_text("utf-8-sig", "replace").split() if file.is_file() else None
        return now != (self._old_text(path) or "").split()

    def edits(self, function: str) -> bool:
        path, name = file_of(function), ".".join(names_of(function))
        if path not in self.change.files:
            return False
        old, new = (s(path).definitions.get(name) for s in (self.change.before, self.change.now))
        # One that was renamed earlier, or is inherited, may be any test of the file.
        return old is None or body_digest(old) != body_digest(new)

    def objections(self, entry: Entry) -> Iterator[Problem]:
        if entry not in self.new or entry.problems:
            return
        old = self._old.get(entry.path)
        if old and (old.is_ours or all(each.passed for each in old.criteria)):
            yield Problem(f"{entry.path} was settled at {self.fork[:8]}, and has changed.", RESTORE)
        elif not entry.claims.is_ours and not self._is_moving_in():
            yield Problem(
                f"{entry.path} is new, and has the TypeScript tool's format: "
                "it names no test, so nothing in it can be checked.",
                "Delete it, approve the DRAFT, and run `cadence settle`.",
            )

    def _is_moving_in(self) -> bool:
        """Until a project has our settings, its team may still settle with the other tool."""
        ours, theirs = (f"{HOME}/config.{ending}" for ending in ("toml", "json"))
        has_theirs = (self._root / theirs).exists() or self._old_text(theirs) is not None
        return has_theirs and self._old_text(ours) is None

    def removed(self) -> Iterator[PhaseResult]:
        """A revert takes the DRAFT too. A SUMMARY that goes alone frees its tests unnoticed."""
        digests = {each.claims.digest for each in self._ledger.entries}
        for path, claims in self._old.items():
            if claims.digest in digests or (self._root / path).exists():
                continue
            draft = f"{path.removesuffix(SUMMARY)}DRAFT.md"
            names = (posixpath.basename(posixpath.dirname(path)), claims.draft, draft, path)
            if claims.is_ours and (self._root / draft).exists():
                yield PhaseResult(*names, problems=(Problem(f"{path} was deleted.", RESTORE),))
            else:
                yield PhaseResult(*names, warnings=("This change removes the settled phase.",))

    def bases(self, entry: Entry) -> Bases:
        """The SUMMARY's word alone never moves the base back past the fork, to older work."""
        path = entry.phase.file("CONTRACT.json").relative_to(self._root).as_posix()
        stated = git.commit_of(self._root, entry.claims.base)
        if stated and not git.is_ancestor(self._root, stated, "HEAD"):
            stated = None
        if (text := self._old_text(path)) is not None:
            # It was approved before the fork, so some of its work may have landed already.
            approved = git.commit_of(self._root, parse_contract(text, path).base)
            found = (self.fork, approved or self._before_adding(path))
            return Bases(tuple(dict.fromkeys(filter(None, found))), is_exact=True)
        if stated:
            return Bases((self._with_fork(stated),), is_exact=True)
        # A rebase or a squash has replaced the commit.
        likely = self._with_fork(self._before_adding(path) or self.fork)
        return Bases(tuple(dict.fromkeys((likely, self.fork))), is_exact=False)

    def _before_adding(self, path: str) -> str | None:
        added = git.ask(self._root, "log", "--format=%H", "--diff-filter=A", "--", path)
        return git.commit_of(self._root, f"{added.split()[-1]}^") if added else None

    def _with_fork(self, commit: str) -> str:
        if git.is_ancestor(self._root, commit, self.fork):
            return self.fork
        if git.is_ancestor(self._root, self.fork, commit):
            return commit
        return base.joined(self._root, commit, self.fork)
