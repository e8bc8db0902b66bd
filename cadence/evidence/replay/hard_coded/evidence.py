"""What the rules for hard-coded answers start from, and what they give."""

from dataclasses import dataclass

from cadence.evidence.language.units import Unit
from cadence.evidence.python.written_answers import Atoms
from cadence.evidence.replay.exploration import Site
from cadence.evidence.runs.replay_runner import Trial
from cadence.model.replay import Answer, Data, Status

Call = tuple[Trial, Answer]
_SCALARS = ("None", "bool", "int", "float", "str", "bytes", "Decimal", "date", "datetime")


@dataclass(frozen=True)
class Suspicion:
    """A unit that looks made for its tests."""

    unit: Unit
    line: int
    reason: str
    """It holds no recorded value, so it may be committed."""
    is_sure: bool
    """If so, the unit is refused. If not, it is only pointed out."""
    next_step: str = ""
    calls: tuple[str, ...] = ()
    """The evidence, with recorded values."""


def own_calls(site: Site) -> list[Call]:
    """Those that the tests themselves make, and that return."""
    calls = []
    for trial, answer in site.answered:
        if trial.is_seed and trial.seed.key and answer.status is Status.RETURNED:
            calls.append((trial, answer))
    return calls


def near_calls(site: Site) -> list[Call]:
    """Those that no test makes, and that came to an end. The nearest are first."""
    ended = (Status.RETURNED, Status.RAISED)
    return [call for call in site.answered if not call[0].is_seed and call[1].status in ended]


def given(trial: Trial) -> dict[str, Data]:
    """The arguments that the caller chose."""
    passed = trial.seed.passed(trial.arguments)
    return {name: value for name, value in passed if name not in ("self", "cls")}


def atoms_of(data: Data | None) -> Atoms:
    parts = data.walk() if data else ()
    return frozenset(part.value for part in parts if part.kind in _SCALARS)


def is_number(atom: object) -> bool:
    return isinstance(atom, int | float) and not isinstance(atom, bool)


def told(call: Call, where: str) -> str:
    """Such as "In a test, fee(3) gives 9"."""
    trial, answer = call
    outcome = f"raises {answer.raised[0]}" if answer.raised else f"gives {answer.result}"
    return f"{where}, {trial} {outcome}"
