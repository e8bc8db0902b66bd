"""Reads one criterion: its steps and its option lines."""

import re
from dataclasses import replace
from typing import cast, get_args

from cadence.formats.plans.examples import split_examples
from cadence.formats.plans.fields import CRITERION_KEYS, SOURCE, Field, split_fields
from cadence.formats.plans.names import names_in
from cadence.formats.plans.outline import Part
from cadence.formats.plans.stated import listed_values, stated_values
from cadence.formats.plans.steps import Step, joined, read_steps
from cadence.formats.text.diagnostics import Remarks, is_placeholder
from cadence.formats.text.ids import criterion_id
from cadence.formats.text.markdown import text_of, without_backticks
from cadence.model.draft import Criterion, Example, Kind
from cadence.model.stated import Stated


def read_criterion(part: Part, remarks: Remarks, version: int) -> Criterion:
    """An option that came after this version of the format stays in the criterion's text."""
    examples, body = split_examples(part.body, remarks) if version >= 2 else ([], part.body)
    keys = (*CRITERION_KEYS, "values") if version >= 2 else CRITERION_KEYS
    fields, body = split_fields(body, keys, remarks)
    steps = read_steps(body)
    source = _source(fields)
    _refuse_placeholders(part, [] if source else steps, fields, remarks)
    _refuse_blank_examples(part, examples, remarks)
    criterion = Criterion(
        id=part.id,
        title=part.title,
        line=part.heading.number,
        text=text_of(body),
        given=joined(steps, "given"),
        when=joined(steps, "when"),
        then=joined(steps, "then"),
        kind=cast(Kind, _single(part, "kind", fields, remarks) or "change"),
        run=_single(part, "run", fields, remarks),
        tests=_names("tests", fields),
        replaces=tuple(map(_spell_reference, _names("replaces", fields))),
        source=source,
        examples=tuple(examples),
    )
    _check(criterion, remarks)
    if version < 2 or criterion.run or criterion.kind == "manual":
        return criterion  # Only a test's calls can be searched for values.
    return _with_values(criterion, stated_values(steps, body), fields, remarks)


def _with_values(
    criterion: Criterion, found: tuple[Stated, ...], fields: list[Field], remarks: Remarks
) -> Criterion:
    """`found` are the values in its steps, which a `- values:` line replaces."""
    lines = [field for field in fields if field.key == "values"]
    if not lines:
        return replace(criterion, values=found)
    values = listed_values(", ".join(line.value for line in lines), found)
    if values is None:
        step = (
            'List quoted texts, numbers, exceptions and `names`, as in `"2h", 7200`, or say `none`.'
        )
        raise remarks.error(lines[0].line, "`values:` holds something that is no value", step)
    return replace(criterion, values=values, values_line=", ".join(map(str, values)) or "none")


def _refuse_placeholders(
    part: Part, steps: list[Step], fields: list[Field], remarks: Remarks
) -> None:
    values = [
        (part.heading.number, part.title),
        *((step.line, step.words[0]) for step in steps),
        *((field.line, field.value) for field in fields),
    ]
    for line, value in values:
        if is_placeholder(value):
            problem = f"{part.id} still holds the template's placeholder `{value}`"
            raise remarks.error(line, problem, "Replace it with your own words.")


def _refuse_blank_examples(part: Part, examples: list[Example], remarks: Remarks) -> None:
    for example in examples:
        for line, text in enumerate(example.code.split("\n"), example.line):
            value = text.strip().removeprefix(">>>").strip()
            if is_placeholder(value):
                problem = f"{part.id}'s example still holds the template's placeholder `{value}`"
                step = "Write the example, or delete `- example:` and its fence."
                raise remarks.error(line, problem, step)


def _single(part: Part, key: str, fields: list[Field], remarks: Remarks) -> str:
    chosen = ""
    for field in (field for field in fields if field.key == key):
        if key == "kind":
            value = remarks.choice("kind", field.value, get_args(Kind), field.line)
        else:
            value = _command(field, remarks)
        if chosen and value != chosen:
            problem = f"{part.id} has two `{key}:` lines that conflict"
            raise remarks.error(field.line, problem, "Keep one of them.")
        chosen = value
    return chosen


def _command(field: Field, remarks: Remarks) -> str:
    command = field.value
    if not field.fenced:
        command = without_backticks(re.sub(r"(?<!\\)\n", " ", command))
    if not command.strip("` "):
        raise remarks.error(field.line, "`run:` has no command", "Add one, or remove the line.")
    if command.startswith("`") and not field.fenced:
        # A shell would run the quoted part, and then run its output.
        problem = "`run:` has text after its quoted command"
        raise remarks.error(field.line, problem, "Keep only the command on this line.")
    return command


def _source(fields: list[Field]) -> tuple[str, int] | None:
    found = (SOURCE.fullmatch(field.value) for field in fields if field.key == "source")
    return next(((each["path"], int(each["line"])) for each in found if each), None)


def _names(key: str, fields: list[Field]) -> tuple[str, ...]:
    names: list[str] = []
    for field in fields:
        if field.key == key:
            names += names_in(field.value)
    return tuple(dict.fromkeys(names))


def _spell_reference(name: str) -> str:
    draft, slash, rest = name.rpartition("/")
    id = criterion_id(rest)
    return f"{draft}{slash}{id}" if id else name


def _check(criterion: Criterion, remarks: Remarks) -> None:
    proofs = {
        "`kind: manual`": criterion.kind == "manual",
        "`run:`": criterion.run,
        # Both name pytest's tests, so they go together.
        "`tests:`" if criterion.tests else "`example:`": criterion.tests or criterion.examples,
    }
    named = [name for name, is_set in proofs.items() if is_set]
    if len(named) > 1:
        raise remarks.error(
            criterion.line,
            f"{criterion.id} has {' and '.join(named)}, which conflict",
            "Keep one way to prove it, or split it into two criteria.",
        )
    has_proof = criterion.run or criterion.tests or criterion.examples
    if not (criterion.title or criterion.text or has_proof):
        problem = f"{criterion.id} is empty"
        raise remarks.error(criterion.line, problem, "Add Given, When and Then, or remove it.")
    # An imported one keeps its source's way of saying it: SHALL, or another language.
    shows_outcome = criterion.then or criterion.run or criterion.examples
    if not (shows_outcome or criterion.source or criterion.kind == "manual"):
        remarks.note(criterion.line, f"{criterion.id} has no Then: say what must be observed.")
