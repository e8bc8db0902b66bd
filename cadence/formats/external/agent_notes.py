"""The block that the TypeScript tool, or `init` of 0.1.0, left in CLAUDE.md or AGENTS.md."""

import re

NAMES = ("CLAUDE.md", "AGENTS.md")
_START, _END = "<!-- cadence:managed:start -->", "<!-- cadence:managed:end -->"
_BLOCK = re.compile(f"{_START}(?:[^<]++|(?!{_START})<)*?{_END}")


def own_words(text: str) -> list[str]:
    """The words outside the block, which are the user's own."""
    return _BLOCK.sub("", text).split()
