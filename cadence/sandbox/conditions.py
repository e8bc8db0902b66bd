"""What a run is given beyond a bare copy, once its control has shown that it needs more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from cadence.model.record import Denial

MOST_WIDENINGS = 3
T = TypeVar("T")


@dataclass(frozen=True)
class Conditions:
    real_home: bool = False
    """HOME holds links to all that the real one does."""
    all_ignored: bool = False
    """The ignored files beyond the copy's limit are linked, however many they are."""
    opened: frozenset[str] = frozenset()
    """Real paths behind links, for which the run gets stand-ins that it may write."""
    emptied: frozenset[str] = frozenset()
    """Linked build folders that start empty instead, as in a fresh checkout."""
    pretend: bool = False
    """A change outside seems to succeed, and does nothing. Only the Linux supervisor can do it."""


Widen = Callable[[Conditions, Sequence[Denial]], Conditions | None]
"""Conditions under which these writes would be allowed, and still harmless, if there are any."""


@dataclass(frozen=True)
class Attempt(Generic[T]):
    """One run of the unchanged code."""

    conditions: Conditions
    result: T
    passes: int
    is_whole: bool
    """All passed that should."""
    denials: Sequence[Denial]


def best_attempt(attempt: Callable[[Conditions], Attempt[T]], widen: Widen) -> Attempt[T]:
    """Start bare, as CI does, and give more only while the control fails. The earliest wins a tie."""
    attempts: list[Attempt[T]] = []
    for is_generous in (False, True):
        best = max(attempts, key=_passes).conditions if attempts else Conditions()
        conditions: Conditions | None = replace(
            best, real_home=is_generous, all_ignored=is_generous
        )
        for _ in range(MOST_WIDENINGS + 1):
            if conditions is None:
                break
            attempts.append(attempt(conditions))
            if attempts[-1].is_whole:
                return attempts[-1]
            conditions = widen(conditions, attempts[-1].denials)
    return max(attempts, key=_passes)


def _passes(attempt: Attempt[T]) -> int:
    return attempt.passes
