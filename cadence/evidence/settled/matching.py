"""Where the tests that a SUMMARY lists are today, after renames, moves and edits."""

from collections.abc import Iterator, Sequence

from cadence.evidence.change.diff import Change
from cadence.evidence.change.matching import Key, Matcher
from cadence.evidence.language.syntax import body_digest
from cadence.evidence.settled.names import is_named, short_name
from cadence.evidence.settled.phases import RequiredTest, SettledPhases
from cadence.evidence.suite.matching import by_function
from cadence.model.draft import Criterion
from cadence.model.recheck import ClaimedTest
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of


class SettledMatches:
    """Pairs each test function that a SUMMARY lists with the one that it is today.

    The sure keys are its id, its body, and a rename that a later SUMMARY records. They are tried
    on every listed test, so that none can be taken for another phase's. The guesses, its name and
    then its link, are tried only on the tests that are `required`.
    """

    def __init__(
        self, tree: Change, record: Record, required: Sequence[RequiredTest], settled: SettledPhases
    ) -> None:
        self._tree, self._settled = tree, settled
        self.functions = by_function(record.tests.values())
        """Today's test functions, each with its parameter sets."""
        self._matcher = Matcher(self.functions)

        listed = settled.listed_tests()
        sure_keys: list[Key[ClaimedTest]] = [
            Key(_id_of, lambda function: function),
            Key(lambda old: old.digest or None, self.digest, distance=_distance),
        ]
        self._matcher.match(listed, sure_keys, _id_of)
        self._follow_recorded_moves(listed)

        def distance(old: RequiredTest, function: str) -> tuple[bool, bool]:
            return _distance(old.claimed, function)

        guesses = [
            Key(_name_of, short_name, allows=self._may_be_namesake, distance=distance),
            # Two phases may both have lost an AC-1 test. The one that lived in that file is first.
            Key(_file_of, file_of, allows=self._has_its_link, distance=distance),
            Key(allows=self._has_its_link, distance=distance),
        ]
        self._matcher.match(required, guesses, lambda old: old.claimed.function)

    def current(self, claimed: ClaimedTest) -> list[Test]:
        """The parameter sets of the function that it is today, or none if it is lost."""
        function = self._matcher.pairs.get(claimed.function)
        return self.functions[function] if function else []

    def digest(self, function: str) -> str:
        """The digest of the body of one of today's test functions."""
        test = self.functions[function][0]
        return body_digest(self._tree.code(test.path).definitions.get(test.name))

    def unlisted(self, draft: str, criterion: Criterion) -> Iterator[Test]:
        """Today's tests that are linked to the criterion, and that no SUMMARY accounts for."""
        for function in self._matcher.free:
            for test in self.functions[function]:
                if self._is_linked(test, draft, criterion):
                    yield test

    def _follow_recorded_moves(self, listed: Sequence[ClaimedTest]) -> None:
        """A later settle saw the rename, and may have taken the test for its own since."""
        for claimed in listed:
            for function in self._settled.later_names(claimed.function):
                if function in self.functions:
                    self._matcher.assign(claimed.function, function)

    def _may_be_namesake(self, old: RequiredTest, function: str) -> bool:
        """Whether a test of the same name can be the old one.

        Many files have a `test_empty`, so one in another file counts only if the old file is gone.
        A doctest or an inherited test has no digest, and nothing but its name to be found by.
        """
        home = _file_of(old)
        if file_of(function) == home or not old.claimed.digest:
            return True
        return not (self._tree.root / home).exists()

    def _has_its_link(self, old: RequiredTest, function: str) -> bool:
        tests = self.functions[function]
        return any(self._is_linked(test, old.draft, old.criterion) for test in tests)

    def _is_linked(self, test: Test, draft: str, criterion: Criterion) -> bool:
        """Whether it claims the criterion. A bare `AC-1` does not, if an open DRAFT has one too."""
        ids = {f"{draft}/{criterion.id}"}
        if criterion.id not in self._settled.open_ids:
            ids.add(criterion.id)
        return any(claim.id in ids for claim in test.claims) or is_named(criterion, test.nodeid)


def _id_of(old: ClaimedTest) -> str:
    return old.function


def _name_of(old: RequiredTest) -> str | None:
    return short_name(old.claimed.function) or None


def _file_of(old: RequiredTest) -> str:
    return file_of(old.claimed.function)


def _distance(old: ClaimedTest, function: str) -> tuple[bool, bool]:
    """Among twins, one with the same name wins, and then one in the same file."""
    is_renamed = short_name(function) != short_name(old.function)
    is_moved = file_of(function) != file_of(old.function)
    return is_renamed, is_moved
