"""Markdown as numbered lines, with examples marked and comments taken out."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from cadence.base.encoding import BOM
from cadence.errors import FormatError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

MAX_CHARACTERS = 4_000_000
MAX_LINES = 100_000
MAX_NESTING = 32

BULLET = r"(?:[-*+\u2022\u2013]|[0-9]{1,9}[.)])\s+(?:\[[ xX]\]\s+)?"
_BULLET = re.compile(rf"\s*{BULLET}")
# Pasted from a terminal or a web page, these would hide a heading from us but not from its author.
_INVISIBLE_START = re.compile(r"\A(?:\x1b\[[\d;]*m|[\u200b-\u200f\u2060])+")
_RULE = re.compile(r"\s*([-*_=])(?:\s*\1){2,}\s*")
_CODE_SPAN = r"(?<!`)(?P<ticks>`{1,20})(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)"
CODE_SPAN = re.compile(_CODE_SPAN, re.DOTALL)
_INLINE_COMMENT = re.compile(rf"\\.|{_CODE_SPAN}|<!--.*?(?:(?P<closed>-->)|\Z)", re.DOTALL)


@dataclass(slots=True)
class Line:
    number: int
    text: str
    role: Literal["text", "indented", "fenced"] = "text"

    @property
    def indent(self) -> int:
        text = self.text.expandtabs(4)
        return len(text) - len(text.lstrip())


@dataclass(frozen=True)
class Enclosure:
    """A fenced example or a comment, whose lines are not part of the document's structure."""

    what: Literal["code fence", "comment"]
    line: int
    inside: list[Line]
    closed: bool


@dataclass(frozen=True)
class Scan:
    lines: list[Line]
    enclosures: list[Enclosure] = field(default_factory=list)


def split_lines(text: str, path: str) -> list[str]:
    """Lines as an editor numbers them, which `str.splitlines` does not give."""
    if len(text) > MAX_CHARACTERS:
        problem = f"is over the limit of {MAX_CHARACTERS:,} characters"
        raise FormatError(path, None, problem, "Split it.")
    lines = re.split(r"\r{0,2}\n|\r", text.replace(BOM, ""), maxsplit=MAX_LINES + 1)
    if len(lines) > MAX_LINES + 1:
        raise FormatError(path, None, f"is over the limit of {MAX_LINES:,} lines", "Split it.")
    return [_INVISIBLE_START.sub("", line).rstrip() for line in lines]


def unindented_lines(text: str, path: str) -> list[str]:
    """A document that was pasted with a margin is not one long example."""
    return textwrap.dedent("\n".join(split_lines(text, path))).split("\n")


def scan(source: Sequence[str], path: str) -> Scan:
    """Tell a document's own lines from its examples and comments."""
    found = Scan([Line(number, text) for number, text in enumerate(source, 1)])
    depth = 0
    for token in _parser().parse("\n".join(source) + "\n"):
        if token.type.startswith(("list_item", "blockquote")):
            depth += token.nesting
        if token.map is None:
            continue
        lines = found.lines[token.map[0] : token.map[1]] if token.nesting == 0 else []
        if depth > MAX_NESTING:
            problem = f"lists and quotes nest deeper than the limit of {MAX_NESTING}"
            raise FormatError(path, token.map[0] + 1, problem, "Flatten them.")
        if token.type == "fence":
            found.enclosures.append(_mark_fence(lines, token.markup))
        elif token.type == "comment":
            found.enclosures.append(_remove_comment(lines))
        elif token.type == "code_block":
            for line in lines:
                line.role = "indented"
    for is_prose, run in groupby(found.lines, lambda x: x.role != "fenced" and bool(x.text)):
        if is_prose:
            _remove_inline_comments(list(run))
    return found


def without_bullet(text: str) -> str:
    found = _BULLET.match(text)
    return (text[found.end() :] if found else text).strip()


def is_bullet(text: str) -> bool:
    return bool(_BULLET.match(text))


def is_rule(text: str) -> bool:
    return bool(_RULE.fullmatch(text))


def text_of(lines: Iterable[Line]) -> str:
    """The lines as typed, less the blank lines and rules that only set them apart."""
    texts = [line.text for line in lines]
    kept = [index for index, text in enumerate(texts) if text and not is_rule(text)]
    return "\n".join(texts[kept[0] : kept[-1] + 1]) if kept else ""


def list_items(text: str) -> list[str]:
    """Each bullet or paragraph of a section, unwrapped."""
    items: list[list[str]] = [[]]
    for line in text.split("\n"):
        if is_rule(line) or re.match(r"#+\s|\s*[-*+]?$", line):
            items.append([])
        elif is_bullet(line):
            items.append([without_bullet(line)])
        else:
            items[-1].append(line.strip())
    return [" ".join(item) for item in items if item]


def without_backticks(text: str) -> str:
    """The content of a value that is one code span; any other value as it is."""
    span = CODE_SPAN.match(text)
    return span["code"].strip() if span and text[span.end() :] in ("", ".") else text


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"maxNesting": 2 * MAX_NESTING + 4})
    parser.enable(["blockquote", "code", "fence", "heading", "hr", "list"])
    parser.disable(["inline", "text_join"])
    # CommonMark's HTML rule would let `<details>` swallow the heading below it.
    interrupts = ["paragraph", "blockquote"]
    parser.block.ruler.before("heading", "comment", _comment_rule, {"alt": interrupts})
    return parser


def _comment_rule(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    begins = state.bMarks[start] + state.tShift[start]
    if not state.src.startswith("<!--", begins):
        return False
    if not silent:
        closes = state.src.find("-->", begins + 2)
        state.line = end if closes < 0 else start + state.src.count("\n", begins, closes) + 1
        state.push("comment", "", 0).map = [start, state.line]
    return True


def _mark_fence(lines: list[Line], marker: str) -> Enclosure:
    for line in lines:
        line.role = "fenced"
    bare = [line.text.lstrip("> \t") for line in lines[1:]]
    ends = bool(bare) and bare[-1].startswith(marker) and not bare[-1].strip(marker[0])
    # A fence left open is closed by the end of the next example, whose start it then holds.
    reopens = any(
        line.text.startswith(marker) and line.text.strip(marker[0]) for line in lines[1:-1]
    )
    return Enclosure("code fence", lines[0].number, lines[1:], ends and not reopens)


def _remove_comment(lines: list[Line]) -> Enclosure:
    before, _, rest = "\n".join(line.text for line in lines).partition("<!")
    comment, closer, after = rest.partition("-->")
    inside = [Line(n, text) for n, text in enumerate(comment[2:].split("\n"), lines[0].number)]
    for line in lines:
        line.text = ""
    if after.strip():
        lines[-1].text = before + after.lstrip()
    return Enclosure("comment", lines[0].number, inside, bool(closer) and "<!--" not in comment)


def _remove_inline_comments(run: list[Line]) -> None:
    # A comment that starts in mid-line ends with its paragraph, so it cannot hide a heading.
    paragraphs: list[list[Line]] = [[]]
    for line in run:
        if line.text.lstrip().startswith("#") or is_bullet(line.text):
            paragraphs.append([])
        paragraphs[-1].append(line)
    for lines in paragraphs:
        text = "\n".join(line.text for line in lines)
        if "<!--" in text:
            text = _INLINE_COMMENT.sub(
                lambda found: "\n" * found[0].count("\n") if found["closed"] else found[0], text
            )
            for line, kept in zip(lines, text.split("\n"), strict=True):
                line.text = kept.rstrip()
