"""What a report found that refuses nothing by itself, as far as a reviewer would want it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from cadence.model.proof import Excerpt, Fault, Report, Suite, Survivor, UnitProof
from cadence.views.proof.result import Entry, Section, section
from cadence.views.proof.survivors import MOST_SURVIVORS, shown_fault
from cadence.views.text import MOST_LISTED, counted

_MOST_PLACES = 5
_MOST_DIFFS = 3


def doubt_sections(report: Report, with_units: bool = False) -> Iterator[Section]:
    """Without `with_units`, the survivors of refusing units have been shown beside them."""
    yield survivor_section(report, with_units)
    if report.unrun is not None:
        yield _unrun("test", report.stray_lines, report.functions)
    elif report.full and report.criteria:
        owner = "criterion's test" if report.draft else "added or changed test"
        yield _unrun(owner, report.unreached, report.functions)
    if report.suite:
        yield from _suite(report.suite)


def survivor_section(report: Report, with_units: bool = False) -> Section:
    """Those that cost a unit or a criterion its proof, and others only while there are few."""
    of_units = [unit.survivors for unit in report.untested]
    costly = [*of_units, *(p.survivors for p in report.criteria if p.verdict != "proven")]
    told: set[Fault] = set()
    for group in () if with_units else of_units:
        told.update(survivor.fault for survivor in group)

    chosen: dict[Fault, Survivor] = {}
    for group in costly:
        untold = [survivor for survivor in group if survivor.fault not in told]
        for survivor in untold[:MOST_SURVIVORS]:
            chosen.setdefault(survivor.fault, survivor)
    most = min(max(len(chosen), MOST_SURVIVORS), MOST_LISTED)

    # One assertion usually catches all the faults of a line, so one stands for the rest.
    lines = {fault[:2] for fault in (*chosen, *told)}
    for proof in report.criteria:
        for survivor in proof.survivors:
            if (survivor.path, survivor.line) not in lines:
                lines.add((survivor.path, survivor.line))
                chosen[survivor.fault] = survivor
    entries = tuple(map(_survivor_entry, chosen.values()))
    return Section("Breakages that these tests did not notice", entries, "notice", most=most)


def _survivor_entry(survivor: Survivor) -> Entry:
    text = f"{survivor.path}:{survivor.line}  {survivor.hint}"
    return Entry(text, (shown_fault(survivor),), place=(survivor.path, survivor.line))


def _unrun(owner: str, lines: Sequence[Excerpt], units: Sequence[UnitProof]) -> Section:
    """One entry for each unit, since one more test usually runs all of its lines."""
    by_unit = defaultdict(list)
    for excerpt in lines:
        above = [u.line for u in units if u.path == excerpt.path and u.line <= excerpt.line]
        by_unit[excerpt.path, max(above, default=excerpt.line)].append(excerpt)
    entries = []
    for first, *others in by_unit.values():
        more = f" and {counted(len(others), 'more line')}" if others else ""
        code = first.text.strip().partition("\n")[0]
        place = first.path, first.line
        entries.append(Entry(f"{first.path}:{first.line}{more}", (code,), place=place))
    title = f"Changed lines that no {owner} runs"
    return Section(title, tuple(entries), "notice", most=_MOST_PLACES)


def _suite(suite: Suite) -> Iterator[Section]:
    yield section("Failed on the base too", suite.failed_on_base, "warning")
    yield section("No longer run", suite.retired, "notice")
    edits: list[Entry] = []
    for name, diff in suite.changed_expectations.items():
        edits.append(Entry(name, (diff,) if len(edits) < _MOST_DIFFS else ()))
    title = "Changed expectations (the old version fails on the new code)"
    yield Section(title, tuple(edits), "warning")
