"""Which tests in a JUnit report are linked to which criteria."""

from collections import defaultdict
from functools import cached_property

from cadence.base.roots import HOME
from cadence.evidence.links.linker import Links
from cadence.evidence.sources.junit.runner import JunitRunner
from cadence.evidence.sources.junit.titles import as_typed, claims_of, has_token, is_named
from cadence.model.draft import Criterion, Draft
from cadence.model.record import Test
from cadence.workspace.project import Project
from cadence.workspace.repository import git


class JunitLinker:
    """Links a test by a `tests:` line, by a full id in its titles, or by a bare id if it is new.

    Every DRAFT has an AC-1, so a bare `AC-1` in an old test belongs to some earlier work.
    """

    def __init__(self, runner: JunitRunner, draft: Draft, full: bool) -> None:
        self._runner = runner
        self._draft = draft
        self._full = full

    def links(self, criterion: Criterion) -> Links:
        links = Links()
        for name, test in self._runner.now.tests.items():
            claims = claims_of(test.titles)
            is_listed = any(is_named(name, entry) for entry in criterion.tests)
            if is_listed or f"{self._draft.id}/{criterion.id}" in claims:
                links.tests.append(test)
            elif criterion.id in claims:
                if why := self._why_stale(test, criterion):
                    links.stale.append((name, why))
                else:
                    links.tests.append(test)
        for entry in criterion.tests:
            if not any(is_named(test.nodeid, entry) for test in links.tests):
                links.unmatched.append(entry)
        return links

    def _why_stale(self, test: Test, criterion: Criterion) -> str:
        """Why the test's bare id does not count for this criterion, or "" if it does."""
        owners = self._owners.get(test.nodeid) or self._owners_of_gone.get(test.titles[-1])
        if owners:
            is_ours = f"{self._draft.id}/{criterion.id}" in owners
            return "" if is_ours else f"belongs to {owners[0]}"
        if self._full and self._runner.base.tests:
            is_old = test.nodeid in self._runner.base.tests
        else:
            is_old = self._is_written_in_base(test)
        return "is not new since the base" if is_old else ""

    def _is_written_in_base(self, test: Test) -> bool:
        """A guess for when the base was not run: one of its test files holds the test's titles."""
        change = self._runner.change
        *suites, title = test.titles
        patterns = []
        for words in (*filter(has_token, suites), *as_typed(title)):
            patterns += ["-e", words]
        search = ("grep", "-l", "-z", "-F", "--all-match", *patterns, change.base, "--", ".")
        matches = (git.ask(change.root, *search, f":!{HOME}") or "").split("\0")
        return any(change.is_test_side(match.partition(":")[2]) for match in matches if match)

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        """Each test that a SUMMARY lists, with its criteria. Ours too, when it is verified."""
        found = defaultdict(list)
        for phase in Project(self._runner.change.root).phases():
            if settled := phase.settled():
                for criterion, names in settled.tests.items():
                    for name in names:
                        found[name].append(f"{settled.draft}/{criterion}")
        return found

    @cached_property
    def _owners_of_gone(self) -> dict[str, list[str]]:
        """The owners of names that the report has lost, by the test's own title.

        Its suite may only have been renamed. A title with no id, such as `works`, is too common
        to tell that by.
        """
        found: defaultdict[str, list[str]] = defaultdict(list)
        for name, owners in self._owners.items():
            title = name.rpartition("::")[2]
            if name not in self._runner.now.tests and has_token(title):
                found[title] += owners
        return found
