"""Failing tests to fill in. A criterion's words go into comments, where they can only be text."""

import re
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from keyword import iskeyword

from cadence.model.draft import Criterion

_NAME_WIDTH = 60


def name_like(pattern: str, words: str) -> str:
    """A name that one of pytest's `python_files` or `python_functions` patterns accepts."""
    pattern = re.sub(r"\[(\w)[^\]]*\]", r"\1", pattern).replace("?", "_")
    start, _, end = pattern.partition("*")
    return f"{start.rstrip('_')}_{words}{end.replace('*', '')}".removeprefix("_")


def snake_case(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    # `ac_2` in a test's name would link it to AC-2.
    words = re.findall("[a-z0-9]+", re.sub(r"(?<![a-z])ac(?=[^a-z0-9]*[0-9])", "", plain))
    return "_".join(textwrap.wrap(" ".join(words), _NAME_WIDTH)[:1]).replace(" ", "_")


def function_names(
    criteria: Sequence[Criterion], pattern: str, taken: Collection[str]
) -> list[str]:
    names: list[str] = []
    for each in criteria:
        words = snake_case(each.title) or f"criterion_{each.id.removeprefix('AC-')}"
        name = name_like(pattern, words)
        count = 1
        while name in taken or name in names or not name.isidentifier() or iskeyword(name):
            count += 1
            name = name_like(pattern, f"criterion_{count}_{words}")
        names.append(name)
    return names


def skeleton(draft_id: str, criterion: Criterion, name: str) -> str:
    reference = f"{draft_id}/{criterion.id}"
    lines = "\n".join(dict.fromkeys([criterion.title, criterion.text])).split("\n")
    comments = (_comment(line) for line in lines if line and not line.startswith("```"))
    return "\n".join(
        [
            f'@pytest.mark.ac("{reference}")',
            f"def {name}():",
            *(line for comment in comments for line in comment),
            f'    pytest.fail("The test of {criterion.id} is not written yet.")\n',
        ]
    )


def _comment(line: str) -> list[str]:
    text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line.expandtabs(4))
    # The `>` keeps a line such as `type: int` or `noqa` from speaking to a tool.
    return textwrap.wrap(text, 79, initial_indent="    # > ", subsequent_indent="    # >   ")
