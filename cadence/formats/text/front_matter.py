"""The block of settings between two `---` lines at the top of a document."""

import re
from dataclasses import dataclass, field
from typing import Any

from cadence.errors import FormatError

MAX_CHARACTERS = 100_000
MAX_NESTING = 16

_KEY = re.compile(r"\s*([A-Za-z_][\w-]*)\s*:(.*)")
_PLAIN = re.compile(r"[A-Za-z_][\w-]*:\s*(?:\w[\w ./-]*)?")
_DELIMITER = re.compile(r"\s*-{3,}")
_FIX = "Correct the front matter; quote a value that holds a colon or starts with a symbol."


@dataclass(frozen=True)
class FrontMatter:
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    """The line of each top-level key."""


def split_front_matter(lines: list[str], path: str) -> tuple[FrontMatter, list[str]]:
    """The front matter, and the document with those lines blanked so that numbers hold."""
    start = _opening(lines)
    if start is None:
        return FrontMatter(), lines
    end = _closing(lines, start, path)
    block = lines[start + 1 : end]
    if sum(map(len, block)) > MAX_CHARACTERS:
        problem = f"the front matter is over the limit of {MAX_CHARACTERS:,} characters"
        raise FormatError(path, start + 1, problem, "Shorten it.")
    front = FrontMatter()
    for typed, value, line in _entries(block, start + 2, path):
        key = typed.lower() if typed.isupper() or typed.istitle() else typed
        if key in front.values:
            raise FormatError(path, line, f"`{key}` is set twice", "Keep one of them.")
        front.values[key], front.lines[key] = value, line
    return front, [*lines[:start], *[""] * (end + 1 - start), *lines[end + 1 :]]


def _opening(lines: list[str]) -> int | None:
    """A title may stand above the front matter; a section may not."""
    for index, line in enumerate(lines):
        if line.lstrip().startswith(("##", "```", "~~~")):
            break
        if _DELIMITER.fullmatch(line):
            below = (lines[n] for n in range(index + 1, len(lines)))
            first = next((text for text in below if text and not text.startswith("# ")), "")
            key = _KEY.match(first)
            if key and (not any(lines[:index]) or key[1].lower() in ("phase", "id", "tier")):
                return index
            if key and key[1].islower():
                return index
    return None


def _closing(lines: list[str], start: int, path: str) -> int:
    for index in range(start + 1, len(lines)):
        line = lines[index]
        if line == "..." or (_DELIMITER.fullmatch(line) and len(line) - len(line.lstrip()) < 2):
            return index
        if re.match(r"#{2,}\s*(AC\W?\d|Acceptance|Objective)", line, re.IGNORECASE):
            break
    problem = "the front matter is never closed"
    raise FormatError(path, start + 1, problem, "Add a `---` line below its last setting.")


def _entries(block: list[str], first: int, path: str) -> list[tuple[str, Any, int]]:
    filled = [(n, text) for n, text in enumerate(block, first) if text and text[0] != "#"]
    flat = [
        (key[1], key[2].strip(), number)
        for number, text in filled
        if (key := _KEY.match(text)) and not text[0].isspace()
    ]
    # Nearly all front matter is plain words, and importing PyYAML would slow every run.
    if all(_PLAIN.fullmatch(text) for _, text in filled):
        return flat
    import yaml

    try:
        return _yaml_entries("\n".join(block), first, path)
    except yaml.YAMLError as error:
        # The TypeScript tool splits each line at its first colon, and so takes what YAML won't.
        if len(flat) == len(filled) and not any(key.lower() == "hooks" for key, _, _ in flat):
            return [(key, _loose_value(value), number) for key, value, number in flat]
        mark = getattr(error, "problem_mark", None)
        problem = f"the front matter is not YAML ({getattr(error, 'problem', 'bad character')})"
        raise FormatError(path, first + (mark.line if mark else 0), problem, _FIX) from error


def _loose_value(value: str) -> str:
    quoted = re.fullmatch(r"""(["'])([^"']*)\1""", value)
    return quoted[2] if quoted else value


def _yaml_entries(text: str, first: int, path: str) -> list[tuple[str, Any, int]]:
    import yaml

    depth = 0
    for event in yaml.parse(text, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            problem = f"the front matter nests deeper than the limit of {MAX_NESTING}"
            line = first + getattr(event.start_mark, "line", 0)
            raise FormatError(path, line, problem, "Flatten it.")
    root = yaml.compose(text, yaml.BaseLoader)
    if not isinstance(root, yaml.MappingNode):
        raise yaml.MarkedYAMLError(problem="expected `key: value` lines")
    seen: set[int] = set()

    def value_of(node: yaml.Node) -> Any:
        line = first + node.start_mark.line
        if isinstance(node, yaml.ScalarNode):
            return node.value
        # Aliases of lists and mappings can loop, or grow without bound.
        if id(node) in seen:
            raise FormatError(path, line, "a YAML alias repeats this value", "Write it out.")
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            return [value_of(item) for item in node.value]
        mapping = {str(value_of(key)): value_of(value) for key, value in node.value}
        if len(mapping) < len(node.value):
            raise FormatError(path, line, "a key is set twice here", "Keep one of them.")
        return mapping

    return [(str(value_of(k)), value_of(v), first + k.start_mark.line) for k, v in root.value]
