"""The settled phases: whether each SUMMARY fits its DRAFT, and what later work has retired."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cadence.errors import FormatError
from cadence.evidence.python.syntax.source import Source
from cadence.evidence.python.testing.defined_tests import body_digest, defined_tests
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
RequiredTest = tuple[str, Criterion, ClaimedTest]
"""A DRAFT's id, one of its criteria, and a test that it was settled on."""


@dataclass(frozen=True)
class Replacement:
    """One entry of a `replaces:` line."""

    name: str
    """Of the criterion that has the line."""
    target: str
    base: str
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
            self.problems += (Problem(f"{self.path} {why}.", RESTORE) for why in self._faults())

    def _faults(self) -> Iterator[str]:
        claims = self.claims
        if not claims.is_intact:
            yield "was edited after settle: it does not match its contentHash"
        elif not claims.is_ours:
            if self.phase.file("CONTRACT.json").exists():
                yield "has the TypeScript tool's format, but that tool did not approve its DRAFT"
        elif claims.draft != self.phase.id:
            yield f"is the SUMMARY of {claims.draft}, not of {self.phase.id}"
        elif not (claims.is_accepted and claims.criteria):
            yield "records a settle that was refused"

    @cached_property
    def draft(self) -> Draft | None:
        """None where the SUMMARY gives nothing to check again."""
        if self.problems or not self.claims.is_ours:
            return None
        try:
            return self.phase.draft()
        except FormatError as error:
            self.problems.append(Problem(error.message, RESTORE))
            return None

    @cached_property
    def edited(self) -> dict[str, str]:
        """The criteria that are not as they were settled, and how."""
        if not self.draft:
            return {}
        listed = {each.id for each in self.claims.criteria}
        found = dict.fromkeys(listed, "was dropped from the DRAFT")
        for each in self.draft.criteria:
            found[each.id] = self._edit_of(each) if each.id in listed else "is not in the SUMMARY"
        return {name: how for name, how in found.items() if how}

    def _edit_of(self, criterion: Criterion) -> str:
        then, now = self.claims.meanings.get(criterion.id, {}), meaning_of(criterion)
        for part in {**then, **now}:
            if (old := then.get(part, "")) != (new := now.get(part, "")):
                return f"was edited after settle: `{old}` is now `{new}`"
        return ""

    def is_after(self, other: "SettledPhase") -> bool:
        ours, theirs = self.claims, other.claims
        return (ours.completed_at, ours.draft) > (theirs.completed_at, theirs.draft)

    def pairs(self) -> Iterator[tuple[Criterion, ClaimedCriterion]]:
        claimed = {each.id: each for each in self.claims.criteria}
        written = {each.id: each for each in self.draft.criteria} if self.draft else {}
        for name in {**written, **claimed}:
            unlisted = ClaimedCriterion(name, "", passed=False)
            yield written.get(name, Criterion(name, "")), claimed.get(name, unlisted)


class SettledPhases:
    def __init__(self, project: Project, planned: Sequence[Phase] = ()) -> None:
        """`planned` are open DRAFTs that may retire work already, as commits on the way need."""
        self._project, self._open = project, planned
        paths = sorted(project.home.glob(f"phases/*/*-{SUMMARY}"))
        ids = ((path.parent.name, path.name.removesuffix(f"-{SUMMARY}")) for path in paths)
        # The TypeScript tool kept a copy of each refused settle.
        phases = (project.phase(folder, name) for folder, name in ids if "refused" not in name)
        self.entries = [SettledPhase(project, phase) for phase in phases if not phase.is_open]
        believed = (each.claims for each in self.entries if not each.problems)
        self._moves = {old: new for each in believed for old, new in each.moved.items()}
        self._retired: dict[tuple[str, str], set[str]] = {}

    def later_names(self, function: str) -> list[str]:
        """Its own, and those that later settles saw it take."""
        names = [function]
        while (following := self._moves.get(names[-1])) and following not in names:
            names.append(following)
        return names

    @cached_property
    def open_ids(self) -> set[str]:
        """The criteria of DRAFTs being built, whose tests have bare ids too."""
        contracts = (each.contract() for each in self._project.phases() if each.is_open)
        return {term for each in contracts if each for term in each.terms if criterion_id(term)}

    @cached_property
    def _replacements(self) -> list[tuple[SettledPhase, str, str]]:
        """Each `replaces:` entry of a criterion that is as it was settled, with that one's name."""
        return [
            (entry, f"{entry.claims.draft}/{criterion.id}", target)
            for entry in self.entries
            if any("replaces" in each for each in entry.claims.meanings.values()) and entry.draft
            for criterion in entry.draft.criteria
            if criterion.id not in entry.edited
            for target in criterion.replaces
        ]

    @cached_property
    def _planned(self) -> list[Replacement]:
        return [
            Replacement(f"{phase.id}/{criterion.id}, once that settles", target, contract.base)
            for phase in self._open
            if phase.is_open and (contract := phase.contract())
            for criterion in phase.draft().criteria
            for target in criterion.replaces
        ]

    def _later(self, entry: SettledPhase) -> Iterator[Replacement]:
        for other, name, target in self._replacements:
            if other.is_after(entry):
                yield Replacement(name, target, other.claims.base, other.claims.ended)
        yield from self._planned

    def required(
        self, entry: SettledPhase, claimed: ClaimedCriterion
    ) -> tuple[list[ClaimedTest], str]:
        """The tests that must still stand, and the criterion that retired any others."""
        tests, heir = list(claimed.tests), ""
        for later in self._later(entry):
            draft, _, last = later.target.rpartition("/")
            if not criterion_id(last):
                selector = as_selector(later.target)
                kept = [k for test in tests if (k := self._kept(test, selector, later.base))]
                tests, heir = kept, heir if kept == tests else later.name
            elif criterion_id(last) == claimed.id and self._means(draft, later, entry, claimed.id):
                return [], later.name
        return tests, heir

    def reference(self, entry: SettledPhase, criterion: str) -> str:
        """How a `replaces:` line names it. Two branches may each have settled the same id."""
        folder = f"{entry.phase.name}/" if len(self._by_id[entry.phase.id]) > 1 else ""
        return f"{folder}{entry.phase.id}/{criterion}"

    @cached_property
    def _by_id(self) -> dict[str, list[SettledPhase]]:
        found: dict[str, list[SettledPhase]] = {}
        for entry in self.entries:
            found.setdefault(entry.phase.id, []).append(entry)
        return found

    def _means(self, draft: str, later: Replacement, entry: SettledPhase, criterion: str) -> bool:
        """Whether the `01-01` or `01-fee/01-01` of a `replaces:` line is this entry."""
        if draft != entry.phase.id:
            return draft == f"{entry.phase.name}/{entry.phase.id}"
        rivals = {
            rival: {test.function for test in claimed.tests}
            for rival in self._by_id[draft]
            for claimed in rival.claims.criteria
            if claimed.id == criterion
        }
        if len(rivals) < 2:
            return True
        # A namesake was merged after that work settled. It meant the one whose tests it ended.
        ended = set(map(function_of, later.ended))
        return [rival for rival, tests in rivals.items() if tests & ended] == [entry]

    def _kept(self, test: ClaimedTest, selector: str, base: str) -> ClaimedTest | None:
        names = self.later_names(test.function)
        if any(selector in prefixes(name) for name in names):
            return None
        if test.digest and test.digest in self._digests_retired(selector, base):
            return None
        if function_of(selector) in names:
            row = test.function + selector.removeprefix(function_of(selector))
            rows = tuple(each for each in test.passed if each != row)
            return replace(test, passed=rows) if rows else None
        return test

    def _digests_retired(self, selector: str, base: str) -> set[str]:
        """A test may have been renamed after one settle listed it, and before another ended it."""
        key = (selector, base)
        if key not in self._retired:
            root, path = self._project.root, file_of(selector)
            commit = git.commit_of(root, base)
            data = git.contents_at(root, commit, [path]).get(path, b"") if commit else b""
            source = Source(path, data, lambda: find_python(self._project))
            tests = (w for w in defined_tests(source) if selector in prefixes(w.nodeid))
            self._retired[key] = {body_digest(each.statement) for each in tests}
        return self._retired[key]

    def all_required(self, entries: list[SettledPhase]) -> list[RequiredTest]:
        return [
            (entry.claims.draft, criterion, test)
            for entry in entries
            for criterion, claimed in entry.pairs()
            if entry.draft and claimed.evidence == "tests" and claimed.verdict != "waived"
            for test in self.required(entry, claimed)[0]
        ]
