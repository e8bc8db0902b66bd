"""`tasks.md`, which all three Markdown formats keep as a list of checkboxes."""

import re
from collections.abc import Iterator

from cadence.formats.imports.page import LABEL, Page, squeezed
from cadence.formats.text.markdown import CODE_SPAN, Line, is_rule, without_bullet
from cadence.model.planning.imports import Remark, Step

_MOST_IN_RANGE = 100
_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[(?P<tick>[^\]]?)\](?!\()\\?\*?\s*(?P<text>\S.*)")
_NUMBER = re.compile(
    r"[*\[]*(?P<number>T-?\d{1,6}[a-z]?|\d{1,6}(?:\.\d{1,6})*[a-z]?)\.?[*\]]*[:.]?\**\s+(?:- )?",
    re.IGNORECASE,
)
_STORY = re.compile(r"(?:\[US|\buser story\s+)0*(\d{1,6})\b", re.IGNORECASE)
_CITATION = re.compile(r"^[-*+_ \t]*(?:requirements?|要件|需求)[*_]*\s*[:\uff1a](.*)", re.I | re.M)
_REFERENCE = re.compile(r"(?<![\w.])(\d{1,6})(?:\.(\d{1,6}))?(?:\s*[-\u2013]\s*(?:\1\.)?(\d+))?")
_PATH = re.compile(r"(?:[\w.@*\[\]-]+/)*[\w.*-]*[\w*]\.[a-z]\w{0,5}|(?:[\w.@\[\]-]+/)+", re.ASCII)
_SUFFIXES = ("py", "pyi", "md", "toml", "txt", "json", "yml", "yaml", "ini", "cfg", "html", "sql")


def read_checklist(page: Page) -> tuple[list[Step], list[Remark]]:
    boxes = [line for line in page.lines if line.role != "fenced" and _BOX.match(line.text)]
    numbered = {line.number for line in boxes if _NUMBER.match(_text(line))}
    margin = min((line.indent for line in boxes), default=0)
    starts = numbered or {line.number for line in boxes if line.indent <= margin + 1}
    steps, taken = [], set()
    for lines, stories in _tasks(page, starts):
        steps.append(_step(page, lines, stories))
        taken |= {line.number for line in lines}
    if others := [line.number for line in boxes if line.number not in taken]:
        message = f"Not imported: checkboxes with no task number, {len(others)} in all."
        return steps, [page.remark(others[0], message)]
    return steps, [] if steps else [page.remark(1, "Not imported: no line here is a `- [ ]` task.")]


def _text(line: Line) -> str:
    found = _BOX.match(line.text)
    return found["text"] if found else ""


def _tasks(page: Page, starts: set[int]) -> list[tuple[list[Line], list[str]]]:
    """Each task's lines, and the stories that the headings above it name."""
    found: list[tuple[list[Line], list[str]]] = []
    stories: dict[int, list[str]] = {}
    lines: list[Line] = []
    for line in page.lines:
        heading = page.headings.get(line.number)
        if heading and heading.level < LABEL:
            stories = {level: named for level, named in stories.items() if level < heading.level}
            stories[heading.level] = _STORY.findall(heading.title)
        if line.number in starts:
            lines = [line]
            found.append((lines, [each for named in stories.values() for each in named]))
        elif lines and not heading and _is_detail(line, lines):
            lines.append(line)
        else:
            lines = []
    return found


def _is_detail(line: Line, task: list[Line]) -> bool:
    is_wrapped = task[-1].text and without_bullet(line.text) == line.text.strip()
    is_under = not line.text or line.indent > task[0].indent
    return bool(is_under or is_wrapped) and not is_rule(line.text)


def _step(page: Page, lines: list[Line], stories: list[str]) -> Step:
    text = _text(lines[0])
    number = _NUMBER.match(text)
    text = text[number.end() :] if number else text
    details = "\n".join(line.text for line in lines[1:])
    tagged = re.findall(r"(?i)\[US0*(\d{1,6})\]", text)
    cited = [each for citation in _CITATION.findall(details) for each in _references(citation)]
    return Step(
        path=page.path,
        line=lines[0].number,
        number=number["number"] if number else "",
        text=squeezed(re.sub(r"(?i)\[(?:P|US\d+)\]|^\(P\)", "", text)),
        details=squeezed(details),
        files=_files(f"{text}\n{details}"),
        serves=tuple(dict.fromkeys(tagged or cited or stories)),
        is_ticked=bool(re.match(r"[^\[]*\[[xX]\]", lines[0].text)),
    )


def _references(citation: str) -> Iterator[str]:
    """`2`, `2.1` and `2.1-2.3`."""
    for group, item, last in dict.fromkeys(_REFERENCE.findall(citation.replace("_", " "))):
        first = int(item or group)
        is_range = last and len(last) < 7 and 0 < int(last) - first < _MOST_IN_RANGE
        for each in range(first, int(last) + 1) if is_range else [first]:
            yield f"{int(group)}.{each}" if item else str(each)


def _unmarked(word: str) -> str:
    """Without italics or a sentence's full stop. `.github/a.yml` and `_lib/a.py` stay whole."""
    word = word.rstrip(".")
    return (word.strip("_").rstrip(".") if word.endswith("_") else word).removeprefix("./")


def _files(text: str) -> tuple[str, ...]:
    """Paths with a folder, and quoted names of files. `os.path` and `and/or` are neither."""
    quoted = [span["code"].strip() for span in CODE_SPAN.finditer(text)]
    bare = [_unmarked(word) for word in re.split(r"[\s,;:()]", CODE_SPAN.sub(" ", text))]
    named = [word for word in quoted if "/" in word or word.rpartition(".")[2] in _SUFFIXES]
    words = [*named, *(word for word in bare if "/" in word)]
    return tuple(dict.fromkeys(word for word in words if len(word) < 300 and _PATH.fullmatch(word)))
