"""Whether the compared calls ran all that changed in a function."""

from collections.abc import Iterable, Sequence

from cadence.evidence.python.changed_units import ChangedUnit
from cadence.evidence.python.syntax.source import Statement, has_defaults_or_decorators
from cadence.model.replay import Answer

_LEAST_CALLS = 10
"""With fewer, the replay has done little but repeat the tests, as when it can vary no argument."""


def ran_every_line(changed: ChangedUnit, old: Sequence[Answer], new: Sequence[Answer]) -> bool:
    """Each new statement ran on the new code, and each one that is gone ran on the old.

    Otherwise a deleted branch that no call took would pass for a refactor.
    """
    headers = (changed.statements[0], *changed.before[:1])
    # The lines of a call do not show whether it met a default value, and it meets no decorator.
    if headers[0] in changed.changed and any(map(has_defaults_or_decorators, headers)):
        return False
    if sum(_runs_any(answer, changed.changed) for answer in new) < _LEAST_CALLS:
        return False
    # Such state is no difference yet, and may make one in a later call, which no replay tries.
    for was, now in zip(old, new, strict=True):
        if was.hidden != now.hidden and _runs_any(now, changed.statements[:1]):
            return False
    return _all_ran(changed.changed, new) and _all_ran(changed.removed, old)


def _all_ran(statements: Iterable[Statement], answers: Sequence[Answer]) -> bool:
    for statement in (each for each in statements if each.can_be_reached):
        if not any(_runs_any(answer, [statement]) for answer in answers):
            return False
    return True


def _runs_any(answer: Answer, statements: Iterable[Statement]) -> bool:
    for statement in statements:
        # A call enters its function below the header.
        last = getattr(statement.node, "end_lineno", 0) if statement.name else statement.last
        if any(statement.first <= line <= last for line in answer.lines.get(statement.path, ())):
            return True
    return False
