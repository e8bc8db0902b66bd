"""Which tests are linked to which criteria."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from cadence.evidence.change.diff import Change
from cadence.evidence.links.scenarios import Scenarios
from cadence.evidence.python.testing.defined_tests import DefinedTest, defined_tests, is_edited
from cadence.formats.text.diagnostics import nearest
from cadence.model.draft import Draft
from cadence.model.proof import Problem
from cadence.model.record import Claim, Record, Test
from cadence.workspace.project import Phase, Project
from cadence.workspace.repository import git
from cadence_pytest_plugin.protocol.nodeid import as_selector, function_of, prefixes

_MOST_COMPARED = 50
"""Ids to suggest a near one among. A DRAFT may hold thousands."""


@dataclass
class Links:
    tests: list[Test] = field(default_factory=list)
    stale: list[tuple[str, str]] = field(default_factory=list)
    """Tests with its bare id that do not count, and why."""
    unmatched: list[str] = field(default_factory=list)
    """Entries of its `tests:` line that name no collected test."""
    uncollected: list[DefinedTest] = field(default_factory=list)


def selectors_of(draft: Draft) -> dict[str, list[str]]:
    """Each entry of a `tests:` line, with the criteria that name it."""
    found = defaultdict(list)
    for criterion in draft.criteria:
        for entry in criterion.tests:
            found[as_selector(entry)].append(criterion.id)
    return found


class Linker:
    def __init__(self, project: Project, draft: Draft, change: Change, record: Record) -> None:
        self._project, self._draft, self._change, self._record = project, draft, change, record
        self.links = {criterion.id: Links() for criterion in draft.criteria}
        self._errors: dict[str, Problem] = {}
        self._is_edited: Callable[[str], bool] = cache(
            lambda nodeid: is_edited(record.tests[nodeid], change)
        )
        self._link()

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(self._errors.values())

    def _link(self) -> None:
        selectors = selectors_of(self._draft)
        unmatched = dict(selectors)
        scenarios = Scenarios(self._draft, self._change.root)
        for test in self._record.tests.values():
            ids = [found for claim in test.claims if (found := self._accept(test, claim))]
            for selector in selectors.keys() & prefixes(test.nodeid) if selectors else ():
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
        for criterion, written in self._never_collected():
            if skipped := self._skipped_with_its_module(written):
                self.links[criterion].tests.append(skipped)
            else:
                self.links[criterion].uncollected.append(written)
        for links in self.links.values():
            links.tests.sort(key=lambda test: test.nodeid)
            # One that this work edited is likelier to be meant than an old namesake.
            links.stale.sort(key=lambda stale: not self._is_edited(stale[0]))

    def _skipped_with_its_module(self, written: DefinedTest) -> Test | None:
        module = self._record.why_uncollected(written.nodeid)
        if not module or not module.skipped:
            return None
        path, _, name = written.nodeid.partition("::")
        name, failure = name.replace("::", "."), module.failure
        return Test(written.nodeid, "skipped", failure, failure.message, path=path, name=name)

    def _accept(self, test: Test, claim: Claim) -> str | None:
        draft, _, criterion = claim.id.rpartition("/")
        if draft and draft != self._draft.id:
            if draft not in self._known_drafts and self._is_edited(test.nodeid):
                self._unknown(test, claim)
            return None
        if why := self._namesake_of(test) if draft else self._why_stale(test, claim):
            if criterion in self.links:
                self.links[criterion].stale.append((test.nodeid, why))
            return None
        if criterion in self.links:
            return criterion
        # A name such as `test_ac3_codec` may mean no criterion at all.
        is_chance = claim.via == "name" and "ac_" not in test.name.lower()
        if not is_chance and (draft or not self._is_inherited(test, claim)):
            self._unknown(test, claim)
        return None

    def _why_stale(self, test: Test, claim: Claim) -> str:
        if not self._is_edited(test.nodeid) and not self._is_new_row(test, claim):
            return "has not changed since the base"
        owner = self._owners.get(test.nodeid)
        return f"belongs to {owner}, which no `replaces:` line retires" if owner else ""

    def _namesake_of(self, test: Test) -> str:
        """A phase from another branch may have our id, and then its markers look like ours."""
        if test.nodeid not in self._namesakes_tests:
            return ""
        return f"belongs to another phase with the id {self._draft.id}"

    @cached_property
    def _other_phases(self) -> list[Phase]:
        """The DRAFT being judged may be a settled one. Among namesakes, its criteria tell which."""
        phases = self._project.phases()
        ours = [phase for phase in phases if phase.id == self._draft.id]
        if len(ours) > 1:
            ours = [phase for phase in ours if phase.draft().criteria == self._draft.criteria]
        return [phase for phase in phases if phase not in ours]

    @cached_property
    def _namesakes_tests(self) -> set[str]:
        namesakes = (phase for phase in self._other_phases if phase.id == self._draft.id)
        settled = filter(None, (phase.settled() for phase in namesakes))
        return {nodeid for done in settled for tests in done.tests.values() for nodeid in tests}

    def _is_new_row(self, test: Test, claim: Claim) -> bool:
        """A row from a changed helper or data file."""
        row = test.nodeid.removeprefix(function_of(test.nodeid)).strip("[]")
        words = (claim.id if claim.via == "row" else row).encode(errors="replace")
        support = (f for f in self._change.tests if not self._change.layout.is_test_module(f.path))
        return bool(row) and any(
            (file.new or b"").count(words) > (file.old or b"").count(words)
            or (file.old is None and row in file.path)
            for file in support
        )

    def _is_inherited(self, test: Test, claim: Claim) -> bool:
        """A new row or method under a marker that an earlier phase left."""
        shared = tuple(f"{each}{end}" for each in prefixes(test.nodeid)[1:] for end in ("::", "["))
        return claim.via == "marker" and any(
            nodeid.startswith(shared) and owner.endswith(f"/{claim.id}")
            for nodeid, owner in self._owners.items()
        )

    def _unknown(self, test: Test, claim: Claim) -> None:
        ids = list(self.links)
        number = "".join(filter(str.isdigit, claim.id.rpartition("/")[2]))[:9]
        if number:
            ids.sort(key=lambda each: abs(int(each.partition("-")[2]) - int(number)))
        near = ids[0] if number else nearest(claim.id, ids[:_MOST_COMPARED])
        near = f"{self._draft.id}/{near}" if "/" in claim.id else near
        self._errors[f"{function_of(test.nodeid)} {claim.id}"] = Problem(
            f"{function_of(test.nodeid)} claims {claim.id or 'no id'} ({claim.via}), "
            f"which is not a criterion of {self._draft.id}.",
            f"Did you mean {near}?",
        )

    @cached_property
    def _known_drafts(self) -> set[str]:
        return {phase.id for phase in self._project.phases()}

    @cached_property
    def _owners(self) -> Mapping[str, str]:
        """Each test that an earlier SUMMARY lists, with its criterion, unless we retire it."""
        lines = (criterion.replaces for criterion in self._draft.criteria)
        retired, owners = {as_selector(entry) for line in lines for entry in line}, {}
        for phase in self._other_phases:
            settled = phase.settled()
            for criterion, tests in settled.tests.items() if settled else ():
                name = f"{phase.id}/{criterion}"
                for nodeid in tests:
                    owners[nodeid] = name
                    if not retired.isdisjoint((name, f"{phase.name}/{name}", *prefixes(nodeid))):
                        del owners[nodeid]
        return owners

    def _never_collected(self) -> Iterator[tuple[str, DefinedTest]]:
        """Claims in the source that pytest did not bring to us."""
        claiming = [test for test in self._record.tests.values() if test.claims]
        collected = {function_of(test.nodeid) for test in claiming}
        collected |= {"::".join((test.path, *test.name.split("."))) for test in claiming}
        for path in self._claiming_files():
            old = {
                (each.nodeid, claim)
                for each in defined_tests(self._change.before(path))
                for claim in each.claims
            }
            for written in defined_tests(self._change.now(path)):
                if written.shadowed or written.nodeid not in collected:
                    for claim in dict.fromkeys(written.claims):
                        criterion = claim.removeprefix(f"{self._draft.id}/")
                        counts = criterion != claim or (written.nodeid, claim) not in old
                        if counts and criterion in self.links:
                            yield criterion, written

    def _claiming_files(self) -> list[str]:
        paths = {file.path for file in self._change.files.values() if file.is_python and file.new}
        if not all(links.tests for links in self.links.values()):
            search = ("grep", "-l", "-z", "-i", "-F", f"{self._draft.id}/AC", "--", "*.py")
            paths.update(filter(None, (git.ask(self._change.root, *search) or "").split("\0")))
        return sorted(paths)
