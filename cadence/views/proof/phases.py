"""What `verify phase` tells a reviewer: what to fix, then the status of each criterion."""

from collections import Counter
from collections.abc import Iterator

from cadence.model.proof import CHECKS, Report
from cadence.model.recheck import PhaseResult, PhasesVerified, Rechecked
from cadence.views.proof.doubts import survivor_section
from cadence.views.proof.report import answers
from cadence.views.proof.result import Entry, Place, Result, Section, section
from cadence.views.proof.review import place_of
from cadence.views.proof.survivors import shown_fault
from cadence.views.proof.terminal import result_lines
from cadence.views.proof.units import unit_entry, unit_sections
from cadence.views.text import MOST_LISTED, counted

_MOST_IN_FULL = 3
"""Among more phases than this, one with nothing to say gets a line, and not a table."""
_ON_TRUST = ("waived", "attested")


def phases_lines(verified: PhasesVerified) -> Iterator[str]:
    return result_lines(phases_result(verified))


def phases_result(verified: PhasesVerified) -> Result:
    fixes: list[Entry] = []
    details: list[Section] = []
    quiet = []
    for result in verified.results:
        if len(verified.results) > _MOST_IN_FULL and is_quiet(result):
            quiet.append(f"{result.phase} {result.draft}: {_tally(result)}")
        else:
            fixes += _fixes(result)
            details += _sections(result)
    details.append(section("Phases with nothing to fix", quiet))
    return Result(verified.ok, phases_verdict(verified), tuple(fixes), tuple(details))


def is_quiet(result: PhaseResult) -> bool:
    """A phase whose checks were all repeated is the work under review, so it is never quiet."""
    statuses = {each.status for each in result.criteria}
    return result.ok and not (result.base or result.warnings or "waived" in statuses)


def _name(checked: Rechecked) -> str:
    return f"{checked.criterion.id} {checked.criterion.title}".strip()


def _place(result: PhaseResult, checked: Rechecked) -> Place:
    return place_of(checked.proof) or (result.draft_path, checked.criterion.line or 1)


def _fixes(result: PhaseResult) -> Iterator[Entry]:
    for problem in result.problems:
        text = f"{result.draft}: {problem.message}"
        yield Entry(text, next_step=problem.next_step, place=(result.summary_path, 1))
    for checked in result.criteria:
        survivors = checked.proof.survivors[:1] if checked.proof else ()
        quoted = [f"{s.path}:{s.line}  {s.hint}\n{shown_fault(s)}" for s in survivors]
        for problem in checked.problems:
            text = f"{result.draft}/{_name(checked)}: {problem.message}"
            yield Entry(text, tuple(quoted), problem.next_step, _place(result, checked))
            quoted = []
    yield from (unit_entry(unit) for unit in result.functions if unit.refuses)


def _sections(result: PhaseResult) -> Iterator[Section]:
    yield from unit_sections(result.functions)
    rows, short, notes = [], [], []
    doubts = [Entry(warning, place=(result.summary_path, 1)) for warning in result.warnings]
    for checked in sorted(result.criteria, key=lambda checked: not checked.problems):
        rows.append((checked.status, _name(checked)))
        if checked.problems and checked.proof and _has_failed_check(checked):
            short.append((*answers(checked.proof, CHECKS), checked.criterion.id))
        if checked.status in _ON_TRUST:
            text = " ".join([f"{_name(checked)} is {checked.status}.", *checked.notes])
            doubts.append(Entry(text, place=_place(result, checked)))
        else:
            notes += [f"{checked.criterion.id}: {note}" for note in checked.notes]

    title = f"{result.phase} {result.draft}" + f", against {result.base[:8]}" * bool(result.base)
    yield Section(title, tuple(map(Entry, notes)), rows=tuple(rows), most=2 * MOST_LISTED)
    header = (*CHECKS, "criterion")
    yield Section(f"What fell short in {result.draft}", rows=tuple(short), header=header)
    yield Section(f"Warnings on {result.draft}", tuple(doubts), "warning")
    # A criterion that drifted has shown its survivor among the things to fix.
    sound = tuple(each.proof for each in result.criteria if each.proof and not each.problems)
    yield survivor_section(Report(result.draft, result.base, sound, functions=result.functions))


def _has_failed_check(checked: Rechecked) -> bool:
    checks = checked.proof.checks.values() if checked.proof else ()
    return any(check.result in ("no", "unknown") for check in checks)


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
