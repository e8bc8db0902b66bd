"""Which tests are linked to which criteria."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from cadence.evidence.change.diff import Change
from cadence.evidence.language.protocol import DefinedTest
from cadence.evidence.links.replaces import replaces_entries
from cadence.evidence.links.scenarios import Scenarios
from cadence.evidence.python.examples.module import write_module
from cadence.formats.text.diagnostics import nearest
from cadence.model.draft import Draft
from cadence.model.proof import Problem
from cadence.model.record import Claim, Record, Test
from cadence.workspace.project import Phase, Project
from cadence.workspace.repository import git
from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import (
    as_selector,
    file_of,
    function_of,
    names_of,
    prefixes,
)

_MOST_COMPARED = 50
"""Ids to suggest a near one among. A DRAFT may hold thousands."""
_MOST_DIGITS = 9
"""Of an unknown id's number. `int` refuses a very long one."""


@dataclass
class Links:
    """One criterion's tests, and what looks like a link to it and is none."""

    tests: list[Test] = field(default_factory=list)
    stale: list[tuple[str, str]] = field(default_factory=list)
    """Tests with its bare id that do not count, and why."""
    owners: dict[str, str] = field(default_factory=dict)
    """For each of those that the work edited and a settled criterion owns, that criterion."""
    unmatched: list[str] = field(default_factory=list)
    """Entries of its `tests:` line that name no collected test, and examples that were not."""
    uncollected: list[DefinedTest] = field(default_factory=list)
    """Functions that claim it in their source, and that pytest did not collect."""


def selectors_of(draft: Draft) -> dict[str, list[str]]:
    """Each entry of a `tests:` line, with the criteria that name it."""
    found = defaultdict(list)
    for criterion in draft.criteria:
        for entry in criterion.tests:
            found[as_selector(entry)].append(criterion.id)
    return found


class Linker:
    """Fills `links` with each criterion's tests, and `errors` with the claims that fit none.

    A test is linked by a claim (an id in a marker, its name, its docstring or a parameter set), by
    the criterion's `tests:` line, or by being the scenario that the criterion quotes.

    Every phase has an AC-1. So `01-02/AC-1` counts on any test, but a bare `AC-1` only on a test
    that this work added or edited, and that no earlier phase owns.
    """

    def __init__(self, project: Project, draft: Draft, change: Change, record: Record) -> None:
        self._project, self._draft, self._change, self._record = project, draft, change, record
        self.links = {criterion.id: Links() for criterion in draft.criteria}
        self._errors: dict[str, Problem] = {}
        self._is_edited: Callable[[str], bool] = cache(
            lambda nodeid: change.is_edited(record.tests[nodeid])
        )
        self._link()

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(self._errors.values())

    def _link(self) -> None:
        self._link_collected()
        self._link_uncollected()
        self._note_missing_examples()
        for links in self.links.values():
            links.tests.sort(key=lambda test: test.nodeid)
            # One that this work edited is likelier to be meant than an old namesake.
            links.stale.sort(key=lambda stale: not self._is_edited(stale[0]))

    def _link_collected(self) -> None:
        selectors = selectors_of(self._draft)
        unmatched = dict(selectors)
        scenarios = Scenarios(self._draft, self._change.root)
        for test in self._record.tests.values():
            ids = []
            for claim in test.claims:
                if accepted := self._accept(test, claim):
                    ids.append(accepted)
            if selectors:
                for selector in selectors.keys() & prefixes(test.nodeid):
                    ids += selectors[selector]
                    unmatched.pop(selector, None)
            ids += scenarios.quoting(test)
            for criterion, why in scenarios.outdated(test):
                self.links[criterion].stale.append((test.nodeid, why))
            for criterion in dict.fromkeys(ids):
                self.links[criterion].tests.append(test)
        for selector, ids in unmatched.items():
            for criterion in ids:
                self.links[criterion].unmatched.append(selector)

    def _link_uncollected(self) -> None:
        for criterion, written in self._never_collected():
            if skipped := self._skipped_with_its_module(written):
                self.links[criterion].tests.append(skipped)
            else:
                self.links[criterion].uncollected.append(written)

    def _note_missing_examples(self) -> None:
        """An example that was not collected must not be made up for by another test."""
        examples = write_module(self._draft.criteria).examples
        if not examples:
            return
        ours = [phase for phase in self._project.phases() if phase not in self._other_phases]
        path = ours[0].draft_path.relative_to(self._project.root).as_posix() if ours else "DRAFT.md"
        for example in examples:
            links = self.links[example.criterion]
            nodeids = [test.nodeid for test in links.tests if is_draft(file_of(test.nodeid))]
            found = {names_of(nodeid)[0] for nodeid in nodeids}
            missing = [name for name in example.tests if name not in found]
            links.unmatched += [f"{path}::{name}" for name in missing]

    def _skipped_with_its_module(self, written: DefinedTest) -> Test | None:
        """A skipped test to stand for it, if its module was skipped, as by `importorskip`."""
        module = self._record.why_uncollected(written.nodeid)
        if not module or not module.skipped:
            return None
        path, _, name = written.nodeid.partition("::")
        name, failure = name.replace("::", "."), module.failure
        return Test(written.nodeid, "skipped", failure, failure.message, path=path, name=name)

    def _accept(self, test: Test, claim: Claim) -> str | None:
        """The criterion that the claim links, or None. A stale or unknown claim is noted."""
        draft, _, criterion = claim.id.rpartition("/")
        if draft and draft != self._draft.id:
            if draft not in self._known_drafts and self._is_edited(test.nodeid):
                self._unknown(test, claim)
            return None
        why = self._namesake_of(test) if draft else self._why_stale(test, claim)
        if why:
            if criterion in self.links:
                self.links[criterion].stale.append((test.nodeid, why))
                if not draft and test.nodeid in self._owners and self._is_edited(test.nodeid):
                    self.links[criterion].owners[test.nodeid] = self._owners[test.nodeid]
            return None
        if criterion in self.links:
            return criterion
        # A name such as `test_ac3_codec` may mean no criterion at all.
        is_chance = claim.via == "name" and "ac_" not in test.name.lower()
        if not is_chance and (draft or not self._is_inherited(test, claim)):
            self._unknown(test, claim)
        return None

    def _why_stale(self, test: Test, claim: Claim) -> str:
        """Why a bare id on this test does not count, or an empty string."""
        if not self._is_edited(test.nodeid) and not self._is_new_parameter_set(test, claim):
            return "has not changed since the base"
        owner = self._owners.get(test.nodeid)
        return f"belongs to {owner}, which no `replaces:` line retires" if owner else ""

    def _namesake_of(self, test: Test) -> str:
        """Why a full id on this test does not count, or an empty string.

        A phase from another branch may have our id, and then its markers look like ours.
        """
        if test.nodeid not in self._namesakes_tests:
            return ""
        return f"belongs to another phase with the id {self._draft.id}"

    @cached_property
    def _other_phases(self) -> list[Phase]:
        """All but the DRAFT's own phase, which may be settled. Among namesakes, criteria tell."""
        phases = self._project.phases()
        ours = [phase for phase in phases if phase.id == self._draft.id]
        if len(ours) > 1:
            ours = [phase for phase in ours if phase.draft().criteria == self._draft.criteria]
        return [phase for phase in phases if phase not in ours]

    @cached_property
    def _namesakes_tests(self) -> set[str]:
        nodeids: set[str] = set()
        for phase in self._other_phases:
            if phase.id == self._draft.id and (settled := phase.settled()):
                nodeids.update(*settled.tests.values())
        return nodeids

    def _is_new_parameter_set(self, test: Test, claim: Claim) -> bool:
        """Whether a changed helper or data file has brought the parameter set.

        Such a file holds its id more often than on the base, or is new and named after it, as
        `cases/refund.json` is for `test_case[refund]`.
        """
        label = test.nodeid.removeprefix(function_of(test.nodeid)).strip("[]")
        if not label:
            return False
        words = (claim.id if claim.via == "row" else label).encode(errors="replace")
        for file in self._change.tests:
            if self._change.layout.is_test_module(file.path):
                continue
            has_gained_it = (file.new or b"").count(words) > (file.old or b"").count(words)
            if has_gained_it or (file.old is None and label in file.path):
                return True
        return False

    def _is_inherited(self, test: Test, claim: Claim) -> bool:
        """Whether it is a new parameter set or method under a marker that an earlier phase left."""
        if claim.via != "marker":
            return False
        sibling_starts = []
        for prefix in prefixes(test.nodeid)[1:]:
            sibling_starts += [f"{prefix}::", f"{prefix}["]
        starts = tuple(sibling_starts)
        for nodeid, owner in self._owners.items():
            if nodeid.startswith(starts) and owner.endswith(f"/{claim.id}"):
                return True
        return False

    def _unknown(self, test: Test, claim: Claim) -> None:
        function, near = function_of(test.nodeid), self._nearest_id(claim.id)
        if "/" in claim.id:
            near = f"{self._draft.id}/{near}"
        self._errors[f"{function} {claim.id}"] = Problem(
            f"{function} claims {claim.id or 'no id'} ({claim.via}), "
            f"which is not a criterion of {self._draft.id}.",
            f"Did you mean {near}?",
        )

    def _nearest_id(self, unknown: str) -> str:
        """The criterion with the nearest number, or with the nearest spelling if it has none."""
        ids = list(self.links)
        digits = "".join(filter(str.isdigit, unknown.rpartition("/")[2]))[:_MOST_DIGITS]
        if not digits:
            return nearest(unknown, ids[:_MOST_COMPARED])
        return min(ids, key=lambda known: abs(int(known.partition("-")[2]) - int(digits)))

    @cached_property
    def _known_drafts(self) -> set[str]:
        return {phase.id for phase in self._project.phases()}

    @cached_property
    def _owners(self) -> Mapping[str, str]:
        """Each test that an earlier SUMMARY lists, with its criterion, unless we retire it."""
        retired = set(map(as_selector, replaces_entries(self._draft)))
        owners = {}
        for phase in self._other_phases:
            settled = phase.settled()
            if not settled:
                continue
            for criterion, tests in settled.tests.items():
                name = f"{phase.id}/{criterion}"
                for nodeid in tests:
                    if retired.isdisjoint((name, f"{phase.name}/{name}", *prefixes(nodeid))):
                        owners[nodeid] = name
                    else:
                        owners.pop(nodeid, None)
        return owners

    def _never_collected(self) -> Iterator[tuple[str, DefinedTest]]:
        """Each criterion with a test that claims it in the source, and that pytest did not bring."""
        collected = set()
        for test in self._record.tests.values():
            if test.claims:
                collected.add(function_of(test.nodeid))
                # An inherited test is defined under another node id than it is collected by.
                collected.add("::".join((test.path, *test.name.split("."))))
        for path in self._claiming_files():
            for criterion, written in self._claims_in(path):
                if written.shadowed or written.nodeid not in collected:
                    yield criterion, written

    def _claims_in(self, path: str) -> Iterator[tuple[str, DefinedTest]]:
        """Each criterion with a test that claims it: by its full id, or newly by its bare one."""
        old_claims: defaultdict[str, set[str]] = defaultdict(set)
        defined_tests = self._change.language(path).defined_tests
        for written in defined_tests(self._change.old_code(path)):
            old_claims[written.nodeid].update(written.claims)
        for written in defined_tests(self._change.code(path)):
            for claim in dict.fromkeys(written.claims):
                criterion = claim.removeprefix(f"{self._draft.id}/")
                counts = criterion != claim or claim not in old_claims[written.nodeid]
                if counts and criterion in self.links:
                    yield criterion, written

    def _claiming_files(self) -> list[str]:
        """The changed files and, if a criterion has no test, any file that holds a full id."""
        changed = (file.path for file in self._change.files.values() if file.new)
        paths = set(filter(self._change.is_code, changed))
        if not all(links.tests for links in self.links.values()):
            search = ("grep", "-l", "-z", "-i", "-F", f"{self._draft.id}/AC", "--", "*.py")
            found = git.ask(self._change.root, *search) or ""
            paths.update(filter(None, found.split("\0")))
        return sorted(paths)
