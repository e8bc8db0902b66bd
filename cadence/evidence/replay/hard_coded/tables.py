"""Branches and tables that spell out the tests' inputs with their answers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cadence.evidence.language.units import Unit
from cadence.evidence.python.written_answers import Entry
from cadence.evidence.replay.exploration import Site
from cadence.evidence.replay.hard_coded.evidence import (
    Call,
    Suspicion,
    atoms_of,
    given,
    near_calls,
    own_calls,
    told,
)
from cadence.evidence.replay.hard_coded.keys import Key, is_commonplace, sort_of
from cadence.evidence.replay.hard_coded.plan import Plan
from cadence.model.replay import Data

_LEAST_NEAR_CALLS = 5
_MOST_SHOWN = 2
_SOLVE = (
    "Compute the answer from the input, and delete the listed cases. If they are the whole rule, "
    "a criterion must state them."
)


@dataclass(frozen=True)
class _Spelled:
    """A test's call, and the entry that answers it."""

    call: Call
    entry: Entry
    arguments: Mapping[str, Data]
    """Those that the entry's key holds whole."""

    @property
    def sort(self) -> Key:
        return sort_of(self.arguments, self.call[1].result)


class TableRule:
    """Judges the new entries of one function, by the calls that reach it.

    `{"kg": "kilogram"}[unit]` and `{(2, 3): 8}[base, power]` both hold a test's input with its
    answer, and both fail on any other. What tells them apart is the key: units are a closed set,
    and pairs of numbers are not. So the rule asks three things:

    1. Are most of the entries the tests' own calls? A table with many other rows is real data.
    2. What sort of key do they have? `keys.py` says.
    3. Do near inputs get an answer of their own, or fall through to one default or an error?

    A criterion outweighs these. What it states is excused, and what it gives as an instance is not.
    """

    def __init__(self, site: Site, new: Sequence[Entry], old: Sequence[Entry], plan: Plan) -> None:
        self._new, self._has_old, self._plan = new, bool(old), plan
        found = [_spelled(call, new) for call in own_calls(site)]
        self._spelled = [each for each in found if each and not plan.states(each.entry.key)]
        listed = {entry.answer for entry in (*new, *old)}
        self._near = near_calls(site)
        self._unlisted = [
            call for call in self._near if call[1].raised or atoms_of(call[1].result) not in listed
        ]

    def judge(self, unit: Unit) -> Suspicion | None:
        spelled = sorted(self._spelled, key=lambda each: -each.sort)
        if not spelled or not self._is_mostly_tested():
            return None
        reason, is_sure = self._reason(spelled)
        if not reason:
            return None
        calls = [told(each.call, "In a test") for each in spelled[:_MOST_SHOWN]]
        calls += [told(call, "Near it") for call in self._contrasts(spelled[0])]
        line = spelled[0].entry.statement.first
        return Suspicion(unit, line, reason, is_sure, _SOLVE, tuple(calls))

    def _reason(self, spelled: Sequence[_Spelled]) -> tuple[str, bool]:
        """What to say, if anything, and whether it refuses. The most telling key comes first."""
        count, sort = len({each.entry for each in spelled}), spelled[0].sort
        what = "a test's input with its answer"
        if count > 1:
            what = f"{count} of its tests' inputs with their answers"
        falls_through = self._falls_through()
        if self._has_only_instances(spelled, falls_through):
            return f"it spells out {what}, which the criteria give only as an instance", True
        # A guard such as `if status == 404: return None` is worth nobody's time.
        is_notable = sort >= Key.UNCLEAR and not is_commonplace(spelled[0].call[1].result)
        if falls_through:
            is_sure = sort is Key.BULK or self._are_samples(spelled)
            reason = f"it spells out {what}, and has no answer for inputs near them"
        else:
            # Beside a general rule, one odd input may need a fix. A whole list of data never does.
            is_sure = sort is Key.BULK
            reason = f"it spells out {what}, apart from the rule for other inputs"
        return reason if is_sure or is_notable else "", is_sure

    def _are_samples(self, spelled: Sequence[_Spelled]) -> bool:
        """Whether the keys are a few scattered points of an endless domain."""
        sorts = [each.sort for each in spelled]
        # Tests like to try 0, 1 and 2 as well, so two such keys count as one sample.
        samples = sorts.count(Key.SAMPLE) + sorts.count(Key.EDGE) // 2
        is_endless = Key.SAMPLE in sorts and samples > max(1, sorts.count(Key.NAME))
        return is_endless and not self._is_a_grid()

    def _is_mostly_tested(self) -> bool:
        """Only the entries that stand with a tested one count: in its table, or among branches."""
        tested = {each.entry for each in self._spelled}
        places = {_place(entry) for entry in tested}
        keys = {entry.key for entry in self._new if _place(entry) in places}
        is_bulk = any(each.sort is Key.BULK and not _place(each.entry) for each in self._spelled)
        return is_bulk or 2 * len({entry.key for entry in tested}) > len(keys)

    def _is_a_grid(self) -> bool:
        """Whether the keys are neighbouring numbers, as months or the zones of a fare table are."""
        points = []
        for each in self._spelled:
            parts = [part for value in each.arguments.values() for part in value.walk()]
            if any(part.kind not in ("int", "tuple") for part in parts):
                return False
            points.append([part.value for part in parts if part.kind == "int"])
        cells = math.prod(max(axis) - min(axis) + 1 for axis in zip(*points, strict=False))
        # A table of pairs may give each pair in one order only.
        return bool(cells <= len(points) if len(points[0]) == 1 else cells < 2 * len(points))

    def _falls_through(self) -> bool:
        """Whether all near inputs get a listed answer, an error, or one and the same default."""
        defaults = {str(answer.result) for _, answer in self._unlisted if not answer.raised}
        return len(self._near) >= _LEAST_NEAR_CALLS and len(defaults) <= 1

    def _has_only_instances(self, spelled: Sequence[_Spelled], falls_through: bool) -> bool:
        """Whether the criteria speak of more cases than the code has.

        An example may well list a whole table of names, and a table that grows is no new rule.
        """
        keys = {each.entry.key for each in spelled}
        if self._has_old or spelled[0].sort is Key.EDGE or keys != {e.key for e in self._new}:
            return False
        if spelled[0].sort is Key.NAME and falls_through:
            return all(map(self._plan.calls_an_instance, keys))
        return any(self._plan.calls_an_instance(k) or self._plan.has_in_an_example(k) for k in keys)

    def _contrasts(self, spelled: _Spelled) -> list[Call]:
        """Near calls that miss the entry. One of about the test's size is the most convincing."""
        trial, answer = spelled.call
        missing = [call for call in self._unlisted or self._near if call[1].result != answer.result]
        missing.sort(key=lambda c: (c[0].seed != trial.seed, abs(len(str(c[0])) - len(str(trial)))))
        return missing[:_MOST_SHOWN]


def _place(entry: Entry) -> object:
    """The table that an entry is in. None for a branch."""
    return entry.statement if entry.is_a_row else None


def _spelled(call: Call, entries: Sequence[Entry]) -> _Spelled | None:
    """The entry with the call's result, whose key is one or more of its arguments and no more."""
    trial, answer = call
    atoms = {name: atoms_of(value) for name, value in given(trial).items()}
    everything, result = frozenset().union(*atoms.values()), atoms_of(answer.result)
    for entry in sorted(entries, key=lambda entry: -len(entry.key)):
        statement = entry.statement
        ran = entry.is_a_row or not answer.lines.get(statement.path, frozenset()).isdisjoint(
            statement.lines
        )
        if ran and entry.answer == result and entry.key <= everything:
            whole = {n: v for n, v in given(trial).items() if atoms[n] and atoms[n] <= entry.key}
            scalars = [(name, value) for name, value in whole.items() if not value.parts]
            if len(entry.key) == 1 and scalars:
                whole = dict(scalars[:1])  # Other arguments may hold that one value by chance.
            if whole:
                return _Spelled(call, entry, whole)
    return None
