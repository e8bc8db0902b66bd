"""A result as GitHub's Markdown, for a job summary or a comment."""

import re
from collections.abc import Iterator
from textwrap import indent

from cadence.formats.text.escaping import code, fenced
from cadence.views.proof.result import Entry, Result, Row, Section
from cadence.views.text import fitted, printable

MOST_SUMMARY_BYTES = 900_000
"""GitHub drops a step's whole summary if it is over 1 MiB."""
MOST_COMMENT_BYTES = 60_000
"""GitHub refuses a comment of over 65,536 characters. The rest is for its marker and footer."""
_MOST_QUOTED_LINES = 24
_TOO_LONG = "\nThe rest is too long for this page. The job's log has it."
_WORD = re.compile(r"(?:`([^`]+)`|(\S+?))([.,;:]*)(?: |$)")
_PLAIN = re.compile(r"\(?(?:[^\W\d_]+(?:['_-][^\W\d_]+)*|\d{1,6})\)?")


def job_summary(result: Result, folder: str) -> str:
    """`folder` is the project's, from the top of the repository."""
    return _page(result, folder, MOST_SUMMARY_BYTES) + "\n"


def comment(result: Result, folder: str, commit: str) -> str:
    """It names the commit, since it stays in place while a later push is being checked."""
    return f"{_page(result, folder, MOST_COMMENT_BYTES)}\nAs of commit {code(commit[:8])}.\n"


def _page(result: Result, folder: str, most_bytes: int) -> str:
    """It is cut between blocks, since an open fence would swallow all that follows."""
    blocks, size = [], len(_TOO_LONG)
    for block in _blocks(result, folder):
        size += len(block.encode()) + 1
        if size > most_bytes:
            blocks.append(_TOO_LONG)
            break
        blocks.append(block)
    return "\n".join(blocks) + "\n"


def prose(text: str) -> str:
    """On one line, with all but plain words in code spans.

    Messages quote users' text. Only in a code span does GitHub make no link, mention, emoji or
    formula of it, and a backslash does not stop those.
    """
    words: list[str] = []
    for span, word, stop in _WORD.findall(printable(fitted(" ".join(text.split())))):
        # A leading `1.` or `1)` would start a list.
        starts_list = not words and word[:1].isdigit() and (stop or word.endswith(")"))
        is_plain = _PLAIN.fullmatch(word) and not starts_list
        words.append((word if is_plain else code(span or word)) + stop)
    return " ".join(words)


def _blocks(result: Result, folder: str) -> Iterator[str]:
    where = "" if folder == "." else f" in {code(folder)}"
    yield f"## Cadence{where}: {result.headline}\n"
    yield prose(result.verdict)
    for section in result.sections:
        yield f"\n### {prose(section.title)}\n"
        yield from _table(section)
        for entry, next_step in section.shown_entries():
            yield _item(entry, next_step)
        if section.left_out:
            yield f"\nAnd {section.left_out} more. `--json` has them all."


def _table(section: Section) -> Iterator[str]:
    rows = section.rows[: section.most]
    if section.header and rows:
        yield f"{_row(section.header)}\n{'| --- ' * len(section.header)}|"
        yield from map(_row, rows)
        yield ""
    else:  # GitHub has no table without a header.
        yield from (f"- {prose(': '.join(row))}" for row in rows)


def _row(cells: Row) -> str:
    return "| " + " | ".join(prose(cell).replace("|", "\\|") for cell in cells) + " |"


def _item(entry: Entry, next_step: str) -> str:
    parts = [f"- {code(fitted(entry.text)) if entry.is_code else prose(entry.text)}"]
    if entry.quoted:
        lines = fitted("\n".join(entry.quoted)).splitlines()
        shown = [*lines[:_MOST_QUOTED_LINES], *["…"] * bool(lines[_MOST_QUOTED_LINES:])]
        parts.append(indent(fenced("\n".join(shown), "diff"), "  "))
    if next_step:
        parts.append(f"  **Next:** {prose(next_step)}")
    return "\n".join(parts)
