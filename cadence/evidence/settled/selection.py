"""Which files to collect, so that every settled test is found, even one that has moved."""

from collections.abc import Iterator, Sequence

from cadence.evidence.change.diff import Change
from cadence.evidence.language.protocol import DefinedTest
from cadence.evidence.language.syntax import body_digest
from cadence.evidence.settled.names import dotted_name, short_name
from cadence.evidence.settled.phases import RequiredTest
from cadence.model.record import Claim, Record, Test
from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import as_selector, file_of, prefixes


class SettledSelection:
    """Before the run: which files to collect, and which of their tests to trace.

    It only reads, and errs towards too many files. `SettledMatches` pairs the tests after the run.
    """

    def __init__(self, tree: Change, required: Sequence[RequiredTest]) -> None:
        self._tree, self._roles = tree, tree.layout
        self.selectors: set[str] = set()
        missing = []
        for test in required:
            function = test.claimed.function
            self.selectors.add(function)
            self.selectors.update(map(as_selector, test.criterion.tests))
            if dotted_name(function) not in tree.code(file_of(function)).definitions:
                self.selectors.add(file_of(function))
                missing.append(test)
        if missing:
            self.selectors.update(self._likely_files(missing))

    @property
    def files(self) -> list[str]:
        """The files that the selectors name. A `tests:` line may name a whole folder."""
        places = set(map(file_of, self.selectors))
        files = [path for path in self._roles.files if not places.isdisjoint(prefixes(path))]
        return sorted({*files, *filter(is_draft, places)})  # Git may ignore a DRAFT.

    def unrun(self) -> Record:
        """The tests in those files, as far as reading can tell."""
        tests = {}
        for path in self.files:
            if not (self._tree.is_code(path) or is_draft(path)):
                continue
            for defined in self._tree.language(path).defined_tests(self._tree.code(path)):
                nodeid = defined.nodeid
                claims = tuple(Claim(name, "marker") for name in defined.claims)
                tests[nodeid] = Test(nodeid, path=path, name=dotted_name(nodeid), claims=claims)
        return Record(tests)

    def _likely_files(self, missing: Sequence[RequiredTest]) -> Iterator[str]:
        """The files that hold a test with the name, the body or the link of a missing one."""
        digests: set[str] = set()
        names: set[str] = set()
        ids: set[str] = set()
        # An inherited test is collected where its class is named, a doctest where it is defined.
        # Neither has a `def test_` there, so we search the text of the files for these words.
        words = set()
        for test in missing:
            name = short_name(test.claimed.function)
            names.add(name)
            digests.add(test.claimed.digest)
            ids.update((test.criterion.id, f"{test.draft}/{test.criterion.id}"))
            if not test.claimed.digest:
                words.add(name)
        for defined in self._defined_tests(missing):
            if short_name(defined.nodeid) in names or body_digest(defined.statement) in digests:
                words.update(defined.statement.scope)
                yield defined.statement.path
            elif not ids.isdisjoint(defined.claims):
                yield defined.statement.path
        if words:
            yield from self._files_that_mention(words)

    def _defined_tests(self, missing: Sequence[RequiredTest]) -> Iterator[DefinedTest]:
        # An example moves only with its phase's folder.
        drafts = tuple(f"/{test.draft}-DRAFT.md" for test in missing)
        for path in self._roles.files:
            is_test_code = self._tree.is_code(path) and self._roles.role(path) == "test"
            if is_test_code or path.endswith(drafts):
                yield from self._tree.language(path).defined_tests(self._tree.code(path))

    def _files_that_mention(self, words: set[str]) -> Iterator[str]:
        for path in self._roles.files:
            may_hold_tests = self._roles.runs_doctests or self._roles.is_test_module(path)
            if may_hold_tests and path.endswith(".py"):
                text = self._tree.now(path).text
                if any(word in text for word in words):
                    yield path
