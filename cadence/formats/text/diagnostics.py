"""What a reader has to say about a document: errors that stop it, and notes that do not."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cadence.errors import FormatError
from cadence.model.draft import Note

_PLACEHOLDER = re.compile(r"([_*])\([^()]*\)\1\.?")


@dataclass
class Remarks:
    path: str
    notes: list[Note] = field(default_factory=list)

    def note(self, line: int, message: str) -> None:
        self.notes.append(Note(line, message))

    def error(self, line: int | None, problem: str, next_step: str) -> FormatError:
        return FormatError(self.path, line, problem, next_step)

    def choice(self, what: str, typed: str, choices: Sequence[str], line: int | None) -> str:
        """The choice that was typed, in any case and with any remark after it."""
        word = re.split(r"\s[(#\-\u2013\u2014]", typed)[0].strip("*_`'\". \t").lower()
        for choice in choices:
            if re.sub(r"[\s_-]", "", word) == choice.replace("-", ""):
                return choice
        near = nearest(word, choices, 0.5)
        hint = f"Did you mean `{near}`? " if near else ""
        problem = f"unknown {what} `{typed[:60]}`"
        raise self.error(line, problem, f"{hint}Use one of: {', '.join(choices)}.")


def nearest(word: str, choices: Iterable[str], cutoff: float = 0) -> str:
    """The choice most like the word; empty if none is as alike as the cutoff."""
    import difflib

    return next(iter(difflib.get_close_matches(word[:100], list(choices), 1, cutoff)), "")


def is_placeholder(text: str) -> bool:
    """Whether the whole value is a template's blank, such as `_(outcome)_`."""
    return bool(_PLACEHOLDER.fullmatch(text.strip()))
