"""What every view for a terminal shares."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cadence.base.text import visible
from cadence.model.proof import Problem

MOST_LISTED = 10
_WIDEST = 1000
"""Of any line. A test's id holds its parameters, however long they are."""
_CI_COMMAND = re.compile(r"^[^\S\n]*::|##(?=\[)", re.MULTILINE)


def printable(text: str) -> str:
    """Users' words must not move the cursor, recolour the screen, or command a CI runner."""
    text = visible(text)
    return _CI_COMMAND.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or f'{noun}s'}"


def shortened(text: str, width: int = 80) -> str:
    """On one line of at most that width."""
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 3]}..."


def indented(lines: Iterable[str], by: int = 2) -> Iterator[str]:
    return ((" " * by + row).rstrip() for line in lines for row in line.split("\n"))


def fitted(text: str) -> str:
    """A line that is too wide loses its middle, since its end often gives the reason."""
    half = _WIDEST // 2
    rows = text.split("\n")
    return "\n".join(f"{row[:half]} … {row[-half:]}" if row[_WIDEST:] else row for row in rows)


def listed(title: str, items: Sequence[str]) -> Iterator[str]:
    if items:
        yield f"\n{title}:"
        yield from indented(map(fitted, items[:MOST_LISTED]))
    if items[MOST_LISTED:]:
        yield f"  and {len(items) - MOST_LISTED} more (--json has them all)"


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield fitted("  ".join(map(str.ljust, row, widths)).rstrip())


def problem_lines(problems: Sequence[Problem]) -> Iterator[str]:
    """A next step that several share is given once."""
    shown = problems[: 2 * MOST_LISTED]
    for each, following in zip(shown, [*shown[1:], None], strict=False):
        yield fitted(each.message)
        if each.next_step and not (following and following.next_step == each.next_step):
            yield f"  Next: {each.next_step}"
    if len(problems) > len(shown):
        yield f"and {len(problems) - len(shown)} more (--json has them all)"
