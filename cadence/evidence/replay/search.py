"""Finds inputs that tell two versions of the code apart, shrinks them, and makes sure of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from cadence.evidence.replay.comparison import Mismatch, Place, mismatches, unsteady_places
from cadence.evidence.replay.exploration import Site
from cadence.evidence.replay.variation import oddness, smaller
from cadence.evidence.runs.replay_runner import ReplayRunner, Trial
from cadence.model.replay import Answer, Data, Status

_MOST_KINDS = 4
"""Of differences in one function."""
_MOST_CONFIRMED = 12
_ROUNDS_OF_SHRINKING = 3
_SMALLER_FORMS = 30
_ASKED_OF_ORDER = 60


@dataclass(frozen=True)
class Finding:
    """One input on which the versions differ."""

    site: Site
    trial: Trial
    old: Answer
    new: Answer
    mismatches: Sequence[Mismatch]

    @cached_property
    def oddness(self) -> tuple[float, ...]:
        return oddness(self.trial.arguments, self.trial.seed.arguments)

    @cached_property
    def kind(self) -> object:
        """Equal for findings that are likely to have one cause.

        Those run the same lines in each version, and their outcomes are of the same sort.
        """
        return self.site.function, _course(self.old), _course(self.new)


class DifferenceSearch:
    """Compares the new code with the base's, on the inputs that the sites were explored with.

    1. The base gets the same inputs, many in one fork.
    2. Of each kind of finding the smallest is kept, and shrunk while it stays of that kind.
    3. Each is tried by itself: on the new code, twice on the base, and on the new code again.
       What differs between two runs of one version is dropped. A clock that ticks between the two
       versions' runs therefore shows as unsteady too.
    4. One that is only a matter of order must survive another hash seed.
    """

    def __init__(self, runner: ReplayRunner) -> None:
        self._runner = runner
        self._all: list[Finding] = []
        self.compared: list[tuple[Site, Trial, Answer]] = []
        """Each input that the old code accepted, with the new code's answer."""
        self.of_seeds: list[Finding] = []
        """The findings for the tests' own calls."""

    def run(self, sites: Sequence[Site], wanted: Callable[[Finding], bool]) -> list[Finding]:
        """One finding of each kind. Only the `wanted` ones are worth shrinking."""
        findings = self._all = self._compare(sites)
        self.of_seeds = [finding for finding in findings if finding.trial.is_seed]
        kinds: dict[object, Finding] = {}
        for finding in sorted(findings, key=lambda each: each.oddness):
            kinds.setdefault(finding.kind, finding)
        chosen = in_turns_by_function(sorted(kinds.values(), key=lambda each: not wanted(each)))
        chosen = sorted(chosen, key=lambda each: not wanted(each))[:_MOST_CONFIRMED]
        return self._confirmed(self._shrunk(chosen, wanted))

    def _compare(self, sites: Sequence[Site]) -> list[Finding]:
        answered = [(site, trial, new) for site in sites for trial, new in site.answered]
        old = self._runner.on_old([trial for _, trial, _ in answered])
        differing = []
        for index, (site, trial, new) in enumerate(answered):
            was = old.get(index)
            if was and was.accepts and new.status not in (Status.BLOCKED, Status.UNFIT):
                self.compared.append((site, trial, new))
                if found := mismatches(was, new):
                    differing.append(Finding(site, trial, was, new, found))
        return self._without_noise(differing)

    def _without_noise(self, findings: Sequence[Finding]) -> list[Finding]:
        """A result with a fresh id differs for every input, and would crowd out those that matter."""
        samples = list({id(finding.site): finding for finding in findings}.values())
        twice = self._runner.on_old([each.trial for each in samples for _ in range(2)], apart=True)
        unsteady: dict[int, set[Place]] = {}
        for index, sample in enumerate(samples):
            answers = [twice[at] for at in (2 * index, 2 * index + 1) if at in twice]
            unsteady[id(sample.site)] = unsteady_places(*answers) if answers[1:] else set()
        kept = []
        for finding in findings:
            if found := mismatches(finding.old, finding.new, unsteady[id(finding.site)]):
                kept.append(replace(finding, mismatches=found))
        return kept

    def _shrunk(
        self, findings: Sequence[Finding], wanted: Callable[[Finding], bool]
    ) -> list[Finding]:
        best = list(findings)
        waiting = [index for index, finding in enumerate(best) if wanted(finding)]
        for _ in range(_ROUNDS_OF_SHRINKING):
            forms = []
            for index in waiting:
                trial = best[index].trial
                for arguments in islice(
                    smaller(trial.arguments, trial.seed.arguments), _SMALLER_FORMS
                ):
                    forms.append(
                        (
                            index,
                            replace(
                                trial, arguments=arguments, conditions=_conditions(best[index].site)
                            ),
                        )
                    )
            trials = [trial for _, trial in forms]
            old, new = self._runner.on_old(trials), self._runner.on_new(trials)
            improved = set()
            for at in sorted(old.keys() & new.keys()):
                index, trial = forms[at]
                known = best[index]
                places = {mismatch.place[:1] for mismatch in known.mismatches}
                found = [each for each in mismatches(old[at], new[at]) if each.place[:1] in places]
                candidate = Finding(known.site, trial, old[at], new[at], found)
                if found and candidate.oddness < known.oddness and candidate.kind == known.kind:
                    best[index] = candidate
                    improved.add(index)
            waiting = sorted(improved)
        # A smaller form may differ only by noise, so the first form stays in reserve.
        return [
            *best,
            *(first for first, last in zip(findings, best, strict=True) if first is not last),
        ]

    def _confirmed(self, findings: Sequence[Finding]) -> list[Finding]:
        trials = [finding.trial for finding in findings]
        first = self._runner.on_new(trials, apart=True)
        old = self._runner.on_old(trials * 2, apart=True)
        second = self._runner.on_new(trials, apart=True)
        kinds: dict[object, Finding] = {}
        for index, finding in enumerate(findings):
            answers = (
                first.get(index),
                second.get(index),
                old.get(index),
                old.get(index + len(trials)),
            )
            if not all(answers):
                continue
            new, new_again, was, was_again = filter(None, answers)
            unsteady = unsteady_places(new, new_again) | unsteady_places(was, was_again)
            if found := mismatches(was, new, unsteady):
                kinds.setdefault(finding.kind, replace(finding, old=was, new=new, mismatches=found))
        return self._whatever_the_hashes(list(kinds.values()))

    def _whatever_the_hashes(self, findings: list[Finding]) -> list[Finding]:
        """Without those where the old order came from a set, and so was never promised."""
        doubtful = [f for f in findings if all(each.is_only_of_order for each in f.mismatches)]
        # A small set may keep its order by chance, so many of the function's inputs are asked.
        asked = list(doubtful)
        for site in {id(finding.site): finding.site for finding in doubtful}.values():
            asked += [each for each in self._all if each.site is site][:_ASKED_OF_ORDER]
        again = self._runner.on_old([each.trial for each in asked], hash_seed=1)
        unsteady = set()
        for index, finding in enumerate(asked):
            answer = again.get(index)
            differences = mismatches(finding.old, answer) if answer else []
            if answer is None or any(each.is_only_of_order for each in differences):
                unsteady.add(finding.site.function)
        dropped = {id(finding) for finding in doubtful if finding.site.function in unsteady}
        return [finding for finding in findings if id(finding) not in dropped]


def in_turns_by_function(findings: Sequence[Finding]) -> list[Finding]:
    """Each function's first, then each one's second, so that none crowds the others out."""
    counts: Counter[str] = Counter()
    turns = []
    for finding in findings:
        counts[finding.site.function] += 1
        turns.append(counts[finding.site.function])
    ranked = sorted(zip(turns, findings, strict=True), key=lambda pair: pair[0])
    return [finding for turn, finding in ranked if turn <= _MOST_KINDS]


def _conditions(site: Site) -> tuple[str, ...]:
    return site.trials[-1].conditions


def _course(answer: Answer) -> object:
    lines = frozenset(answer.lines.items())
    return answer.status, answer.raised[:1], _sort_of(answer.result), lines


def _sort_of(result: Data | None) -> object:
    """Its type, and whether it is an edge case: empty, zero or negative."""
    if result is None:
        return None
    is_negative = result.kind in ("int", "float") and result.value < 0
    return result.kind, bool(result.value or result.parts), is_negative
