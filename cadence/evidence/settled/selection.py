"""Where the tests that a SUMMARY lists are today, after renames, moves and edits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from cadence.evidence.change.diff import Change
from cadence.evidence.change.roles import FileRoles
from cadence.evidence.python.testing.defined_tests import DefinedTest, body_digest, defined_tests
from cadence.evidence.settled.phases import RequiredTest, SettledPhases
from cadence.model.draft import Criterion
from cadence.model.recheck import ClaimedTest
from cadence.model.record import Claim, Record, Test
from cadence_pytest_plugin.protocol.nodeid import (
    as_selector,
    file_of,
    function_of,
    names_of,
    prefixes,
)


def _name(function: str) -> str:
    """A doctest's name holds its module's, which a move changes."""
    return "".join(names_of(function)[-1:]).rpartition(".")[2]


def is_named(criterion: Criterion, nodeid: str) -> bool:
    return not set(map(as_selector, criterion.tests)).isdisjoint(prefixes(nodeid))


class SettledSelection:
    """Before the run: which files to collect, and which of their tests to follow."""

    def __init__(self, tree: Change, owed: Sequence[RequiredTest]) -> None:
        self._tree, self._layout = tree, tree.layout
        self._missing = [each for each in owed if not self._stands(each[2].function)]
        named = (entry for _, criterion, _ in owed for entry in criterion.tests)
        self.selectors = {test.function for _, _, test in owed} | set(map(as_selector, named))
        self.selectors |= {file_of(test.function) for _, _, test in self._missing}
        self.selectors |= set(self._likely_files()) if self._missing else set()

    def _stands(self, function: str) -> bool:
        return ".".join(names_of(function)) in self._tree.now(file_of(function)).definitions

    @cached_property
    def _written(self) -> list[DefinedTest]:
        paths = (path for path in self._layout.files if _holds_tests(self._layout, path))
        return [each for path in paths for each in defined_tests(self._tree.now(path))]

    def _likely_files(self) -> Iterator[str]:
        digests = {test.digest for _, _, test in self._missing}
        names = {_name(test.function) for _, _, test in self._missing}
        ids = {f"{d}/{criterion.id}" for d, criterion, _ in self._missing}
        ids |= {criterion.id for _, criterion, _ in self._missing}
        words = {_name(test.function) for _, _, test in self._missing if not test.digest}
        for each in self._written:
            is_same = _name(each.nodeid) in names or body_digest(each.statement) in digests
            if is_same or not ids.isdisjoint(each.claims):
                yield each.statement.path
                words.update(each.statement.scope if is_same else ())
        # An inherited test is collected where its class is named, a doctest where it is defined.
        for path in self._layout.files if words else ():
            may_hold_tests = self._layout.runs_doctests or self._layout.is_test_module(path)
            if may_hold_tests and path.endswith(".py"):
                yield from [path] if any(w in self._tree.now(path).text for w in words) else []

    @property
    def files(self) -> list[str]:
        """A `tests:` line may name a folder."""
        places = {file_of(each) for each in self.selectors}
        return [path for path in self._layout.files if not places.isdisjoint(prefixes(path))]

    def unrun(self) -> Record:
        """The tests in those files, as far as reading can tell."""
        sources = (self._tree.now(path) for path in self.files if path.endswith(".py"))
        tests = (
            Test(
                each.nodeid,
                path=source.path,
                name=".".join(names_of(each.nodeid)),
                claims=tuple(Claim(name, "marker") for name in each.claims),
            )
            for source in sources
            for each in defined_tests(source)
        )
        return Record({test.nodeid: test for test in tests})


def _holds_tests(layout: FileRoles, path: str) -> bool:
    return path.endswith(".py") and layout.role(path) == "test"


class Heirs:
    """Pairs each listed test with today's: by id, by body, by name, and last by its link."""

    def __init__(
        self, tree: Change, record: Record, owed: Sequence[RequiredTest], ledger: SettledPhases
    ) -> None:
        self._tree, self._ledger = tree, ledger
        self.rows: defaultdict[str, list[Test]] = defaultdict(list)
        for test in record.tests.values():
            self.rows[function_of(test.nodeid)].append(test)
        criteria = (each for entry in ledger.entries for each in entry.claims.criteria)
        listed = [test for each in criteria for test in each.tests]
        self._found = {each.function: each.function for each in listed if self._is_here(each)}
        self._taken = set(self._found)
        self._pair_by(listed, lambda old: old.digest, self.digest)
        self._follow_moves(listed)
        self._pair_by([test for _, _, test in owed], lambda old: _name(old.function), _name)
        self._pair_by_links(owed)

    def _is_here(self, test: ClaimedTest) -> bool:
        return test.function in self.rows

    def of(self, test: ClaimedTest) -> list[Test]:
        return self.rows.get(self._found.get(test.function, ""), [])

    def digest(self, function: str) -> str:
        test = self.rows[function][0]
        return body_digest(self._tree.now(test.path).definitions.get(test.name))

    def _free(self) -> list[str]:
        return [function for function in self.rows if function not in self._taken]

    def _take(self, old: ClaimedTest, candidates: Iterable[str]) -> None:
        def distance(new: str) -> tuple[bool, bool]:
            return _name(new) != _name(old.function), file_of(new) != file_of(old.function)

        free = [each for each in candidates if each not in self._taken]
        if free and old.function not in self._found:
            self._found[old.function] = heir = min(free, key=distance)
            self._taken.add(heir)

    def _pair_by(
        self,
        tests: Sequence[ClaimedTest],
        old_key: Callable[[ClaimedTest], str],
        new_key: Callable[[str], str],
    ) -> None:
        lost = [each for each in tests if each.function not in self._found and old_key(each)]
        index = defaultdict(list)
        for function in self._free() if lost else ():
            index[new_key(function)].append(function)
        for each in lost:
            is_by_name = new_key is _name
            twins = index[old_key(each)]
            self._take(each, (t for t in twins if not is_by_name or self._may_be(each, t)))

    def _may_be(self, old: ClaimedTest, function: str) -> bool:
        """Many files have a `test_empty`, so a namesake counts only if its old home is gone."""
        home = self._tree.root / file_of(old.function)
        return not home.exists() or not old.digest or file_of(function) == file_of(old.function)

    def _follow_moves(self, listed: Sequence[ClaimedTest]) -> None:
        """A later settle saw the rename, and may have taken the test for its own since."""
        for test in listed:
            for name in self._ledger.later_names(test.function):
                if name in self.rows:
                    self._found.setdefault(test.function, name)
                    self._taken.add(name)

    def _pair_by_links(self, owed: Sequence[RequiredTest]) -> None:
        lost = [each for each in owed if each[2].function not in self._found]
        # Two phases may both have lost an AC-1 test. The one that lived in that file comes first.
        for same_file in (True, False):
            for draft, criterion, old in lost:
                linked = (function_of(test.nodeid) for test in self.unlisted(draft, criterion))
                home = file_of(old.function)
                self._take(old, (each for each in linked if not same_file or file_of(each) == home))

    def unlisted(self, draft: str, criterion: Criterion) -> Iterator[Test]:
        """Tests that are linked to the criterion, and that no SUMMARY accounts for."""
        ids = {f"{draft}/{criterion.id}", *({criterion.id} - self._ledger.open_ids)}
        for function in self._free():
            for test in self.rows[function]:
                if any(c.id in ids for c in test.claims) or is_named(criterion, test.nodeid):
                    yield test
