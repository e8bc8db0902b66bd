"""What a branch did to the settled phases, and the commit that each new one was built on."""

import posixpath
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from cadence.base.encoding import decoded
from cadence.base.roots import HOME
from cadence.errors import FormatError
from cadence.evidence.change.diff import Change
from cadence.evidence.contract import differences
from cadence.evidence.settled.phases import RESTORE, SUMMARY, SettledPhase, SettledPhases
from cadence.formats.legacy.typescript import was_refused
from cadence.formats.results.summary_claims import parse_claims
from cadence.formats.state.contract import parse_contract
from cadence.model.loop import Contract
from cadence.model.proof import Problem
from cadence.model.recheck import Claims, PhaseResult
from cadence.workspace.project import Phase, Project
from cadence.workspace.repository import base, git
from cadence_pytest_plugin.protocol.nodeid import file_of


@dataclass(frozen=True)
class Bases:
    """The commits to repeat a phase's checks against."""

    commits: tuple[str, ...]
    """Likeliest first. Each is a state that the phase may honestly have started from."""
    is_exact: bool
    """False if a rebase or a squash has removed the commit that it did start from."""


class History:
    """Compares the phases with those at the fork, where the branch left `--base REF`."""

    def __init__(self, project: Project, settled: SettledPhases, ref: str) -> None:
        self._project, self._root, self._settled = project, project.root, settled
        self.fork = base.named(project.root, ref)
        self.change = Change(project, self.fork)
        touched = git.touched_since(self._root, self.fork)
        self.paths = {path for path in touched if path.startswith(f"{HOME}/phases/")}
        """The phases' files that the branch has touched."""
        self._old = dict(self._old_summaries())
        self.new = list(filter(self._is_new, settled.entries))
        """The phases that the branch has settled, or whose SUMMARY it has changed."""

    def _old_text(self, path: str) -> str | None:
        data = git.contents_at(self._root, self.fork, [path]).get(path)
        return None if data is None else decoded(data)

    def _old_summaries(self) -> Iterator[tuple[str, Claims]]:
        """The fork's version of each SUMMARY that the branch has touched, with its path.

        One that was damaged or edited there is left out, so that it may be repaired, as a new one.
        """
        for path in sorted(self.paths):
            text = self._old_text(path) if path.endswith(f"-{SUMMARY}") else None
            if text is None:
                continue
            with suppress(FormatError):
                claims = parse_claims(text, path)
                if claims.is_intact and not was_refused(text.encode()):
                    yield path, claims

    def _is_new(self, entry: SettledPhase) -> bool:
        """Whether the fork lacks this SUMMARY. A folder that was only renamed is not new."""
        is_known = any(old.digest == entry.claims.digest for old in self._old.values())
        return entry.path in self.paths and not is_known

    def path_of(self, phase: Phase, suffix: str) -> str:
        return phase.file(suffix).relative_to(self._root).as_posix()

    def old_text_of(self, phase: Phase, suffix: str) -> str | None:
        """One of the phase's files as the base has it, if the branch has touched that file."""
        path = self.path_of(phase, suffix)
        return self._old_text(path) if path in self.paths else None

    def old_contract(self, phase: Phase) -> Contract | None:
        """The base's, if the branch has changed or deleted it."""
        text = self.old_text_of(phase, "CONTRACT.json")
        return parse_contract(text, self.path_of(phase, "CONTRACT.json")) if text else None

    def has_moved(self, phase: Phase) -> bool:
        """Whether the approval that the base holds stands in a folder of another name."""
        old = self.old_contract(phase)
        if old is None:
            return False
        for other in self._project.phases():
            contract = other.contract() if other.id == phase.id else None
            if contract and contract.approved_at == old.approved_at:
                return True
        return False

    def touches(self, entry: SettledPhase) -> bool:
        """Whether the branch changed its SUMMARY, its DRAFT, or what its tests are made of."""
        draft = self.path_of(entry.phase, "DRAFT.md")
        if entry in self.new or (draft in self.paths and self._differs(draft)):
            return True
        for test in entry.tests:
            for function in self._settled.later_names(test.function):
                if self.may_affect(file_of(function)):
                    return True
        return False

    def _differs(self, path: str) -> bool:
        """Whether the file differs from the fork's in more than spacing and line ends."""
        file = self._root / path
        now = decoded(file.read_bytes()).split() if file.is_file() else None
        return now != (self._old_text(path) or "").split()

    def may_affect(self, module: str) -> bool:
        """Whether the branch edited that module's old tests, or any helper, fixture or data."""
        is_doctest = module in self.change.files and not self.change.is_test_side(module)
        return is_doctest or module in self._edited_tests or self._edits_support

    @cached_property
    def _edited_tests(self) -> set[str]:
        return {file.path for file in self.change.edited_tests}

    @cached_property
    def _edits_support(self) -> bool:
        return not all(map(self.change.layout.is_test_module, self._edited_tests))

    def objections(self, entry: SettledPhase) -> Iterator[Problem]:
        """A problem if the branch rewrote an old SUMMARY, or brought one that cannot be checked."""
        if entry not in self.new or entry.problems:
            return
        old = self._old.get(entry.path)
        # A phase that the TypeScript tool recorded as failing may be settled again.
        if old and (old.is_ours or all(claimed.passed for claimed in old.criteria)):
            yield Problem(f"{entry.path} was settled at {self.fork[:8]}, and has changed.", RESTORE)
        elif not entry.claims.is_ours and not self._is_moving_in():
            yield Problem(
                f"{entry.path} is new, and has the TypeScript tool's format: "
                "it names no test, so nothing in it can be checked.",
                "Delete it, approve the DRAFT, and run `cadence settle`.",
            )

    def unconfirmed(self, entry: SettledPhase) -> Iterator[Problem]:
        """What a new SUMMARY rests on, in place of evidence, without a person behind it."""
        step = (
            f"If you agree, run `cadence confirm {entry.phase.arguments}` in a terminal, and "
            "commit the result. An agent must ask the user to."
        )
        if found := entry.claims.unconfirmed:
            yield Problem(f"No person confirmed {'; '.join(found)}.", step)
        old = self.old_contract(entry.phase)
        if old and _was_approved_afresh(old, entry.claims):
            path = self.path_of(entry.phase, "CONTRACT.json")
            yield Problem(
                f"{path} was replaced, which hides a second approval.",
                "Restore it from the base, delete the SUMMARY, approve the DRAFT again, and settle.",
            )

    def _is_moving_in(self) -> bool:
        """Whether the fork has only the TypeScript tool's settings, which may still be in use."""
        ours, theirs = (f"{HOME}/config.{ending}" for ending in ("toml", "json"))
        has_theirs = (self._root / theirs).exists() or self._old_text(theirs) is not None
        return has_theirs and self._old_text(ours) is None

    def removed(self) -> Iterator[PhaseResult]:
        """A failed result for each SUMMARY that the branch deleted.

        Deleting a phase would free its tests, so even a revert must leave it in place.
        """
        digests = {entry.claims.digest for entry in self._settled.entries}
        for path, claims in self._old.items():
            if claims.digest in digests or (self._root / path).exists():
                continue
            draft = f"{path.removesuffix(SUMMARY)}DRAFT.md"
            folder = posixpath.basename(posixpath.dirname(path))
            files = shlex.quote(f"{path.removesuffix(SUMMARY)}*")
            step = (
                f"Run `git checkout {self.fork[:12]} -- {files}`. "
                "To take its work back, settle a new DRAFT that `replaces:` its criteria."
            )
            problem = Problem(f"{path} was deleted.", step)
            yield PhaseResult(folder, claims.draft, draft, path, problems=(problem,))

    def bases(self, entry: SettledPhase) -> Bases:
        """The commits that a new phase may have been built on.

        The SUMMARY's word alone never moves the base back past the fork, to older work.
        """
        path = self.path_of(entry.phase, "CONTRACT.json")
        stated = git.commit_of(self._root, entry.claims.base)
        if stated and not git.is_ancestor(self._root, stated, "HEAD"):
            stated = None
        text = self._old_text(path)
        if text is not None:
            # It was approved before the fork, so some of its work may have landed already.
            approved = git.commit_of(self._root, parse_contract(text, path).base)
            start = approved or self._before_adding(path) or self.fork
            return Bases(_distinct(self.fork, start), is_exact=True)
        if stated:
            return Bases((self._with_fork(stated),), is_exact=True)
        # A rebase or a squash has replaced the commit.
        likely = self._with_fork(self._before_adding(path) or self.fork)
        return Bases(_distinct(likely, self.fork), is_exact=False)

    def _before_adding(self, path: str) -> str | None:
        """The parent of the commit that first added the file, if there is one."""
        added = git.ask(self._root, "log", "--format=%H", "--diff-filter=A", "--", path)
        return git.commit_of(self._root, f"{added.split()[-1]}^") if added else None

    def _with_fork(self, commit: str) -> str:
        """The later of this commit and the fork, or the two joined if neither holds the other."""
        if git.is_ancestor(self._root, commit, self.fork):
            return self.fork
        if git.is_ancestor(self._root, self.fork, commit):
            return commit
        return base.joined(self._root, commit, self.fork)


def _distinct(*commits: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(commits))


def _was_approved_afresh(old: Contract, now: Claims) -> bool:
    """Whether a term differs, and no amendment accounts for a change."""
    return bool(differences(old.terms, now.terms)) and len(now.amendments) <= len(old.amendments)
