"""The `- example:` fences of a criterion: the tests that it carries itself."""

import re
import textwrap
from collections.abc import Sequence

from cadence.formats.plans.fields import field_key
from cadence.formats.text.diagnostics import Remarks
from cadence.formats.text.markdown import Line
from cadence.model.draft import Example

_OPENING = re.compile(r"\s*(?P<marker>`{3,}|~{3,})\s*(?P<language>[\w+#-]*)")
_PYTHON = ("", "python", "python3", "py", "py3", "pycon", "doctest", "pytest")
_NOT_RUN = "This is read as text. To have it run, write `- example:` above a fence of Python."
_SCRIPTS = ("js", "jsx", "mjs", "cjs", "javascript", "ts", "tsx", "mts", "cts", "typescript")
_ONLY_PYTHON = (
    "Examples are Python only, so this one is read as text. Write it as a test, with the "
    "criterion's id in its title."
)


def split_examples(body: Sequence[Line], remarks: Remarks) -> tuple[list[Example], list[Line]]:
    """The examples, and all other lines. Words after `- example:` only describe it."""
    examples: list[Example] = []
    rest: list[Line] = []
    index = 0
    while index < len(body):
        line = body[index]
        index += 1
        key = None if line.role == "fenced" else field_key(line.text)
        fence = _python_fence(body, index) if key in ("example", "examples") else None
        if fence is None:
            if key in ("example", "examples") and _next_fence(body, index)[1] in _SCRIPTS:
                remarks.note(line.number, _ONLY_PYTHON)
            elif key == "example":
                remarks.note(line.number, _NOT_RUN)
            rest.append(line)
        while fence is not None:
            example, index = _read_fence(body, fence, remarks)
            examples.append(example)
            fence = _python_fence(body, index)
            if fence is not None and body[fence].indent <= line.indent:
                break  # It is outside the bullet, and so an illustration.
    return examples, rest


def _python_fence(body: Sequence[Line], index: int) -> int | None:
    """Where a fence of Python opens, if that is the next thing after blank lines."""
    index, language = _next_fence(body, index)
    return index if language in _PYTHON else None


def _next_fence(body: Sequence[Line], index: int) -> tuple[int, str | None]:
    """The next line that is not blank, and its language if it opens a fence."""
    while index < len(body) and not body[index].text:
        index += 1
    if index == len(body) or body[index].role != "fenced":
        return index, None
    opening = _OPENING.match(body[index].text)
    return index, opening["language"].lower() if opening else None


def _read_fence(body: Sequence[Line], start: int, remarks: Remarks) -> tuple[Example, int]:
    """The example, and the index of the line after its fence."""
    opening = body[start].text.strip()
    marker = opening[: len(opening) - len(opening.lstrip(opening[0]))]
    for end in range(start + 1, len(body)):
        if body[end].role != "fenced":
            break
        text = body[end].text.strip()
        if text.startswith(marker) and not text.strip(marker[0]):
            return _example(body[start], body[start + 1 : end], remarks), end + 1
    step = "Close it, and indent each of its lines at least as far as the fence."
    raise remarks.error(body[start].number, "this example's fence is never closed", step)


def _example(opening: Line, inside: Sequence[Line], remarks: Remarks) -> Example:
    first = next((line for line in inside if line.text), None)
    if first is None:
        raise remarks.error(opening.number, "this example is empty", "Write it, or remove it.")
    code = textwrap.dedent("\n".join(line.text for line in inside)).strip("\n")
    return Example(code, first.number)
