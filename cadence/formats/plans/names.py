"""The entries of a `tests:` or `replaces:` line: files, test ids and criteria."""

import re

from cadence.formats.text.markdown import CODE_SPAN
from cadence.model.scripts import SCRIPTS

_FILLERS = ("", "and", "none", "n/a", "-")
_SCRIPT = "(?:" + "|".join(map(re.escape, SCRIPTS)) + ")"
_COMPLETE = re.compile(rf"(?i)^and$|::|(\.py|{_SCRIPT}|/AC-?\d+)$")
_ANOTHER_ENTRY = r"""
    (?:\s*[,;\n]\s*(?:and\s+)? | \s+and\s+) `*
    (?: [^\s:]+\.\w+::                                      # a test's id,
      | (?: (?=\S*(?:test|spec)) \S+(?:\.\w+|/|/\w+)        # a file or folder of tests,
          | \S+/AC-?\d+ )                                   # or a criterion
        (?: [,;`\n] | \.?$ | \s+and\s ) )
"""
_TITLED_ID = re.compile(
    rf"(?<![^\s,;]) [^\s,;:`]+{_SCRIPT} (?P<titles>::.+?) (?={_ANOTHER_ENTRY} | [\s,;]*$)",
    re.VERBOSE | re.DOTALL,
)
"""The id of a Vitest or Jest test. Titles hold any text, so it ends only where another entry starts."""


def names_in(value: str) -> list[str]:
    """Backticks set an entry apart, unless they are in a parameter set or a title."""
    names, start = [], 0
    titled = [range(*found.span()) for found in _TITLED_ID.finditer(value)]
    for span in CODE_SPAN.finditer(value):
        is_parameter = value.count("[", start, span.start()) > value.count("]", start, span.start())
        if is_parameter or any(span.start() in places for places in titled):
            continue
        names += _split(value[start : span.start()]) + _split(span["code"])
        start = span.end()
    return names + _split(value[start:])


def _split(text: str) -> list[str]:
    names, start = [], 0
    for found in _TITLED_ID.finditer(text):
        *others, file = _split_plain(text[start : found.start("titles")]) or [""]
        names += [*others, file + " ".join(found["titles"].split())]
        start = found.end()
    return names + _split_plain(text[start:])


def _split_plain(text: str) -> list[str]:
    """Split at commas outside `[param,ids]`, and at a space once a name is complete."""
    names = [""]
    depth = 0
    for piece in re.split(r"([\[\],;\s]|(?<!\S)\([^()]*\))", text):
        depth = max(0, depth + (piece == "[") - (piece == "]"))
        if depth:
            names[-1] += " " if piece == "\n" else piece
        elif _ends_name(names[-1], piece):
            names.append("")
        elif names[-1] or not piece.isspace():
            names[-1] += piece
    cleaned = (name.strip().rstrip(".") for name in names)
    return [name for name in cleaned if name.lower() not in _FILLERS]


def _ends_name(name: str, piece: str) -> bool:
    if piece in (",", ";", "\n") or piece.startswith("("):
        return True
    return piece.isspace() and bool(_COMPLETE.search(name[-300:]))
