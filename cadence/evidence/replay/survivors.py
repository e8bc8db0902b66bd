"""For a mutant that no test noticed, an input that tells it from the real code."""

from collections.abc import Iterable, Mapping, Sequence

from cadence.evidence.language.mutants import Mutant
from cadence.evidence.replay.comparison import mismatches, unsteady_places
from cadence.evidence.replay.exploration import Site
from cadence.evidence.replay.variation import oddness
from cadence.evidence.runs.replay_runner import ReplayRunner, Trial
from cadence.model.proof import Fault
from cadence.model.replay import Answer
from cadence.sandbox.variant import Variant, VariantKind

_MOST_SURVIVORS = 10
_MOST_CALLS = 150
_MOST_IN_RESERVE = 2


def catching_inputs(
    mutants: Iterable[Mutant], sites: Sequence[Site], runner: ReplayRunner
) -> Mapping[Fault, str]:
    """The smallest such call for each mutant that has one, among those that ran its line."""
    suspects: list[tuple[Fault, Trial, Answer, Answer]] = []
    for mutant in list(mutants)[:_MOST_SURVIVORS]:
        through = _calls_through(mutant, sites)
        variant = Variant(VariantKind.MUTANT, {mutant.unit.path: mutant.mutated_file()}, mutant.id)
        broken = runner.on_mutant(variant, [trial for trial, _ in through])
        found = [
            (mutant.as_survivor().fault, trial, real, broken[index])
            for index, (trial, real) in enumerate(through)
            if index in broken and mismatches(real, broken[index])
        ]
        suspects += found[:_MOST_IN_RESERVE]
    again = runner.on_new([trial for _, trial, _, _ in suspects], apart=True)
    inputs: dict[Fault, str] = {}
    for index, (fault, trial, real, wrong) in enumerate(suspects):
        if index in again and mismatches(real, wrong, unsteady_places(real, again[index])):
            inputs.setdefault(fault, str(trial))
    return inputs


def _calls_through(mutant: Mutant, sites: Sequence[Site]) -> list[tuple[Trial, Answer]]:
    """A test's own call comes first, since it needs only one more assertion. Then the smallest."""
    found = []
    for site in sites:
        for trial, answer in site.answered:
            if answer.accepts and mutant.line in answer.lines.get(mutant.unit.path, ()):
                found.append((trial, answer))
    found.sort(key=lambda pair: oddness(pair[0].arguments, pair[0].seed.arguments))
    return found[:_MOST_CALLS]
