"""What the replay found."""

import shlex
from collections.abc import Iterator

from cadence.formats.results.report import shown_difference
from cadence.model.proof import Report
from cadence.model.replay import Difference, Replayed
from cadence.model.scripts import is_script
from cadence.views.proof.result import Entry, Section, section
from cadence.views.proof.terminal import section_lines
from cadence.views.text import counted
from cadence_pytest_plugin.protocol.nodeid import file_of

MOST_DIFFERENCES = 3
"""Of those that do not refuse. Most differences are intended, so only the strangest are shown."""
_MOST_REFUSING = 5


def unpinned(replayed: Replayed | None) -> list[Difference]:
    """Those that a reviewer should see: they refuse, or no test would notice them."""
    found = replayed.differences if replayed else ()
    return [shown_difference(each) for each in found if each.refuses or not each.pinned]


def refusing_differences(report: Report) -> list[Entry]:
    refusing = [each for each in unpinned(report.replayed) if each.refuses]
    return [_entry(each, report) for each in refusing[:_MOST_REFUSING]]


def difference_sections(report: Report) -> Iterator[Section]:
    """All that the replay has to say, but for the differences that refuse."""
    replayed = report.replayed
    if replayed is None:
        return
    others = tuple(_entry(each, report) for each in unpinned(replayed) if not each.refuses)
    title = "Behaviour that changed, and that no test pins"
    yield Section(title, others, "warning", most=MOST_DIFFERENCES)
    yield section("Inputs that were declared invalid, and not compared", replayed.invalid)
    if replayed.calls and not replayed.differences:
        calls = counted(replayed.calls, "call")
        found = f"No difference from the base was found in {calls} with varied arguments."
        yield section("Compared with the base", [found])
    if replayed.claims_to_keep:
        rows = [f"{name}: {why}" for name, why in replayed.not_compared.items()]
        yield section("Not compared with the base", rows, "warning")
    elif any(is_script(file_of(name)) for name in replayed.not_compared):
        note = "JavaScript is not replayed, so only the tests' own inputs were tried on it."
        yield section("Not compared with the base", [note])


def difference_lines(report: Report) -> Iterator[str]:
    title = "Behaviour that was to be kept has changed"
    refusing = Section(title, tuple(refusing_differences(report)))
    return section_lines(refusing, *difference_sections(report))


def _entry(difference: Difference, report: Report) -> Entry:
    places = {unit.name: (unit.path, unit.line) for unit in report.functions}
    place = places.get(difference.function)
    if not difference.refuses:
        return Entry(str(difference), place=place, is_code=True)
    advice = _advice(difference, has_draft=report.draft is not None)
    text = f"`{difference.function}` must behave as it did, and does not."
    return Entry(text, (str(difference), *advice), place=place)


def _advice(difference: Difference, has_draft: bool) -> Iterator[str]:
    if difference.assertion:
        yield f"To pin the old result: {difference.assertion}"
    if difference.condition and has_draft:
        yield f"If that input is invalid, add this to `invalid_inputs`: {difference.condition}"
    elif difference.condition:
        yield f"If that input is invalid: --invalid {shlex.quote(difference.condition)}"
