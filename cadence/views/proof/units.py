"""The verdicts on the changed functions, for the terminal. Those in doubt are told in full."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from cadence.model.proof import UnitProof, UnitVerdict
from cadence.views.proof.survivors import MOST_SURVIVORS, survivor_lines
from cadence.views.text import MOST_LISTED, fitted, indented

_MOST_NAMED = 5


def unit_tally(units: Sequence[UnitProof]) -> str:
    """Such as `2 proven, 1 not-run`."""
    counts = Counter(unit.verdict for unit in units)
    return ", ".join(f"{counts[word]} {word}" for word in get_args(UnitVerdict) if counts[word])


def in_doubt(units: Sequence[UnitProof]) -> list[UnitProof]:
    """Those that refuse, and then those that are unknown or were waived."""
    doubtful = [unit for unit in units if not unit.holds]
    return sorted(doubtful, key=lambda unit: not unit.refuses)


def unit_lines(units: Sequence[UnitProof], refusals: bool = True) -> Iterator[str]:
    """Without `refusals` where a gate will give them."""
    if not any(refusals or not unit.refuses for unit in units):
        return
    yield f"\nChanged functions ({unit_tally(units)}):"
    doubtful = [unit for unit in in_doubt(units) if refusals or not unit.refuses]
    yield from indented(map(fitted, _doubts(doubtful)))
    for verdict in ("proven", "guarded", "exempt"):
        if names := [unit.name or unit.path for unit in units if unit.verdict == verdict]:
            more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
            yield fitted(f"  {verdict}: {', '.join(names[:_MOST_NAMED])}{more}")


def _doubts(units: Sequence[UnitProof]) -> Iterator[str]:
    """A next step that neighbours share is given once, after the last of them."""
    shown = units[:MOST_LISTED]
    for unit, following in zip(shown, [*shown[1:], None], strict=False):
        yield unit.problem.message
        for survivor in unit.survivors[:MOST_SURVIVORS]:
            yield from indented(survivor_lines(survivor))
        if unit.next_step and not (following and following.next_step == unit.next_step):
            yield f"  Next: {unit.next_step}"
    if len(units) > len(shown):
        yield f"and {len(units) - len(shown)} more (--json has them all)"
