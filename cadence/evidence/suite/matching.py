"""Where each of the base's tests is today."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import SequenceMatcher

from cadence.evidence.change.diff import Change
from cadence.evidence.change.matching import Key, Matcher
from cadence.evidence.language.syntax import Source, body_digest
from cadence.evidence.python.testing.bodies import outline_of
from cadence.evidence.python.testing.failures import lacks_a_name
from cadence.evidence.suite.rows import Rows
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of

_LEAST_LIKENESS = 0.6


class SuiteMatches:
    """Pairs each of the base's tests with the test that it is today.

    Test functions are paired first, and then the parameter sets within each pair of functions.
    """

    def __init__(
        self, change: Change, now: Record, old: Sequence[Test], rows: Rows, by_words: bool
    ) -> None:
        """`by_words` also pairs a test with one that extends its name, whatever their bodies."""
        self._change = change
        self._old, self._now = by_function(old), by_function(now.tests.values())
        self.moved = self._moves(by_words)
        """Today's id of each test function that was renamed or moved, by its old id."""
        self.of: dict[str, Test] = {}
        """Today's test, by the old one's node id. A lost test is absent."""
        for function, tests in self._old.items():
            current = self._now.get(self.moved.get(function, function), [])
            self.of |= match_parameter_sets(tests, current, rows.pair_failing(tests, current))

    def _moves(self, by_words: bool) -> dict[str, str]:
        lost = [function for function in self._old if function not in self._now]
        if not lost:
            return {}
        keys = [
            Key(self._old_body, self._new_body, _share_a_file, _prefer_the_same_name),
            Key(self._old_body, self._new_body, distance=_prefer_the_same_name),
            Key(self._old_outline, self._new_outline, distance=_prefer_the_same_name),
        ]
        if by_words:
            keys.append(Key(_place_of, _place_of, allows=_extends_the_name))
            keys.append(Key(file_of, file_of, allows=self._is_retitled, distance=self._distance))
        matcher = Matcher(filter(self._is_new, self._now))
        matcher.match(lost, keys)
        return matcher.pairs

    def _is_new(self, function: str) -> bool:
        """Whether the work wrote it. The old tests that we were given may not be all of them."""
        module, dotted = file_of(function), ".".join(names_of(function))
        if function in self._old or module not in self._change.files:
            return False
        return dotted not in self._change.old_code(module).definitions

    def _is_retitled(self, old: str, new: str) -> bool:
        """A title says what a test expects, so "returns 3" becomes "returns 4" along with its body."""
        return bool(self._old[old][0].titles) and self._likeness(old, new) >= _LEAST_LIKENESS

    def _distance(self, old: str, new: str) -> tuple[int]:
        return (round(-1000 * self._likeness(old, new)),)

    def _likeness(self, old: str, new: str) -> float:
        """Of the two tests' words, from 0 to 1."""
        change, was, now = self._change, self._old[old][0], self._now[new][0]
        before = change.old_code(was.path).whole(change.old_definition(was))
        today = change.code(now.path).whole(change.definition(now))
        words = (re.findall(r"\w+", " ".join(lines)) for lines in (before, today))
        return SequenceMatcher(None, next(words), next(words)).ratio() if before and today else 0

    def _old_body(self, function: str) -> str | None:
        return _body(self._old[function][0], self._change.old_code) or None

    def _new_body(self, function: str) -> str:
        return _body(self._now[function][0], self._change.code)

    def _old_outline(self, function: str) -> str | None:
        """The body without its names, if the old test fails today for want of a name.

        A test is often renamed with the function that it tests: `test_cost`, which called `cost`,
        is now `test_price` and calls `price`.
        """
        test = self._old[function][0]
        if not lacks_a_name(test.failure):
            return None
        return outline_of(self._change.before(test.path).definitions.get(test.name)) or None

    def _new_outline(self, function: str) -> str:
        test = self._now[function][0]
        return outline_of(self._change.now(test.path).definitions.get(test.name))


def by_function(tests: Iterable[Test]) -> dict[str, list[Test]]:
    """The parameter sets of each test function, in their order."""
    groups: dict[str, list[Test]] = {}
    for test in tests:
        groups.setdefault(function_of(test.nodeid), []).append(test)
    return groups


def match_parameter_sets(
    old: Sequence[Test], new: Sequence[Test], known: Mapping[str, str | None]
) -> dict[str, Test]:
    """Today's parameter set by the old one's node id, within one test function.

    `known` gives today's id of some, or None for one that is lost. Of the rest, equal values come
    first, then equal ids, and a set that takes a lost one's place is its edit.
    """
    today = {test.nodeid: test for test in new}
    position = {test.nodeid: index for index, test in enumerate(new)}
    last_alike = {test.params_digest: index for index, test in enumerate(new)}

    def turn(old_test: Test, nodeid: str) -> tuple[int, int]:
        """Sets are dealt in their order, but among those whose values look alike, last first."""
        return last_alike[today[nodeid].params_digest], -position[nodeid]

    keys: list[Key[Test]] = [
        Key(lambda test: test.params_digest or None, lambda nodeid: today[nodeid].params_digest),
        Key(lambda test: _label(test.nodeid), _label),
        Key(distance=turn),
    ]
    matcher = Matcher(today)
    for old_id, new_id in known.items():
        if new_id in today:
            matcher.assign(old_id, new_id)
    rest = [test for test in old if test.nodeid not in known]
    matcher.match(rest, keys, id_of=lambda test: test.nodeid)
    return {old_id: today[new_id] for old_id, new_id in matcher.pairs.items()}


def _label(nodeid: str) -> str:
    return nodeid.removeprefix(function_of(nodeid))


def _body(test: Test, version: Callable[[str], Source]) -> str:
    if test.kind == "doctest":
        return " ".join(test.docstring.split())
    return body_digest(version(test.path).definitions.get(test.name))


def _share_a_file(old: str, new: str) -> bool:
    return file_of(old) == file_of(new)


def _prefer_the_same_name(old: str, new: str) -> tuple[bool]:
    return (names_of(old)[-1:] != names_of(new)[-1:],)


def _place_of(function: str) -> str:
    """Its module, with its class if it has one."""
    return function.rpartition("::")[0]


def _extends_the_name(old: str, new: str) -> bool:
    """Whether the new name only adds words, as `test_fee_is_capped` does to `test_fee`.

    A bare `test` has too few words, since every name extends it.
    """
    words = _words_of(old)
    return len(words) > 1 and words < _words_of(new)


def _words_of(function: str) -> set[str]:
    name = function.rpartition("::")[2]
    return {word.lower() for word in re.findall(r"[A-Z]?[^\W_A-Z]+", name)}
