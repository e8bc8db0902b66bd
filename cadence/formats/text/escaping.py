"""Other people's words as Markdown, in which they stay text."""

import re

from cadence.base.text import visible


def escaped(text: str) -> str:
    """Users' words, on one line, with no meaning in Markdown or HTML."""
    plain = visible(" ".join(text.split())).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|^[#>+-]", r"\\\g<0>", plain)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{visible(' '.join(text.splitlines()))}{padding}{fence}"


def fenced(text: str, language: str) -> str:
    return f"{_fence(text, 3)}{language}\n{visible(text)}\n{_fence(text, 3)}"
