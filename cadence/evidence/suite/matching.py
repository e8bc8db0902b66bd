"""Where each of the base's tests is today."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from cadence.evidence.python.testing.bodies import outline_of
from cadence.evidence.python.testing.defined_tests import body_digest
from cadence.evidence.python.testing.failures import lacks_a_name
from cadence.evidence.runs.executor import Executor
from cadence.model.record import Record, Test
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of, names_of


class SuiteMatches:
    """Pairs each old test with the test that it is today, by name or else by body."""

    def __init__(
        self, executor: Executor, now: Record, old: Sequence[Test], by_words: bool
    ) -> None:
        """`by_words` also pairs a test with one that extends its name, whatever their bodies."""
        self._by_words = by_words
        self._change = executor.change
        self._now: defaultdict[str, list[Test]] = defaultdict(list)
        for test in now.tests.values():
            self._now[function_of(test.nodeid)].append(test)
        was: defaultdict[str, list[Test]] = defaultdict(list)
        for test in old:
            was[function_of(test.nodeid)].append(test)
        self.moved = self._moves(was)
        self.of: dict[str, Test] = {}
        for function, tests in was.items():
            self._pair_rows(tests, self._now.get(self.moved.get(function, function), []))

    def _moves(self, was: dict[str, list[Test]]) -> dict[str, str]:
        gone = {function: tests[0] for function, tests in was.items() if function not in self._now}
        new = {f: tests[0] for f, tests in self._now.items() if gone and f not in was}
        new = {function: test for function, test in new.items() if self._is_new(test)}
        moves = self._twins(gone, new, self.digest)
        # A test is often renamed together with the function that it tests.
        lacking = {f: t for f, t in gone.items() if f not in moves and lacks_a_name(t.failure)}
        new = {function: test for function, test in new.items() if function not in moves.values()}
        moves |= self._twins(lacking, new, self._outline) if lacking else {}
        if self._by_words:
            free = [function for function in new if function not in moves.values()]
            moves |= dict(self._namesakes([each for each in gone if each not in moves], free))
        return moves

    def _namesakes(self, gone: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
        """A new test beside a lost one, whose name only adds words to that one's."""
        for function in gone:
            home, words = _place_and_words(function)
            longer = (n for n in new if (at := _place_and_words(n))[0] == home and words < at[1])
            if len(words) > 1 and (heir := next(longer, None)):
                new.remove(heir)
                yield function, heir

    def _twins(
        self, gone: dict[str, Test], new: dict[str, Test], key: Callable[[Test, bool], str]
    ) -> dict[str, str]:
        arrivals, moves = defaultdict(list), {}
        for function, test in new.items():
            arrivals[key(test, True)].append(function)
        for function, test in gone.items():
            if (digest := key(test, False)) and (twins := arrivals.get(digest)):
                twins.sort(key=lambda twin: names_of(twin)[-1:] != names_of(function)[-1:])
                moves[function] = twins.pop(0)
        return moves

    def _outline(self, test: Test, now: bool) -> str:
        """Its structure and its values, without any name."""
        source = (self._change.now if now else self._change.before)(test.path)
        written = source.definitions.get(test.name)
        return outline_of(written)

    def _is_new(self, test: Test) -> bool:
        module, dotted = file_of(test.nodeid), ".".join(names_of(test.nodeid))
        return (
            module in self._change.files and dotted not in self._change.before(module).definitions
        )

    def digest(self, test: Test, now: bool) -> str:
        if test.kind == "doctest":
            return " ".join(test.docstring.split())
        source = (self._change.now if now else self._change.before)(test.path)
        return body_digest(source.definitions.get(test.name))

    def _pair_rows(self, old: list[Test], new: list[Test]) -> None:
        """Equal values first, then equal ids. A row that takes a lost one's place is its edit."""
        free, waiting = list(new), old
        for key in (_values, _label, _anything):
            index = defaultdict(list)
            for test in reversed(free):
                index[key(test)].append(test)
            for test in waiting:
                if key(test) is not None and (twins := index[key(test)]):
                    self.of[test.nodeid] = twins.pop()
            free = [test for twins in index.values() for test in reversed(twins)]
            waiting = [test for test in waiting if test.nodeid not in self.of]


def _place_and_words(function: str) -> tuple[str, set[str]]:
    place, _, name = function.rpartition("::")
    return place, {word.lower() for word in re.findall(r"[A-Z]?[^\W_A-Z]+", name)}


def _values(test: Test) -> str | None:
    return test.params_digest or None


def _label(test: Test) -> str | None:
    return test.nodeid.removeprefix(function_of(test.nodeid))


def _anything(test: Test) -> str | None:
    return ""
