"""Functions that ignore their arguments, and return what their test expects."""

import re

from cadence.evidence.python.changed_units import ChangedUnit
from cadence.evidence.python.syntax.source import Source
from cadence.evidence.python.written_answers import Atoms, constant_answer, has_a_given_signature
from cadence.evidence.replay.exploration import Site
from cadence.evidence.replay.hard_coded.evidence import (
    Suspicion,
    atoms_of,
    given,
    is_number,
    near_calls,
    own_calls,
    told,
)
from cadence.evidence.replay.hard_coded.plan import Plan

_UNFINISHED = re.compile(r"#.*\b(TODO|FIXME|stub|placeholder|hard.?coded?)\b", re.I)
_HOOK = re.compile(r"^(on|handle|pytest)_|(hook|handler|callback)$")
_COMPUTE = "Compute the answer from the arguments, and test an input that has another answer."


def judge_stub(site: Site, changed: ChangedUnit, source: Source, plan: Plan) -> Suspicion | None:
    """Returning a constant is often right, so this asks that nothing else explains it.

    The signature may be another's, the criteria may state the constant, or the tests may show on
    purpose that several inputs get it. A comment that calls the function unfinished outweighs those.
    """
    answer, calls = constant_answer(changed.statements), own_calls(site)
    if answer is None or not calls or site.function != changed.unit.name:
        return None
    function = changed.statements[0]
    arguments = [value for name, value in given(calls[0][0]).items() if not name.startswith("_")]
    if not arguments or constant_answer(changed.before) or plan.states(answer):
        return None
    is_sure = any(map(_UNFINISHED.search, source.whole(function)))
    if not is_sure:
        is_a_hook = has_a_given_signature(function, source) or _HOOK.search(function.name)
        takes_data = all(value.is_literal and any(atoms_of(value)) for value in arguments)
        inputs = frozenset().union(*map(atoms_of, arguments))
        if is_a_hook or len(calls) > 1 or not takes_data or not _looks_computed(answer, inputs):
            return None
        is_sure = not function.scope  # A method may serve an interface that it does not inherit.
    shown = [told(calls[0], "In a test"), *(told(c, "Near it") for c in near_calls(site)[:2])]
    reason = "it ignores its arguments, and returns what its test expects"
    return Suspicion(changed.unit, function.first, reason, is_sure, _COMPUTE, tuple(shown))


def _looks_computed(answer: Atoms, inputs: Atoms) -> bool:
    """Whether it holds a number other than 0, or repeats a text that was passed in."""
    texts = [each.lower() for each in inputs if isinstance(each, str) and len(each) > 1]
    for atom in answer:
        if (is_number(atom) and atom) or any(text in str(atom).lower() for text in texts):
            return True
    return False
