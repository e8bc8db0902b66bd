"""Pairs each old test with the test that it is today, after renames, moves and edits."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Old = TypeVar("Old")


def _same_for_all(test: object) -> Hashable:
    return "any test"


@dataclass(frozen=True)
class Key(Generic[Old]):
    """One way to recognise an old test among today's, which are given by their ids.

    Two tests match if `of_old` and `of_new` give equal values, and `allows` agrees. Leave out the
    first two for a rule that is no equality, such as "the new name extends the old one".
    """

    of_old: Callable[[Old], Hashable] = _same_for_all
    """None if this key cannot recognise that test."""
    of_new: Callable[[str], Hashable] = _same_for_all
    allows: Callable[[Old, str], bool] | None = None
    distance: Callable[[Old, str], tuple[int, ...]] | None = None
    """Chooses among twins, which are tests that all match: the least wins, and then the first."""

    def choose(self, old: Old, twins: Iterable[str]) -> str | None:
        """The best of the tests whose value equals the old test's, or None if none is allowed."""
        allows, distance = self.allows, self.distance
        allowed = (new for new in twins if allows is None or allows(old, new))
        if distance is None:
            return next(allowed, None)
        return min(allowed, key=lambda new: distance(old, new), default=None)


class Matcher:
    """Pairs old tests with today's, one to one, by an ordered list of keys.

    Every old test is tried with one key before any is tried with the next, so put the surest key
    first. Say that `test_a` and `test_b` swap their names. With the keys `[body, name]`, each is
    paired with its own body, and with `[name, body]` both look edited.

    It knows nothing of a language or a test runner: the keys do.
    """

    def __init__(self, today: Iterable[str]) -> None:
        self.pairs: dict[str, str] = {}
        """Today's id by the old id, in the order in which they were paired."""
        self._free = dict.fromkeys(today)

    @property
    def free(self) -> Collection[str]:
        """Today's tests that no old test is paired with, in their order."""
        return self._free.keys()

    def match(
        self, old: Collection[Old], keys: Sequence[Key[Old]], id_of: Callable[[Old], str] = str
    ) -> None:
        """Adds to `pairs`. An id that is paired already, here or by an earlier call, stays so."""
        for key in keys:
            self._match_by(key, old, id_of)

    def assign(self, old_id: str, new_id: str) -> None:
        """Adds a pair that is known for a fact, even if another old test has `new_id` too."""
        self.pairs.setdefault(old_id, new_id)
        self._free.pop(new_id, None)

    def _match_by(self, key: Key[Old], old: Collection[Old], id_of: Callable[[Old], str]) -> None:
        index = None
        for test in old:
            if id_of(test) in self.pairs:
                continue
            value = key.of_old(test)
            if value is None:
                continue
            if index is None:  # A value may cost the parsing of a file, and mostly nothing is lost.
                index = self._free_by_value(key)
            twins = index[value]
            chosen = key.choose(test, twins)
            if chosen is not None:
                twins.remove(chosen)
                self.assign(id_of(test), chosen)

    def _free_by_value(self, key: Key[Old]) -> defaultdict[Hashable, list[str]]:
        index: defaultdict[Hashable, list[str]] = defaultdict(list)
        for new in self._free:
            index[key.of_new(new)].append(new)
        return index
