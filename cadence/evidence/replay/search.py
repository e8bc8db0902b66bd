"""Finds inputs that tell two versions of the code apart, shrinks them, and makes sure of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from cadence.evidence.replay.comparison import Mismatch, Place, mismatches, outside, unsteady_places
from cadence.evidence.replay.exploration import Site
from cadence.evidence.replay.variation import oddness, smaller
from cadence.evidence.runs.replay_runner import Answers, ReplayRunner, Trial
from cadence.model.replay import Answer, Data, Status

_MOST_KINDS = 4
"""Of differences in one function."""
_MOST_CONFIRMED = 16
_ROUNDS_OF_SHRINKING = 3
_SMALLER_FORMS = 30
_ASKED_OF_ORDER = 60
_LAST_REPEATS = 5


@dataclass(frozen=True, eq=False)
class Finding:
    """One input on which the versions differ."""

    site: Site
    trial: Trial
    old: Answer
    new: Answer
    mismatches: Sequence[Mismatch]

    @property
    def is_only_of_order(self) -> bool:
        return all(mismatch.is_only_of_order for mismatch in self.mismatches)

    @cached_property
    def oddness(self) -> tuple[float, ...]:
        return oddness(self.trial.arguments, self.trial.seed.arguments)

    @cached_property
    def outcomes(self) -> object:
        """The sort of thing that each version did."""
        return _outcome(self.old), _outcome(self.new)

    @cached_property
    def kind(self) -> object:
        """Equal for findings that run the same lines in each version, with the same outcomes."""
        lines = [frozenset(answer.lines.items()) for answer in (self.old, self.new)]
        return self.site.function, self.outcomes, *lines


class DifferenceSearch:
    """Compares the new code with the base's, on the inputs that the sites were explored with.

    1. The base gets the same inputs, many in one fork.
    2. Of each kind of finding the smallest is kept, and shrunk while it stays of that kind.
    3. Each is tried by itself: on the new code, twice on the base, and on the new code again.
       What differs between two runs of one version is dropped. A clock that ticks between the two
       versions' runs therefore shows as unsteady too.
    4. One that refuses the work, or is only a matter of order, is repeated in a new process.
    """

    def __init__(self, runner: ReplayRunner) -> None:
        self._runner = runner
        self.compared: list[Answer] = []
        """The new code's answer to each input that the old code accepted."""
        self.compared_on_base: list[Answer] = []
        """The old code's answers to the same."""
        self.of_seeds: list[Finding] = []
        """The findings for the tests' own calls."""

    def run(
        self,
        sites: Sequence[Site],
        wanted: Callable[[Finding], bool],
        refuses: Callable[[Finding], bool],
    ) -> list[Finding]:
        """One finding of each kind. Only the `wanted` ones are worth shrinking."""
        findings = self._without_noise(self._compare(sites))
        self.of_seeds = [finding for finding in findings if finding.trial.is_seed]
        kinds = _first_of_each_kind(sorted(findings, key=lambda each: each.oddness))
        shown = in_turns_by_function([each for each in kinds if wanted(each)])[:_MOST_CONFIRMED]
        others = in_turns_by_function([each for each in kinds if not wanted(each)])
        # A smaller form may differ only by noise, so the first form stays in reserve.
        chosen = [*self._shrunk(shown), *shown, *others[: _MOST_CONFIRMED - len(shown)]]
        confirmed = _first_of_each_kind(self._confirmed(chosen))
        doubtful = [each for each in confirmed if refuses(each) or each.is_only_of_order]
        sure = [each for each in confirmed if each not in doubtful]
        return sure + self._repeated_elsewhere(doubtful, findings)

    def _compare(self, sites: Sequence[Site]) -> list[Finding]:
        answered = [(site, trial, new) for site in sites for trial, new in site.answered]
        old = self._runner.on_old([trial for _, trial, _ in answered])
        differing = []
        for index, (site, trial, new) in enumerate(answered):
            was = old.get(index)
            if was and was.accepts and new.status not in (Status.BLOCKED, Status.UNFIT):
                self.compared.append(new)
                self.compared_on_base.append(was)
                if found := mismatches(was, new):
                    differing.append(Finding(site, trial, was, new, found))
        return differing

    def _without_noise(self, findings: Sequence[Finding]) -> list[Finding]:
        """A result with a fresh id differs for every input, and would crowd out those that matter."""
        samples = {finding.site.function: finding.trial for finding in findings}
        runs = _repeated(self._runner.on_old, list(samples.values()), 2)
        unsteady = dict(zip(samples, map(_unsteady_among, runs), strict=True))
        kept = []
        for finding in findings:
            if found := outside(unsteady[finding.site.function], finding.mismatches):
                kept.append(replace(finding, mismatches=found))
        return kept

    def _shrunk(self, findings: Sequence[Finding]) -> list[Finding]:
        """The smallest form of each finding that has a smaller one."""
        smallest: dict[object, Finding] = {}
        for _ in range(_ROUNDS_OF_SHRINKING):
            findings = self._smaller_forms(findings)
            smallest.update((finding.kind, finding) for finding in findings)
        return list(smallest.values())

    def _smaller_forms(self, findings: Sequence[Finding]) -> list[Finding]:
        """One round of shrinking. A smaller form must differ in the same way."""
        forms = [(finding, trial) for finding in findings for trial in _smaller_trials(finding)]
        trials = [trial for _, trial in forms]
        old, new = self._runner.on_old(trials), self._runner.on_new(trials)
        candidates = []
        for index in sorted(old.keys() & new.keys()):
            known, trial = forms[index]
            places = {mismatch.place[:1] for mismatch in known.mismatches}
            found = [m for m in mismatches(old[index], new[index]) if m.place[:1] in places]
            candidate = Finding(known.site, trial, old[index], new[index], found)
            if found and candidate.kind == known.kind:
                candidates.append(candidate)
        return _first_of_each_kind(sorted(candidates, key=lambda each: each.oddness))

    def _confirmed(self, findings: Sequence[Finding]) -> list[Finding]:
        trials = [finding.trial for finding in findings]
        first = _repeated(self._runner.on_new, trials, 1)
        on_base = _repeated(self._runner.on_old, trials, 2)
        last = _repeated(self._runner.on_new, trials, 1)
        confirmed = []
        for finding, before, old, after in zip(findings, first, on_base, last, strict=True):
            if not (before and after and len(old) == 2):
                continue
            unsteady = _unsteady_among(old) | _unsteady_among(before + after)
            if found := mismatches(old[0], before[0], unsteady):
                confirmed.append(replace(finding, old=old[0], new=before[0], mismatches=found))
        return confirmed

    def _repeated_elsewhere(
        self, findings: Sequence[Finding], unconfirmed: Sequence[Finding]
    ) -> list[Finding]:
        """Those that the base repeats several times, in a new process with another hash seed.

        Two forks of one process agree on a key that was drawn on import, and on the order of a set.
        Two throws of a coin often agree too.
        """
        # A small set may keep its order by chance, so many of the function's inputs are asked.
        reordered = {each.site.function for each in findings if each.is_only_of_order}
        asked = list(findings) * _LAST_REPEATS
        for function in sorted(reordered):
            asked += [f for f in unconfirmed if f.site.function == function][:_ASKED_OF_ORDER]
        again = self._runner.on_old([each.trial for each in asked], apart=True, hash_seed=1)
        unsteady: defaultdict[Finding, set[Place]] = defaultdict(set)
        uses_sets = set()
        for index, finding in enumerate(asked):
            answer = again.get(index, Answer(Status.UNFIT))
            unsteady[finding] |= unsteady_places(finding.old, answer)
            if any(mismatch.is_only_of_order for mismatch in mismatches(finding.old, answer)):
                uses_sets.add(finding.site.function)
        kept = []
        for finding in findings:
            found = outside(unsteady[finding], finding.mismatches)
            if found and not (finding.is_only_of_order and finding.site.function in uses_sets):
                kept.append(replace(finding, mismatches=found))
        return kept


def _repeated(
    run: Callable[[Sequence[Trial], bool], Answers], trials: Sequence[Trial], times: int
) -> list[list[Answer]]:
    """For each trial, its answers. Each comes from a fork of its own."""
    answers: list[list[Answer]] = [[] for _ in trials]
    for index, answer in sorted(run(list(trials) * times, True).items()):
        answers[index % len(trials)].append(answer)
    return answers


def _unsteady_among(answers: Sequence[Answer]) -> set[Place]:
    return {place for other in answers[1:] for place in unsteady_places(answers[0], other)}


def _smaller_trials(finding: Finding) -> list[Trial]:
    trial, conditions = finding.trial, finding.site.conditions
    forms = islice(smaller(trial.arguments, trial.seed.arguments), _SMALLER_FORMS)
    return [replace(trial, arguments=form, conditions=conditions) for form in forms]


def _first_of_each_kind(findings: Sequence[Finding]) -> list[Finding]:
    kinds: dict[object, Finding] = {}
    for finding in findings:
        kinds.setdefault(finding.kind, finding)
    return list(kinds.values())


def in_turns_by_function(findings: Sequence[Finding]) -> list[Finding]:
    """Each function's first, then each one's second, so that none crowds the others out."""
    counts: Counter[str] = Counter()
    turns = []
    for finding in findings:
        counts[finding.site.function] += 1
        turns.append(counts[finding.site.function])
    ranked = sorted(zip(turns, findings, strict=True), key=lambda pair: pair[0])
    return [finding for turn, finding in ranked if turn <= _MOST_KINDS]


def _outcome(answer: Answer) -> object:
    return answer.status, answer.raised[:1], _sort_of(answer.result)


def _sort_of(result: Data | None) -> object:
    """Its type, and whether it is an edge case: empty, zero or negative."""
    if result is None:
        return None
    is_negative = result.kind in ("int", "float") and result.value < 0
    return result.kind, bool(result.value or result.parts), is_negative
