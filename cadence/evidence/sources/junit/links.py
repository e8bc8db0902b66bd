"""Which tests in a JUnit report are linked to which criteria."""

import re
from collections import defaultdict
from functools import cached_property

from cadence.evidence.sources.junit.runner import Runs
from cadence.formats.external.junit_results import Result
from cadence.model.draft import Criterion, Draft
from cadence.model.proof import Excerpt
from cadence.workspace.project import HOME, Project
from cadence.workspace.repository import git
from cadence_pytest_plugin.protocol import claims

_TOKEN = re.compile(r"(?i)(?:\d+-\d+/)?AC-\d+")
# Go reports `t.Run("AC-1: halves")` in TestHalf as `TestHalf/AC-1:_halves`. A full id stays whole.
_SUBTEST = re.compile(r"(?i)(?:\d\d+-\d\d+/(?=AC-\d)|[^/])+")


def claims_of(test: Result) -> set[str]:
    """A title is prose or, where the language has no other way, an identifier."""
    found: set[str] = set()
    for title in test.titles:
        if " " in title:
            found.update(claims.in_text(title))
            continue
        for part in _SUBTEST.findall(title):
            found.update(claims.in_text(part.replace("_", " ")), claims.in_name(part))
    return found


def _as_typed(title: str) -> list[str]:
    """The words to look for in a test's source: for a Go subtest, those of each level."""
    if " " in title or not re.match(r"(Test|Fuzz)\w*/", title):
        return [title]
    function, *subtests = _SUBTEST.findall(title)
    return [function, *(subtest.replace("_", " ") for subtest in subtests)]


def without_tokens(name: str) -> str:
    return " ".join(re.findall(r"\w+", _TOKEN.sub("", name)))


def written(path: str, source: bytes | None, title: str) -> Excerpt | None:
    """The line that holds the title, and the lines indented under it."""
    title = _as_typed(title)[-1]
    text = (source or b"").decode(errors="replace").replace("\r\n", "\n")
    under = r"(?:\n+\1[ \t].*)*(?:\n+\1(?:[})\]]|end\b).*)?"
    shape = rf"^([ \t]*+).*?(?:['\"`]|\b){re.escape(title)}['\"`(].*{under}"
    found = re.search(shape, text, re.MULTILINE) if title in text else None
    return Excerpt(path, text.count("\n", 0, found.start()) + 1, found[0]) if found else None


def is_named(name: str, selector: str) -> bool:
    """By its whole name, by its own title, or by a suite or Go test around it."""
    if f"::{selector}::" in f"::{name}::":
        return True
    title = name.rpartition("::")[2]
    levels = _as_typed(title)
    return len(levels) > 1 and (selector in levels or title.startswith(f"{selector}/"))


class JunitLinks:
    def __init__(self, runs: Runs, draft: Draft, full: bool) -> None:
        self._runs, self._draft, self._full = runs, draft, full

    def of(self, criterion: Criterion) -> tuple[list[str], dict[str, str]]:
        """Its tests, and those whose bare token does not count, each with the reason."""
        linked, stale = [], {}
        for name, test in self._runs.now.tests.items():
            found = claims_of(test)
            is_listed = any(is_named(name, entry) for entry in criterion.tests)
            if is_listed or f"{self._draft.id}/{criterion.id}" in found:
                linked.append(name)
            elif criterion.id in found:
                if why := self._why_stale(name, test, criterion):
                    stale[name] = why
                else:
                    linked.append(name)
        return linked, stale

    def _why_stale(self, name: str, test: Result, criterion: Criterion) -> str:
        if owners := self._owners.get(name) or self._owners_of_gone.get(test.titles[-1]):
            is_ours = f"{self._draft.id}/{criterion.id}" in owners
            return "" if is_ours else f"belongs to {owners[0]}"
        if self._full and self._runs.base.tests:
            is_old = name in self._runs.base.tests
        else:
            is_old = self._is_written_in_base(test)
        return "is not new since the base" if is_old else ""

    def _is_written_in_base(self, test: Result) -> bool:
        change = self._runs.change
        titles = [t for t in test.titles[:-1] if _TOKEN.search(t)] + _as_typed(test.titles[-1])
        patterns = (word for title in titles for word in ("-e", title))
        search = ("grep", "-l", "-z", "-F", "--all-match", *patterns, change.base, "--", ".")
        found = (git.ask(change.root, *search, f":!{HOME}") or "").split("\0")
        return any(change.is_test_side(each.partition(":")[2]) for each in found if each)

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        """Each test that a SUMMARY lists, with its criteria. Ours too, when it is verified."""
        found = defaultdict(list)
        for phase in Project(self._runs.change.root).phases():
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
            if name not in self._runs.now.tests and _TOKEN.search(title):
                found[title] += owners
        return found
