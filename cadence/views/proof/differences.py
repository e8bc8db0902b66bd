"""What the replay found, for the terminal."""

import shlex
from collections.abc import Iterator

from cadence.formats.results.report import shown_difference
from cadence.model.replay import Difference, Replayed
from cadence.views.text import counted, indented, listed

MOST_DIFFERENCES = 3
"""Of those that do not refuse. Most differences are intended, so only the strangest are shown."""
_MOST_REFUSING = 5


def unpinned(replayed: Replayed | None) -> list[Difference]:
    """Those that a reviewer should see: they refuse, or no test would notice them."""
    found = replayed.differences if replayed else ()
    return [shown_difference(each) for each in found if each.refuses or not each.pinned]


def difference_lines(replayed: Replayed | None, has_draft: bool) -> Iterator[str]:
    if replayed is None:
        return
    found = unpinned(replayed)
    refusing = [each for each in found if each.refuses][:_MOST_REFUSING]
    others = [str(each) for each in found if not each.refuses][:MOST_DIFFERENCES]
    advice = ["\n".join([str(each), *indented(_advice(each, has_draft))]) for each in refusing]
    yield from listed("Behaviour that was to be kept has changed", advice)
    yield from listed("Behaviour that changed, and that no test pins", others)
    yield from listed("Inputs that were declared invalid, and not compared", replayed.invalid)
    if not replayed.differences and replayed.calls:
        calls = counted(replayed.calls, "call")
        yield f"\nNo difference from the base was found in {calls} with varied arguments."
    if replayed.claims_to_keep:
        rows = [f"{name}: {why}" for name, why in replayed.not_compared.items()]
        yield from listed("Not compared with the base", rows)


def _advice(difference: Difference, has_draft: bool) -> Iterator[str]:
    if difference.assertion:
        yield f"To pin the old result: {difference.assertion}"
    if difference.condition and has_draft:
        yield f"If that input is invalid, add this to `invalid_inputs`: {difference.condition}"
    elif difference.condition:
        yield f"If that input is invalid: --invalid {shlex.quote(difference.condition)}"
