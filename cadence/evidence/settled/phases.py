"""The settled phases: whether each SUMMARY fits its DRAFT, and what later work has retired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cadence.errors import FormatError
from cadence.evidence.language.syntax import body_digest
from cadence.evidence.python.syntax.source import Source
from cadence.evidence.python.testing.defined_tests import defined_tests
from cadence.formats.results.summary import meaning_of
from cadence.formats.results.summary_claims import parse_claims
from cadence.formats.text.ids import criterion_id
from cadence.model.draft import Criterion, Draft
from cadence.model.proof import Problem
from cadence.model.recheck import ClaimedCriterion, ClaimedTest, Claims
from cadence.workspace.files import read_text
from cadence.workspace.interpreter import find_python
from cadence.workspace.project import Phase, Project
from cadence.workspace.repository import git
from cadence_pytest_plugin.protocol.nodeid import as_selector, file_of, function_of, prefixes

SUMMARY = "SUMMARY.json"
RESTORE = "Restore it from git. To change settled work, settle a new DRAFT that `replaces:` it."


@dataclass(frozen=True)
class RequiredTest:
    """A test that a criterion was settled on, and that no later work has retired."""

    draft: str
    """The id of the criterion's DRAFT."""
    criterion: Criterion
    claimed: ClaimedTest


class Requirement(NamedTuple):
    """What later work has left of one settled criterion."""

    tests: list[ClaimedTest]
    """Those that must still stand."""
    replaced_by: str
    """The criterion that retired the others, or an empty string."""


@dataclass(frozen=True)
class Replacement:
    """One entry of a `replaces:` line."""

    name: str
    """Of the criterion that has the line."""
    target: str
    """A criterion such as `01-01/AC-2`, or a selector of tests."""
    base: str
    """The commit that its phase was built on."""
    ended: tuple[str, ...] = ()
    """The older tests that its phase retired or rewrote."""


class SettledPhase:
    """One SUMMARY. It is not believed unless `problems` is empty."""

    def __init__(self, project: Project, phase: Phase) -> None:
        self.phase = phase
        self.path = phase.file(SUMMARY).relative_to(project.root).as_posix()
        self.problems: list[Problem] = []
        try:
            self.claims = parse_claims(read_text(phase.file(SUMMARY)), self.path)
        except FormatError as error:
            self.claims = Claims(phase.id, False, "", False, ())
            self.problems.append(Problem(error.message, error.next_step))
        else:
            if why := self._why_not_believed():
                self.problems.append(Problem(f"{self.path} {why}.", RESTORE))

    def _why_not_believed(self) -> str:
        claims = self.claims
        if not claims.is_intact:
            return "was edited after settle: it does not match its contentHash"
        if not claims.is_ours:
            if self.phase.file("CONTRACT.json").exists():
                return "has the TypeScript tool's format, but that tool did not approve its DRAFT"
            return ""
        if claims.draft != self.phase.id:
            return f"is the SUMMARY of {claims.draft}, not of {self.phase.id}"
        if not (claims.is_accepted and claims.criteria):
            return "records a settle that was refused"
        return ""

    @cached_property
    def draft(self) -> Draft | None:
        """Its DRAFT, or None where the SUMMARY gives nothing to check again.

        A DRAFT that cannot be read is added to `problems`.
        """
        if self.problems or not self.claims.is_ours:
            return None
        try:
            return self.phase.draft()
        except FormatError as error:
            self.problems.append(Problem(error.message, RESTORE))
            return None

    @cached_property
    def tests(self) -> list[ClaimedTest]:
        """Every test that it lists, retired or not."""
        tests: list[ClaimedTest] = []
        for criterion in self.claims.criteria:
            tests += criterion.tests
        return tests

    @cached_property
    def edited(self) -> dict[str, str]:
        """The ids of the criteria that are not as they were settled, each with how it differs."""
        if not self.draft:
            return {}
        listed = {claimed.id for claimed in self.claims.criteria}
        found = dict.fromkeys(listed, "was dropped from the DRAFT")
        for criterion in self.draft.criteria:
            is_listed = criterion.id in listed
            found[criterion.id] = self._edit_of(criterion) if is_listed else "is not in the SUMMARY"
        return {name: how for name, how in found.items() if how}

    def _edit_of(self, criterion: Criterion) -> str:
        then, now = self.claims.meanings.get(criterion.id, {}), meaning_of(criterion)
        for part in {**then, **now}:
            old, new = then.get(part, ""), now.get(part, "")
            if old != new:
                return f"was edited after settle: `{old}` is now `{new}`"
        return ""

    def is_after(self, other: "SettledPhase") -> bool:
        """Whether it was settled later. The ids decide between two of the same moment."""
        ours, theirs = self.claims, other.claims
        return (ours.completed_at, ours.draft) > (theirs.completed_at, theirs.draft)

    def pairs(self) -> Iterator[tuple[Criterion, ClaimedCriterion]]:
        """Each criterion as the DRAFT and as the SUMMARY has it. A side that lacks it is blank."""
        claimed = {criterion.id: criterion for criterion in self.claims.criteria}
        criteria = self.draft.criteria if self.draft else ()
        written = {criterion.id: criterion for criterion in criteria}
        for name in {**written, **claimed}:
            unlisted = ClaimedCriterion(name, "", passed=False)
            yield written.get(name, Criterion(name, "")), claimed.get(name, unlisted)


class SettledPhases:
    """Every SUMMARY of the project, and what each still requires after the later ones."""

    def __init__(self, project: Project, planned: Sequence[Phase] = ()) -> None:
        """`planned` are open DRAFTs that may retire work already, as commits on the way need."""
        self._project, self._planned = project, planned
        self.entries = [SettledPhase(project, phase) for phase in _settled_phases(project)]
        self._moves: dict[str, str] = {}
        self._by_id: dict[str, list[SettledPhase]] = {}
        for entry in self.entries:
            self._by_id.setdefault(entry.phase.id, []).append(entry)
            if not entry.problems:
                self._moves.update(entry.claims.moved)
        self._retired_digests: dict[tuple[str, str], set[str]] = {}

    def listed_tests(self) -> list[ClaimedTest]:
        """Every test that any SUMMARY lists, retired or not."""
        tests: list[ClaimedTest] = []
        for entry in self.entries:
            tests += entry.tests
        return tests

    def later_names(self, function: str) -> list[str]:
        """The test function's own id, and then those that later settles saw it take."""
        names = [function]
        following = self._moves.get(function)
        while following and following not in names:
            names.append(following)
            following = self._moves.get(following)
        return names

    @cached_property
    def open_ids(self) -> set[str]:
        """The ids of the criteria of DRAFTs being built, whose tests have bare ids too."""
        ids: set[str] = set()
        for phase in self._project.phases():
            if phase.is_open and (contract := phase.contract()):
                ids.update(filter(criterion_id, contract.terms))
        return ids

    def reference(self, entry: SettledPhase, criterion: str) -> str:
        """How a `replaces:` line names it. Two branches may each have settled the same id."""
        folder = f"{entry.phase.name}/" if len(self._by_id[entry.phase.id]) > 1 else ""
        return f"{folder}{entry.phase.id}/{criterion}"

    def all_required(self, entries: Sequence[SettledPhase]) -> list[RequiredTest]:
        """The pytest tests that these phases still require."""
        found = []
        for entry in entries:
            for criterion, claimed in entry.pairs():
                if entry.draft and claimed.evidence == "tests" and claimed.verdict != "waived":
                    for test in self.required(entry, claimed).tests:
                        found.append(RequiredTest(entry.claims.draft, criterion, test))
        return found

    def required(self, entry: SettledPhase, claimed: ClaimedCriterion) -> Requirement:
        """What is left of a criterion after every later `replaces:` line."""
        tests, replaced_by = list(claimed.tests), ""
        for later in self._replacements_after(entry):
            draft, _, last = later.target.rpartition("/")
            target_id = criterion_id(last)
            if not target_id:
                kept = self._not_retired(tests, later)
                if kept != tests:
                    tests, replaced_by = kept, later.name
            elif target_id == claimed.id and self._means(draft, later, entry, claimed.id):
                return Requirement([], later.name)
        return Requirement(tests, replaced_by)

    def _replacements_after(self, entry: SettledPhase) -> Iterator[Replacement]:
        for other, replacement in self._settled_replacements:
            if other.is_after(entry):
                yield replacement
        yield from self._planned_replacements

    @cached_property
    def _settled_replacements(self) -> list[tuple[SettledPhase, Replacement]]:
        """Each `replaces:` entry of a criterion that is as it was settled, with its phase."""
        found = []
        for entry in self.entries:
            claims = entry.claims
            # Asking the SUMMARY first saves the parsing of most DRAFTs.
            has_line = any("replaces" in meaning for meaning in claims.meanings.values())
            if not (has_line and entry.draft):
                continue
            for criterion in entry.draft.criteria:
                if criterion.id in entry.edited:
                    continue
                name = f"{claims.draft}/{criterion.id}"
                for target in criterion.replaces:
                    found.append((entry, Replacement(name, target, claims.base, claims.ended)))
        return found

    @cached_property
    def _planned_replacements(self) -> list[Replacement]:
        found = []
        for phase in self._planned:
            if phase.is_open and (contract := phase.contract()):
                for criterion in phase.draft().criteria:
                    name = f"{phase.id}/{criterion.id}, once that settles"
                    for target in criterion.replaces:
                        found.append(Replacement(name, target, contract.base))
        return found

    def _means(self, draft: str, later: Replacement, entry: SettledPhase, criterion: str) -> bool:
        """Whether the `01-01` or `01-fee/01-01` of a `replaces:` line is this entry."""
        if draft != entry.phase.id:
            return draft == f"{entry.phase.name}/{entry.phase.id}"
        rivals = {}
        for rival in self._by_id[draft]:
            for claimed in rival.claims.criteria:
                if claimed.id == criterion:
                    rivals[rival] = {test.function for test in claimed.tests}
        if len(rivals) < 2:
            return True
        # A namesake was merged after that work settled. It meant the one whose tests it ended.
        ended = set(map(function_of, later.ended))
        meant = [rival for rival, tests in rivals.items() if tests & ended]
        return meant == [entry]

    def _not_retired(self, tests: list[ClaimedTest], later: Replacement) -> list[ClaimedTest]:
        selector, kept = as_selector(later.target), []
        for test in tests:
            if rest := self._rest_of(test, selector, later.base):
                kept.append(rest)
        return kept

    def _rest_of(self, test: ClaimedTest, selector: str, base: str) -> ClaimedTest | None:
        """The test without the parameter set that the selector retires, or None if all of it goes."""
        names = self.later_names(test.function)
        if any(selector in prefixes(name) for name in names):
            return None
        if test.digest and test.digest in self._digests_retired(selector, base):
            return None
        if function_of(selector) in names:
            retired = test.function + selector.removeprefix(function_of(selector))
            passed = tuple(nodeid for nodeid in test.passed if nodeid != retired)
            return replace(test, passed=passed) if passed else None
        return test

    def _digests_retired(self, selector: str, base: str) -> set[str]:
        """The digests of the tests that the selector named on the retiring phase's base.

        A test may have been renamed after one settle listed it, and before another ended it.
        """
        key = (selector, base)
        if key not in self._retired_digests:
            root, path = self._project.root, file_of(selector)
            commit = git.commit_of(root, base)
            data = git.contents_at(root, commit, [path]).get(path, b"") if commit else b""
            digests = set()
            for defined in defined_tests(Source(path, data, lambda: find_python(self._project))):
                if selector in prefixes(defined.nodeid):
                    digests.add(body_digest(defined.statement))
            self._retired_digests[key] = digests
        return self._retired_digests[key]


def _settled_phases(project: Project) -> Iterator[Phase]:
    for path in sorted(project.home.glob(f"phases/*/*-{SUMMARY}")):
        name = path.name.removesuffix(f"-{SUMMARY}")
        if "refused" in name:  # The TypeScript tool kept a copy of each refused settle.
            continue
        phase = project.phase(path.parent.name, name)
        if not phase.is_open:
            yield phase
