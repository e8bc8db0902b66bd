"""Guesses which variants the searches will ask for next, so that other cores can run them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from cadence.evidence.checks.observed.values import ValueRule
from cadence.evidence.results.differences import Gap
from cadence.evidence.results.matrix import Matrix, MutantResult, Observation
from cadence.evidence.runs.launcher import Job
from cadence.evidence.runs.variant_runner import VariantRunner
from cadence.evidence.verdict.probe import Probe
from cadence.sandbox.variant import TestRun

_MOST_SEARCHES = 12


@dataclass(frozen=True)
class LikelyStep:
    """One variant that a search would try, if none before it is caught."""

    probe: Probe
    own: Sequence[str]
    """The tests whose catch would end the search."""
    tests: Sequence[str]
    """All that would run."""


class _Search:
    """Its steps are made only as far as somebody looks."""

    def __init__(self, steps: Iterable[LikelyStep]) -> None:
        self._made: list[LikelyStep] = []
        self._rest = iter(steps)

    def __iter__(self) -> Iterator[LikelyStep]:
        yield from self._made
        for step in self._rest:
            self._made.append(step)
            yield step


class Lookahead:
    """Each criterion and each unit is a search that tries variants in turn until one is caught.

    So a search is sure to want its first variant that has no result, and less sure of each after
    that. The first of every search thus comes before the second of any. A wrong guess wastes a run,
    and changes no verdict.
    """

    def __init__(self, matrix: Matrix, runner: VariantRunner, rule: ValueRule) -> None:
        self._matrix, self._runner, self._rule = matrix, runner, rule
        self._guesses: dict[tuple[str, str], bool] = {}
        """Whether a run that has been made seems to be a catch, by variant and test."""
        self._searches: dict[Hashable, _Search] = {}

    def plan(self, name: Hashable, steps: Iterable[LikelyStep]) -> None:
        """Note a search that is to come. `steps` is read only if there is a core to spare."""
        self._searches[name] = _Search(steps)

    def drop(self, name: Hashable) -> None:
        """That search is over."""
        self._searches.pop(name, None)

    def update(self) -> None:
        """Tell the lanes of the likeliest runs that are not ready yet."""
        room = self._runner.lanes.room
        if not room:
            return
        ranked: list[tuple[int, Job]] = []
        foreseen = set(self._guesses)
        for search in islice(self._searches.values(), _MOST_SEARCHES):
            ranked += enumerate(islice(self._jobs_of(search, foreseen), room))
        ranked.sort(key=lambda pair: pair[0])
        self._runner.lanes.foresee([job for _, job in ranked[:room]])

    def note(self, probe: Probe, tests: Sequence[str], run: TestRun) -> None:
        """Guess from a run that is not in the matrix yet whether each test catches the variant."""
        if not self._runner.lanes.room:
            return
        reached = run.reached or not probe.tells_if_reached
        for nodeid in tests:
            seen = self._rule.observe(run.record.tests.get(nodeid), probe.kind, reached)
            self._guesses[probe.variant.id, nodeid] = _may_be_a_catch(seen)

    def _jobs_of(self, search: _Search, foreseen: set[tuple[str, str]]) -> Iterator[Job]:
        """`foreseen` has what will have been run by then, by variant and test."""
        for step in search:
            name = step.probe.variant.id
            known = self._matrix.results_of(name)
            missing = [n for n in step.tests if n not in known and (name, n) not in foreseen]
            if not set(missing).isdisjoint(step.own):
                foreseen.update((name, nodeid) for nodeid in missing)
                job = step.probe.job(self._runner, missing)
                if run := self._runner.lanes.peek(job):
                    self.note(step.probe, missing, run)
                else:
                    yield job
            for nodeid in step.own:
                if nodeid in known and known[nodeid].result is MutantResult.KILLED:
                    return
                if nodeid not in known and self._guesses.get((name, nodeid)):
                    return


def _may_be_a_catch(seen: Observation) -> bool:
    """The prober may find that what differs outside the results is the company's doing."""
    if seen.result is not MutantResult.KILLED_BY_WEAK_CHECK:
        return seen.result is MutantResult.KILLED
    return all(each.gap is Gap.VALUE for each in seen.differences if each.is_in_result)
