"""Which surviving mutants are worth showing, and what was observed of each."""

from collections.abc import Iterable
from dataclasses import replace

from cadence.base.redact import redacted
from cadence.evidence.language.mutants import Mutant
from cadence.evidence.results.differences import Difference
from cadence.evidence.results.matrix import MutantResult, Observation
from cadence.model.proof import Survivor


def survivor_of(mutant: Mutant, observations: Iterable[Observation]) -> Survivor | None:
    """The mutant as a report shows it, if all these tests passed on it and some test could fail.

    Another list in `len(items)` has the same length, so no test can tell. Such a swap of a value is
    shown only where it was seen to make a difference. Another operator or limit is shown anyway,
    since another input would tell.
    """
    seen = list(observations)
    if mutant.kind.optional or {each.result for each in seen} != {MutantResult.SURVIVED}:
        return None
    for observation in seen:
        # The product's own call tells more than a library's around it.
        for difference in sorted(observation.differences, key=lambda each: not each.call.path):
            observed = f"{_without_secrets(difference)}; no test checks that."
            return replace(mutant.as_survivor(), observed=observed)
    if mutant.kind.swaps_value and not mutant.kind.always_matters:
        return None
    observed = "Nothing that came back to the tests was seen to differ with the mutant."
    return replace(mutant.as_survivor(), observed=observed)


def _without_secrets(difference: Difference) -> str:
    """No value is shown beside a secret: a mutant shifts its letters, which hides it from nobody."""
    call = difference.call
    named = f"{call.name}{difference.place} = {difference.was}".replace("']", "").replace("['", ".")
    text = f"{named}\n{call}"
    if redacted(text) != text:
        return f"`{call.name or difference.place.lstrip('.')}` gives another value with the mutant"
    return difference.described("the mutant")
