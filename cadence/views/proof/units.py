"""The verdicts on the changed functions, for the terminal. Those in doubt are told in full."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from cadence.formats.results.report import shown_calls
from cadence.model.proof import UnitProof, UnitVerdict
from cadence.views.proof.survivors import MOST_SURVIVORS, survivor_lines
from cadence.views.text import MOST_LISTED, counted, fitted, indented

_MOST_NAMED = 5


def unit_tally(units: Sequence[UnitProof]) -> str:
    """Such as `2 proven, 1 not-run`."""
    counts = Counter(unit.verdict for unit in units)
    return ", ".join(f"{counts[word]} {word}" for word in get_args(UnitVerdict) if counts[word])


def refusal_tally(units: Sequence[UnitProof]) -> str:
    """Such as `; 2 untested functions; 1 hard-coded function`, to follow a count of criteria."""
    kinds = ["hard-coded" if u.verdict == "hard-coded" else "untested" for u in units if u.refuses]
    return "".join(f"; {counted(n, f'{kind} function')}" for kind, n in Counter(kinds).items())


def in_doubt(units: Sequence[UnitProof]) -> list[UnitProof]:
    """Those that refuse, and then those that are unknown or were waived."""
    doubtful = [unit for unit in units if not unit.holds]
    return sorted(doubtful, key=lambda unit: not unit.refuses)


def unit_lines(units: Sequence[UnitProof], refusals: bool = True) -> Iterator[str]:
    """Without `refusals` where a gate will give them. A gate has no calls, so those are given."""
    told = [unit for unit in units if refusals or not unit.refuses or unit.calls]
    if not told:
        return
    yield f"\nChanged functions ({unit_tally(units)}):"
    yield from indented(map(fitted, _doubts(in_doubt(told))))
    for verdict in ("proven", "guarded", "exempt"):
        if names := [unit.name or unit.path for unit in units if unit.verdict == verdict]:
            more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
            yield fitted(f"  {verdict}: {', '.join(names[:_MOST_NAMED])}{more}")


def _doubts(units: Sequence[UnitProof]) -> Iterator[str]:
    """A next step that neighbours share is given once, after the last of them."""
    shown = units[:MOST_LISTED]
    for unit, following in zip(shown, [*shown[1:], None], strict=False):
        yield unit.problem.message
        yield from indented(shown_calls(unit))
        for survivor in unit.survivors[:MOST_SURVIVORS]:
            yield from indented(survivor_lines(survivor))
        if unit.next_step and not (following and following.next_step == unit.next_step):
            yield f"  Next: {unit.next_step}"
    if len(units) > len(shown):
        yield f"and {len(units) - len(shown)} more (--json has them all)"
