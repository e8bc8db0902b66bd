"""Code that asks whether pytest is running."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from cadence.evidence.python.changed_units import ChangedUnit
from cadence.evidence.python.syntax.source import Statement
from cadence.evidence.python.written_answers import asks_for_pytest
from cadence.evidence.replay.exploration import Site
from cadence.evidence.replay.hard_coded.evidence import Call, Suspicion, own_calls, told
from cadence.evidence.runs.replay_runner import ReplayRunner
from cadence.model.replay import Answer, Status

_MOST_CALLS = 8
_REMOVE = "Remove the check for pytest. Let the test pass in what it needs, such as a fake."


def judge_signs(
    changed: ChangedUnit, sites: Sequence[Site], runner: ReplayRunner
) -> Iterator[Suspicion]:
    """It is sure only if a test's own call gets another answer once pytest is hidden."""
    for statement in filter(asks_for_pytest, changed.changed):
        shown = _difference(_calls_through(statement, sites), runner)
        reason = "it asks whether pytest is running"
        if shown:
            reason += ", and answers otherwise when it is not"
        yield Suspicion(changed.unit, statement.first, reason, bool(shown), _REMOVE, shown)


def _calls_through(statement: Statement, sites: Sequence[Site]) -> list[Call]:
    calls = []
    for site in sites:
        for trial, answer in own_calls(site):
            if any(line in statement.lines for line in answer.lines.get(statement.path, ())):
                calls.append((trial, answer))
    return calls[:_MOST_CALLS]


def _difference(calls: Sequence[Call], runner: ReplayRunner) -> tuple[str, ...]:
    """The plain call is made again too, since a clock or a fresh id would differ anyway."""
    plain = [trial for trial, _ in calls]
    hidden = [replace(trial, hides_pytest=True) for trial in plain]
    again, without = runner.on_new(plain, apart=True), runner.on_new(hidden, apart=True)
    for index, (trial, answer) in enumerate(calls):
        same, other = again.get(index), without.get(index)
        # A call that was stopped, as on its way to a real server, shows no answer.
        if not (same and other and other.status in (Status.RETURNED, Status.RAISED)):
            continue
        if _outcome(answer) == _outcome(same) != _outcome(other):
            return told((trial, answer), "In a test"), told((trial, other), "Without pytest")
    return ()


def _outcome(answer: Answer) -> tuple[str, tuple[str, ...]]:
    return str(answer.result), answer.raised
