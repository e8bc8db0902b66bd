"""The examples that a phase is held to."""

from contextlib import suppress
from dataclasses import replace

from cadence.errors import CadenceError
from cadence.evidence.python.examples.module import ExampleModule, write_module
from cadence.formats.results.summary_claims import parse_claims
from cadence.model.draft import Criterion, Example
from cadence.workspace.files import read_text
from cadence.workspace.project import Phase


def examples_of(phase: Phase) -> ExampleModule:
    """Those of its DRAFT. Once it is settled, those that its SUMMARY froze, at the DRAFT's lines.

    So to edit a settled DRAFT frees no later work from its examples. What cannot be read has none
    here, and is reported by whatever needs the DRAFT or the SUMMARY itself.
    """
    criteria: dict[str, Criterion] = {}
    with suppress(CadenceError):
        criteria = {criterion.id: criterion for criterion in phase.draft().criteria}
    summary = phase.file("SUMMARY.json")
    if phase.is_open or not summary.exists():
        return write_module(criteria.values())
    settled = []
    with suppress(CadenceError):
        for name, meaning in parse_claims(read_text(summary), summary.name).meanings.items():
            criterion = criteria.get(name, Criterion(name, ""))
            lines = [example.line for example in criterion.examples]
            examples: list[Example] = []
            while code := meaning.get(f"example {len(examples) + 1}"):
                examples.append(Example(code, lines.pop(0) if lines else 0))
            settled.append(replace(criterion, examples=tuple(examples)))
    return write_module(settled)
