"""Source and diffs as rows of coloured words."""

import difflib
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Text
from pygments.util import ClassNotFound

from cadence.base.encoding import decoded
from cadence.base.redact import redacted_sparingly
from cadence.base.secret_files import is_secret_file
from cadence.model.draft import Example
from cadence.model.phase_view import FileVersions, Span

MOST_BYTES = 500_000
MOST_ROWS = 10_000
MOST_CHARACTERS = 2_000
"""Of one line."""
_CONTEXT = 3
_STYLES = (
    *((Comment, "c"), (String, "s"), (Number, "n"), (Keyword, "k"), (Operator.Word, "k")),
    *((Name.Function, "f"), (Name.Class, "f"), (Name.Decorator, "f")),
)
_READ_AS = {".cjs": ".js", ".mts": ".ts", ".cts": ".ts", ".vue": ".html", ".svelte": ".html"}
"""Suffixes that Pygments does not know in every version."""
Words = list[tuple[str, str]]
"""Each with its style."""


@dataclass(frozen=True)
class Row:
    sign: str
    number: int
    words: Words
    span: Span | None = None


@dataclass(frozen=True)
class FileDiff:
    file: FileVersions
    hunks: Sequence[Sequence[Row]] = ()
    omitted: str = ""

    def count(self, sign: str) -> int:
        return sum(row.sign == sign for hunk in self.hunks for row in hunk)


def _text(data: bytes) -> str:
    return decoded(data).replace("\r\n", "\n").replace("\r", "\n")


def _lines(data: bytes) -> list[str]:
    return _text(data).removesuffix("\n").split("\n") if data else []


def _coloured(path: str, data: bytes) -> list[Words]:
    stem, suffix = posixpath.splitext(path)
    try:
        lexer = get_lexer_for_filename(stem + _READ_AS.get(suffix, suffix), stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    # Before it is split into words, none of which may look like a secret alone.
    whole = redacted_sparingly(_text(data).removesuffix("\n") + "\n")
    tokens = list(lexer.get_tokens(whole))
    if "".join(text for _, text in tokens) != whole:
        tokens = [(Text, whole)]  # A lexer that drops characters would hide code.
    rows: list[Words] = [[]]
    for token, text in tokens:
        style = next((style for kind, style in _STYLES if token[: len(kind)] == kind), "")
        first, *others = text.split("\n")
        rows[-1].append((style, first))
        rows += [[(style, each)] for each in others]
    return [_cut(row) for row in rows[:-1]] if data else []


def _cut(words: Words) -> Words:
    kept, room = [], MOST_CHARACTERS
    for style, text in words:
        if room > 0:
            kept.append((style, text[:room]))
        room -= len(text)
    return kept if room >= 0 else [*kept, ("c", f"… and {-room:,} more characters")]


def example_rows(example: Example) -> list[Row]:
    """As its author wrote it, at the DRAFT's lines."""
    rows = _coloured("example.py", example.code.encode())
    return [Row(" ", number, words) for number, words in enumerate(rows, example.line)]


class Listings:
    def __init__(self, files: Mapping[str, FileVersions], changed: Sequence[Span]) -> None:
        self._files, self._coloured = files, cache(_coloured)
        self._spans: defaultdict[str, dict[int, Span]] = defaultdict(dict)
        for span in changed:
            last = min(span.end, span.line + MOST_ROWS)
            self._spans[span.path] |= dict.fromkeys(range(span.line, last + 1), span)

    def source(self, span: Span) -> list[Row]:
        file = self._files[span.path]
        is_shown = len(file.new) <= MOST_BYTES and not is_secret_file(file.path)
        rows = self._coloured(file.path, file.new) if is_shown else []
        lines = enumerate(rows[span.line - 1 : span.end], span.line)
        return [Row(" ", number, words) for number, words in lines]

    def diffs(self) -> Iterator[FileDiff]:
        """Product code first, so that it is the last to be left out."""
        room = MOST_ROWS
        for file in sorted(self._files.values(), key=lambda f: (f.role != "product", f.path)):
            if file.lost or file.old != file.new:
                why = _why_omitted(file, room)
                diff = FileDiff(file, () if why else list(self._hunks(file)), why)
                room -= sum(map(len, diff.hunks))
                yield diff

    def _hunks(self, file: FileVersions) -> Iterator[list[Row]]:
        old, new = (self._coloured(file.path, data) for data in (file.old, file.new))
        # The real lines are compared, so that a changed secret is still a change.
        was, now = _lines(file.old), _lines(file.new)
        spans = self._spans[file.path]
        for group in difflib.SequenceMatcher(None, was, now).get_grouped_opcodes(_CONTEXT):
            rows = []
            for tag, old_from, old_to, new_from, new_to in group:
                if tag != "equal":
                    rows += [Row("-", at + 1, old[at]) for at in range(old_from, old_to)]
                sign = " " if tag == "equal" else "+"
                lines = range(new_from + 1, new_to + 1)
                rows += [Row(sign, line, new[line - 1], spans.get(line)) for line in lines]
            yield rows


def reworded(before: str, after: str) -> tuple[list[tuple[bool, str]], ...]:
    """Both texts in runs of words, each with whether the other text lacks it."""
    old, new = before.split(), after.split()
    edits = difflib.SequenceMatcher(None, old, new).get_opcodes()
    return (
        [(tag != "equal", " ".join(old[a:b])) for tag, a, b, _, _ in edits if a < b],
        [(tag != "equal", " ".join(new[a:b])) for tag, _, _, a, b in edits if a < b],
    )


def _why_omitted(file: FileVersions, room: int) -> str:
    if file.lost:
        return file.lost
    if is_secret_file(file.path):
        return "Its name says that it holds secrets."
    if b"\0" in file.old or b"\0" in file.new:
        return "It is not text."
    if max(len(file.old), len(file.new)) > MOST_BYTES:
        return f"It is over {MOST_BYTES:,} bytes. See `git diff`."
    return "" if room > 0 else f"The page has {MOST_ROWS:,} lines of diff already. See `git diff`."
