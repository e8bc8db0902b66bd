"""Edits to other programs' JSON files that leave every other byte, comments too, where it was.

A place in a document is a tuple of keys and indexes. `remove` undoes `append`.
"""

import json
import re
from typing import Any, NamedTuple

from cadence.base.encoding import BOM
from cadence.formats.text.decoding import json_value

Place = tuple[str | int, ...]

# A string or comment that is never closed matches too, or each later opening would scan anew.
_STRING_OR_COMMENT = re.compile(
    r'//[^\r\n]*|/\*.*?\*/|\A\ufeff|("(?>[^"\\\n]|\\.)*+"?|/\*.*)', re.DOTALL
)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    name: str | int
    start: int
    value: int
    end: int


def loads(text: str) -> Any:
    """The document's value. A `json.JSONDecodeError` has the right line."""
    return json_value(_blank(text))


def has_comments(text: str) -> bool:
    return _blank(text).strip() != text.lstrip(BOM).strip()


def append(text: str, place: Place, value: Any, key: str | None = None) -> str:
    """Add the value to the array at that place, or under the key to the object there."""
    bare = _blank(text)
    members, opening, closing = _container(bare, place)
    newline = "\r\n" if "\r\n" in text else "\n"
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    step = indented[1] if indented else "  "
    margin = newline + step * (len(place) + 1)
    label = "" if key is None else f"{json.dumps(key)}: "
    item = margin + label + json.dumps(value, indent=step, ensure_ascii=False).replace("\n", margin)
    if closing == opening + 1:
        item += newline + step * len(place)
    at = len(text[:closing].rstrip())
    text = text[:at] + item + text[at:]
    return f"{text[: members[-1].end]},{text[members[-1].end :]}" if members else text


def remove(text: str, place: Place) -> str:
    bare = _blank(text)
    members, opening, closing = _container(bare, place[:-1])
    index = _index(members, place[-1])
    start, end = members[index].start, members[index].end
    if len(members) == 1 and not (text[opening + 1 : start] + text[end:closing]).strip():
        return text[: opening + 1] + text[closing:]
    before = len(text[:start].rstrip())
    # The line break that ends a `//` comment has to stay, unless another one follows.
    if bare[before - 1] != " " or text[end] in "\r\n":
        start = before
    if index:
        comma = bare.index(",", members[index - 1].end)
        return text[:comma] + text[comma + 1 : start] + text[end:]
    if len(members) > 1:
        comma = bare.index(",", end)
        return text[:start] + text[end:comma] + text[comma + 1 :]
    return text[:start] + text[end:]


def _blank(text: str) -> str:
    """The text with spaces in place of comments and a BOM, so that offsets still hold."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r".", " ", found[0]), text)


def _container(bare: str, place: Place) -> tuple[list[_Member], int, int]:
    """The members of an array or object, and the offsets of its brackets."""
    opening = _skip(bare, 0)
    members, closing = _members(bare, opening)
    for name in place:
        opening = members[_index(members, name)].value
        members, closing = _members(bare, opening)
    return members, opening, closing


def _index(members: list[_Member], name: str | int) -> int:
    # Of two equal keys the last one counts, as it does for every JSON reader.
    return max(index for index, member in enumerate(members) if member.name == name)


def _members(bare: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    at = _skip(bare, opening + 1)
    while bare[at] not in "]}":
        start, name = at, len(members)
        if bare[opening] == "{":
            name, at = _DECODER.raw_decode(bare, at)
            at = _skip(bare, at)
        end = _DECODER.raw_decode(bare, at)[1]
        members.append(_Member(name, start, at, end))
        at = _skip(bare, end)
    return members, at


def _skip(bare: str, at: int) -> int:
    found = _SEPARATORS.match(bare, at)
    return found.end() if found else at
