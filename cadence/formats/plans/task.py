"""Reads one task and its fields."""

import re
from collections.abc import Collection

from cadence.errors import CadenceError
from cadence.formats.plans.fields import TASK_KEYS, split_fields
from cadence.formats.plans.outline import Part
from cadence.formats.text import globs, ids
from cadence.formats.text.diagnostics import Remarks, is_placeholder
from cadence.formats.text.markdown import CODE_SPAN, text_of
from cadence.model.draft import Task

_MAX_RANGE = 1000
_REMARK = re.compile(r"(?<![^\s`])\([^()]*\)(?![/\w])")


def read_task(
    part: Part, criteria: Collection[str], tasks: Collection[str], remarks: Remarks
) -> Task:
    fields, rest = split_fields(part.body, TASK_KEYS, remarks)
    filled = [field for field in fields if not is_placeholder(field.value)]
    if len(filled) < len(fields) or is_placeholder(part.title):
        remarks.note(part.heading.number, f"{part.id} still holds the template's placeholders.")

    def value(key: str) -> str:
        return "\n".join(field.value for field in filled if field.key == key)

    def references(key: str, pattern: str, prefix: str, known: Collection[str]) -> tuple[str, ...]:
        found = _references(value(key), pattern, prefix)
        if unknown := [id for id in found if id not in known]:
            line = next(field.line for field in filled if field.key == key)
            names = ", ".join(unknown[:10])
            remarks.note(line, f"{part.id}'s `{key}:` names {names}, which this DRAFT lacks.")
        return found

    all_done = value("done").lower().strip(". ") in ("all", "all acs", "all criteria")
    return Task(
        id=part.id,
        title="" if is_placeholder(part.title) else part.title,
        line=part.heading.number,
        files=_within_limit(_files(value("files")), part, remarks),
        action=_unwrap(value("action")) or text_of(rest),
        verify=_unwrap(value("verify")),
        done=tuple(criteria) if all_done else references("done", ids.CRITERION, "AC-", criteria),
        depends=references("depends", ids.TASK, "T", tasks),
        task_class=value("class").strip("`*. ").lower(),
        stop=_unwrap(value("stop")),
    )


def _within_limit(files: tuple[str, ...], part: Part, remarks: Remarks) -> tuple[str, ...]:
    try:
        for each in files:
            globs.spellings(each)
    except CadenceError as error:
        raise remarks.error(part.heading.number, error.message, error.next_step) from error
    return files


def _unwrap(text: str) -> str:
    return text if "```" in text else re.sub(r"\n(?![-*+] |\d+\. )", " ", text)


def _references(text: str, pattern: str, prefix: str) -> tuple[str, ...]:
    """The ids in a list, with `AC-1..AC-3` and `AC-1, 2` spelled out, and remarks left aside."""
    through = rf"\s*(?:\.{{2,3}}|\u2026|to|through|[{ids.DASHES}])\s*"
    is_whole = r"(?=\s*(?:$|[,;.\n]|and\b))"
    item = (
        rf"(?:(?<![\w/]){pattern}|(?<=[0-9],)\s*([0-9]{{1,6}}){is_whole})"
        rf"(?:{through}(?:{pattern}|([0-9]{{1,6}}){is_whole}))?(?![^\W_])"
    )
    spans: dict[Collection[int], None] = {}
    for found in re.finditer(item, re.sub(r"(?<=\d)/", " ", _listed(text)), re.IGNORECASE):
        first = int(found[1] or found[2])
        last = int(found[3] or found[4] or first)
        spans[range(first, last + 1) if 0 <= last - first < _MAX_RANGE else (first, last)] = None
    numbers = dict.fromkeys(number for span in spans for number in span)
    return tuple(f"{prefix}{number}" for number in numbers)


def _listed(text: str) -> str:
    """The text without remarks in brackets or the criteria of other DRAFTs."""
    return re.sub(r"\b\d+-\d+/\S+", "", _REMARK.sub("", text))


def _files(text: str) -> tuple[str, ...]:
    text = _REMARK.sub("", text)
    quoted = (span["code"].strip() for span in CODE_SPAN.finditer(text))
    paths = [path.strip() for span in quoted for path in span.split(", ")]
    for item in re.split(r"[;\n]|,(?![^{},]*(?:,[^{},]*){0,20}\})", CODE_SPAN.sub(",", text)):
        words = [word.rstrip(".") for word in item.split()]
        pathlike = [word for word in words if re.search(r"\w/|\.\w|\*", word) and word != "n/a"]
        is_bare_name = len(words) == 1 and "`" not in text and re.match(r"\w", words[0])
        paths += words if is_bare_name else pathlike
    return tuple(
        path
        for path in dict.fromkeys(paths)
        if path.lower() not in ("", "none", "n/a", "tbd") and not path.startswith("path/to/")
    )
