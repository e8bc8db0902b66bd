"""A result, or some of its sections, as lines for the terminal."""

from collections.abc import Iterable, Iterator

from cadence.views.proof.result import Result, Section
from cadence.views.text import fitted, indented, table


def result_lines(result: Result, more: Iterable[str] = ()) -> Iterator[str]:
    """`more` comes just before the last line, which is always the verdict."""
    if body := [*section_lines(*result.sections), *more]:
        yield f"{result.headline}."
        yield from body
    yield f"\n{result.verdict}"


def section_lines(*sections: Section) -> Iterator[str]:
    for section in sections:
        if not (section.entries or section.rows):
            continue
        yield fitted(f"\n{section.title}:")
        # A table starts at the margin, so that a script finds a verdict at the start of a line.
        yield from table([row for row in (section.header, *section.rows[: section.most]) if row])
        for entry, next_step in section.shown_entries():
            yield from indented([fitted(entry.text)])
            yield from indented(map(fitted, entry.quoted), 4)
            if next_step:
                yield from indented([f"Next: {next_step}"], 4)
        if section.left_out:
            yield f"  and {section.left_out} more (--json has them all)"
