"""`verify phase` for the terminal: a row for each criterion, then what is wrong."""

from collections import Counter
from collections.abc import Iterator

from cadence.model.recheck import PhaseResult, PhasesVerified
from cadence.views.proof.survivors import survivor_lines
from cadence.views.proof.units import unit_lines
from cadence.views.text import MOST_LISTED, counted, indented, problem_lines, table


def phases_lines(verified: PhasesVerified) -> Iterator[str]:
    """Among many phases, those with nothing to say get one line."""
    for each in verified.results:
        if len(verified.results) > MOST_LISTED and _is_quiet(each):
            yield f"{each.phase} {each.draft}: {_tally(each)}"
        else:
            yield f"{each.phase} {each.draft}" + f", against {each.base[:8]}" * bool(each.base)
            yield from indented(_details(each))
    yield f"\n{phases_verdict(verified)}"


def _is_quiet(result: PhaseResult) -> bool:
    statuses = {each.status for each in result.criteria}
    units_hold = all(unit.holds for unit in result.functions)
    return result.ok and units_hold and not result.warnings and "waived" not in statuses


def _details(result: PhaseResult) -> Iterator[str]:
    yield from problem_lines(result.problems)
    yield from (f"Warning: {each}" for each in result.warnings)
    rows = table([(c.status, f"{c.criterion.id} {c.criterion.title}") for c in result.criteria])
    for row, each in zip(rows, result.criteria, strict=True):
        yield row
        yield from indented([*problem_lines(each.problems), *each.notes[:MOST_LISTED]], 4)
        if each.problems and each.proof and each.proof.survivors:
            yield from indented(survivor_lines(each.proof.survivors[0]), 4)
    yield from unit_lines(result.functions)


def _tally(*results: PhaseResult) -> str:
    counts = Counter(each.status for result in results for each in result.criteria)
    words = {"holds": "hold" if counts["holds"] > 1 else "holds", "not-checked": "not checked"}
    return ", ".join(f"{n} {words.get(status, status)}" for status, n in counts.items())


def phases_verdict(verified: PhasesVerified) -> str:
    results = verified.results
    if not results:
        which = "This change touches no settled phase" if verified.mode == "changed" else ""
        return f"OK. {which or 'No phase is settled'}, so nothing was checked."
    failing = sum(not each.ok for each in results)
    subject = counted(len(results), "phase")
    line = f"Refused. {failing} of {subject} failed" if failing else f"OK. {subject}"
    line += f"; criteria: {tally}." if (tally := _tally(*results)) else "."
    statuses = {each.status for result in results for each in result.criteria}
    if "holds" in statuses:
        line += " `holds` does not repeat failed_before."
    if "recorded" in statuses:
        line += " `recorded` is the TypeScript tool's word, and was not checked."
    return line
