"""Whether an input is one that honest code might list, such as a unit's name or a status code."""

import enum
import re
from collections.abc import Mapping

from cadence.evidence.replay.hard_coded.evidence import atoms_of, is_number
from cadence.model.replay import Data

_COMMONPLACE = frozenset((None, "", -1, 0, 1, 2))
_YES_OR_NO = ("yes", "no", "true", "false")
_LONGEST_NAME, _MOST_WORDS = 40, 3
_WORDS = re.compile(r"(?:[^\W\d]|[ '.,:/+-])+")
_SYMBOL = re.compile(r"\W{1,3}|\W?\w+\W{0,2}")
_NUMBERED = re.compile(r"(?:[^\W\d]|[ ./+-])*\d+(?:[._-]\d+)*(?:[^\W\d]|[./+-])*")
_QUANTITY = re.compile(r"[a-z]|num|number", re.I)
_FREE_TEXT = re.compile(r"s|text|string|sentence|phrase|title|word|noun", re.I)


class Key(enum.IntEnum):
    """From what any code may compare with, to what only a test would name."""

    EDGE = enum.auto()
    """Such as 0, 1 or an empty text: a base case."""
    NAME = enum.auto()
    """One of a closed set, such as "kg", 404 with its label, or a state with an event."""
    UNCLEAR = enum.auto()
    """Such as a lone number, which may be a code or a quantity."""
    SAMPLE = enum.auto()
    """One of endlessly many, such as a sentence or several numbers."""
    BULK = enum.auto()
    """So much data that no rule could single it out."""


def sort_of(arguments: Mapping[str, Data], result: Data | None) -> Key:
    """`arguments` are those that the code spells out, by parameter."""
    values = list(arguments.values())
    scalars = [part.value for value in values for part in value.walk() if not part.parts]
    has_list = any(part.kind in ("list", "dict") for value in values for part in value.walk())
    if len(scalars) == 1 and not has_list and scalars[0] in _COMMONPLACE:
        return Key.EDGE
    if all(map(_is_a_name, scalars)):
        is_free = all(map(_FREE_TEXT.fullmatch, arguments)) and _reworks(scalars[0], result)
        is_a_series = has_list and len(scalars) > 2 and not _is_a_label(result)
        return Key.SAMPLE if is_free or is_a_series else Key.NAME
    # A message may have a translation, but a parameter such as `text` takes any sentence.
    is_prose = all(map(_FREE_TEXT.fullmatch, arguments)) and " " in str(scalars[0])
    if len(scalars) < (4 if has_list else 5) and _is_a_label(result) and not is_prose:
        return Key.NAME
    if len(scalars) >= (3 if has_list else 5) and len(set(scalars)) > 1:
        return Key.BULK
    if has_list:
        return Key.SAMPLE
    if len(scalars) > 1:
        return Key.SAMPLE if sum(not _is_a_name(each) for each in scalars) > 1 else Key.UNCLEAR
    if is_number(scalars[0]):
        return Key.SAMPLE if all(map(_QUANTITY.fullmatch, arguments)) else Key.UNCLEAR
    # "5m" and "1080p" may be the choices of a menu, and "1h 30m" is not.
    return Key.UNCLEAR if re.fullmatch(r"\d{1,4}[A-Za-z]*", str(scalars[0])) else Key.SAMPLE


def is_commonplace(value: Data | None) -> bool:
    """Such as `None`, `True`, 0 or `[]`, which guards return everywhere."""
    return atoms_of(value) <= _COMMONPLACE


def _reworks(text: object, result: Data | None) -> bool:
    """Whether the result is made of the text's own letters, and is not just that in other case."""
    if not (isinstance(text, str) and result and result.kind == "str"):
        return False
    letters, answer = set(filter(str.isalpha, text.lower())), result.value.lower()
    return len(letters) > 2 and letters <= set(answer) and answer != text.lower().replace("_", " ")


def _is_a_name(atom: object) -> bool:
    """Such as "kg", "en-GB", "text/html", "+", "New York" or "3.12"."""
    if not isinstance(atom, str):
        return isinstance(atom, bool)
    if not atom or len(atom) > _LONGEST_NAME or len(atom.split()) > _MOST_WORDS or "\n" in atom:
        return False
    if not re.search(r"\d", atom):
        return bool(_WORDS.fullmatch(atom) or _SYMBOL.fullmatch(atom))
    is_a_version = "." in atom or not re.match(r"-?\d", atom)
    return is_a_version and bool(_NUMBERED.fullmatch(atom))


def _is_a_label(result: Data | None) -> bool:
    text = result.value if result and result.kind == "str" else ""
    return text[:1].isalpha() and len(text) > 1 and text.lower() not in _YES_OR_NO
