"""Takes secrets out of text. All that we store or send passes through here."""

from __future__ import annotations

import re

from cadence.base.encoding import encodable
from cadence.base.secret_shapes import evident_spans, names_a_secret, suspect_patterns
from cadence.base.secret_values import is_ordinary, known_secrets, spans_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MARK = "[redacted]"
MOST_CHARACTERS = 100_000
"""Of one text that is redacted thoroughly. A longer one loses its middle."""


class Redactor:
    """Redacts in one of two ways, since a false alarm costs more in some texts than in others.

    `thoroughly` is for what programs print and people type. It removes whatever follows a name
    such as `password`. `sparingly` is for source code and our own messages, where `token = read()`
    must stay readable. It removes only what is plainly a secret, and keeps every line in its place.

    Both remove the secret variables' values, as they were when the redactor was made.
    """

    def __init__(self) -> None:
        self._secrets = known_secrets()
        self._unmistakable = [secret for secret in self._secrets if not is_ordinary(secret)]
        self._spared: dict[str, str] = {}

    def thoroughly(self, text: str) -> str:
        if len(text) > MOST_CHARACTERS:
            # Cut between words: half a secret would no longer be recognised.
            half = MOST_CHARACTERS // 2
            start, end = text[:half].rsplit(None, 1)[:-1], text[-half:].split(None, 1)[1:]
            text = "\n".join([*start, "[…]", *end])
        text = plain(text)
        text = _masked(text, _spans_of_all(self._secrets, text))
        for pattern in suspect_patterns(text):
            text = re.sub(pattern, lambda found: found[1] + MARK, text)
        return text

    def sparingly(self, text: str) -> str:
        if text not in self._spared:
            spans = [*_spans_of_all(self._unmistakable, text), *evident_spans(text)]
            self._spared[text] = _masked(text, spans)
        return self._spared[text]

    def known_values(self, text: str) -> str:
        """For ids, which keep all that is not the value of a secret variable."""
        return _masked(text, _spans_of_all(self._unmistakable, text))


def redacted(text: str) -> str:
    return Redactor().thoroughly(text)


def redacted_sparingly(text: str) -> str:
    return Redactor().sparingly(text)


def redacted_json(value: Any, by_name: bool = True) -> Any:
    """Thoroughly. With `by_name`, a key such as `password` is enough to mark its value."""
    redactor = Redactor()

    def clean(item: Any, name: str = "") -> Any:
        if by_name and item and names_a_secret(name):
            return MARK
        if isinstance(item, list):
            return [clean(member) for member in item]
        if isinstance(item, dict):
            return {clean(key): clean(member, key) for key, member in item.items()}
        return redactor.thoroughly(item) if isinstance(item, str) else item

    return clean(value)


def plain(text: str) -> str:
    """Without a terminal's colours, and without what no path or database can hold."""
    text = encodable(text).replace("\0", "\n")
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]|\x1b\(B", "", text) if "\x1b" in text else text


def _spans_of_all(secrets: list[str], text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for secret in secrets:
        spans += spans_of(secret, text)
    return spans


def _masked(text: str, spans: list[tuple[int, int]]) -> str:
    """With a mark in place of each span, followed by the line breaks that the span held."""
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if start > done or not parts:
            parts += [text[done:start], MARK]
        parts.append("\n" * text.count("\n", max(start, done), end))
        done = max(done, end)
    return "".join([*parts, text[done:]])
