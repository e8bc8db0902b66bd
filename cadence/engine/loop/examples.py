"""A DRAFT's examples before the work: whether they compile, and what they do on the base."""

from dataclasses import dataclass, replace
from typing import Literal

from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.pipeline import project_executor
from cadence.errors import CadenceError, FormatError
from cadence.evidence.change.diff import Change
from cadence.evidence.python.examples.lint import idle_examples
from cadence.evidence.python.examples.module import write_module
from cadence.evidence.runs.requests import only_these
from cadence.model.draft import Criterion, Draft
from cadence.model.record import Record, Test
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import Variant, VariantKind
from cadence.workspace.processes import Progress
from cadence.workspace.project import Phase, Project, shown

_MOST_SECONDS = 60


@dataclass(frozen=True)
class ExamplesOnBase:
    """What one criterion's examples do before the work. They pass only if all of them do."""

    criterion: Criterion
    result: Literal["passed", "failed", "not-run"]
    reason: str = ""


def with_examples_checked(phase: Phase, draft: Draft) -> Draft:
    """The DRAFT, with notes on its examples. Raises FormatError if one does not compile."""
    module = write_module(draft.criteria)
    for error in module.errors:
        problem = f"this example is not valid Python ({error.message})"
        step = "Correct it. If it is only an illustration, remove its `- example:` line."
        raise FormatError(shown(phase.draft_path), error.line, problem, step)
    notes = sorted((*draft.notes, *idle_examples(module)), key=lambda note: note.line)
    return replace(draft, notes=tuple(notes))


def examples_on_base(
    project: Project, phase: Phase, draft: Draft, base: str, progress: Progress
) -> tuple[ExamplesOnBase, ...]:
    """One result for each criterion that has examples. A run that fails is no error."""
    criteria = [criterion for criterion in draft.criteria if criterion.examples]
    try:
        record = _run(project, phase, draft, base, progress) if criteria else Record()
    except CadenceError as error:
        return tuple(ExamplesOnBase(criterion, "not-run", error.message) for criterion in criteria)
    found = []
    for criterion in criteria:
        claim = f"{draft.id}/{criterion.id}"
        tests = [test for test in record.tests.values() if claim in (c.id for c in test.claims)]
        found.append(_result(criterion, tests, record))
    return tuple(found)


def _run(project: Project, phase: Phase, draft: Draft, base: str, progress: Progress) -> Record:
    change = Change(project, base)
    request = request_with_examples(change, phase, draft)
    with project_executor(project, change, request, progress, full=True) as executor:
        executor.runner.announce("Running the examples on the base")
        path = phase.draft_path.relative_to(project.root).as_posix()
        request = only_these(executor.request, (), [path])
        request["stub_missing_names"] = True
        variant = Variant(VariantKind.BASE, change.base_product())
        return executor.sandbox.pytest(request, variant, Conditions(), Limits(_MOST_SECONDS)).record


def _result(criterion: Criterion, tests: list[Test], record: Record) -> ExamplesOnBase:
    for test in tests:
        if test.outcome == "failed" and not test.denials:
            return ExamplesOnBase(criterion, "failed", str(test.failure or ""))
    for test in tests:
        if test.outcome != "passed":
            why = str(test.denials[0]) if test.denials else f"its outcome is `{test.outcome}`"
            return ExamplesOnBase(criterion, "not-run", why)
    if tests:
        return ExamplesOnBase(criterion, "passed")
    why = f" ({record.errors[0].failure})" if record.errors else ""
    return ExamplesOnBase(criterion, "not-run", f"pytest did not collect them{why}")
