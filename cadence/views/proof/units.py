"""The verdicts on the changed functions. Those in doubt are told in full."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from cadence.formats.results.report import shown_calls
from cadence.model.proof import UnitProof, UnitVerdict
from cadence.views.proof.result import Entry, Section, section
from cadence.views.proof.survivors import MOST_SURVIVORS, shown_fault
from cadence.views.proof.terminal import section_lines
from cadence.views.text import counted, fitted, indented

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


def unit_entry(unit: UnitProof, most_survivors: int = 1) -> Entry:
    """A unit in doubt. One fault that went unnoticed is enough to show a reviewer why."""
    quoted = shown_calls(unit)
    for survivor in unit.survivors[:most_survivors]:
        quoted += [f"{survivor.path}:{survivor.line}  {survivor.hint}", shown_fault(survivor)]
    return Entry(unit.problem.message, tuple(quoted), unit.next_step, (unit.path, unit.line))


def unit_sections(units: Sequence[UnitProof]) -> list[Section]:
    """The names by verdict, and then in full those that are in doubt and do not refuse."""
    doubts = [unit_entry(unit) for unit in in_doubt(units) if not unit.refuses]
    return [
        section(f"Changed functions ({unit_tally(units)})", _names_by_verdict(units)),
        Section("Not shown to be tested", tuple(doubts), "warning", most=_MOST_NAMED),
    ]


def unit_lines(units: Sequence[UnitProof], refusals: bool = True) -> Iterator[str]:
    """Without `refusals` where a gate will give them. A gate has no calls, so those are given."""
    told = [unit for unit in units if refusals or not unit.refuses or unit.calls]
    if not told:
        return
    title = f"Changed functions ({unit_tally(units)})"
    doubts = Section(title, tuple(unit_entry(unit, MOST_SURVIVORS) for unit in in_doubt(told)))
    yield from section_lines(doubts) if doubts.entries else [f"\n{title}:"]
    yield from indented(map(fitted, _names_by_verdict([unit for unit in units if unit.holds])))


def _names_by_verdict(units: Sequence[UnitProof]) -> Iterator[str]:
    """A line for each verdict, the worst first."""
    sound = [unit for unit in units if unit.holds]
    sound.sort(key=lambda unit: get_args(UnitVerdict).index(unit.verdict))
    by_verdict = defaultdict(list)
    for unit in (*in_doubt(units), *sound):
        by_verdict[unit.verdict].append(unit.name or unit.path)
    for verdict, names in by_verdict.items():
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        yield f"{verdict}: {', '.join(names[:_MOST_NAMED])}{more}"
