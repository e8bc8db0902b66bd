"""`cadence verify coverage`: how far each criterion of the active DRAFT is proven."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cadence.engine.state.phases import active_phase, base_of
from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.line_coverage import line_coverage, tests_by_context
from cadence.engine.verify.pipeline import judge_draft, project_executor, remember
from cadence.engine.verify.shards import merge_shards
from cadence.errors import CadenceError, UsageError
from cadence.evidence.change.diff import Change
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.runs.executor import Executor
from cadence.evidence.verdict.suggestions import Suggester, Suggestion
from cadence.formats.text.diagnostics import nearest
from cadence.formats.text.ids import criterion_id
from cadence.model.draft import Draft
from cadence.model.line_coverage import LineCoverage
from cadence.model.proof import Report
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Project
from cadence.workspace.runner import SuiteRun
from cadence_pytest_plugin.protocol.nodeid import function_of


@dataclass(frozen=True)
class Verified:
    """What a `verify` command found, and whether it succeeds."""

    report: Report
    ok: bool
    suggestions: Mapping[str, Sequence[Suggestion]] | None = None
    """For each criterion that has no test, if they were asked for."""
    coverage: LineCoverage | None = None
    """The lines that ran, if they were asked for and pytest ran."""


def criterion_named(draft: Draft, name: str) -> str:
    """The id of the criterion that the user means, by `AC-2` or `01-01/AC-2`."""
    known = [criterion.id for criterion in draft.criteria]
    found = criterion_id(name.removeprefix(f"{draft.id}/")) or name
    if found not in known:
        step = f"Did you mean {nearest(found, known)}?"
        raise UsageError(f"{draft.id} has no criterion `{name}`.", step)
    return found


def verify_coverage(
    project: Project,
    full: bool = False,
    only: str | None = None,
    base_ref: str | None = None,
    progress: Progress = silent,
    shards: Path | None = None,
    suggest: bool = False,
    all_lines: bool = False,
) -> Verified:
    """Runs the linked tests, or reads `shards`, and judges them. `only` is a criterion to report."""
    phase = active_phase(project)
    draft = phase.draft()
    wanted = criterion_named(draft, only) if only else None
    merged = merge_shards(project, shards) if shards else None
    change = Change(project, base_of(project, phase, base_ref), merged.paths if merged else ())
    request = request_with_examples(change, phase, draft)
    with project_executor(project, change, request, progress, full) as executor:
        executor.may_reuse = not shards
        request = {**executor.request, "only": True, "all_lines": all_lines}
        if merged:
            sharded = SuiteRun(merged.record_of(draft.id, change.base), 0)
            record = executor.with_node_tests(sharded, request).record
        else:
            executor.runner.announce("Running the linked tests")
            record = executor.run_in_tree(request).record
        report = judge_draft(project, draft, record, UserSelection(), executor)
        suggestions = _suggestions(draft, report, wanted, executor) if suggest else None
    remember(project, report, report.meets(project.config.floor))
    coverage = line_coverage(change, record, tests_by_context(report)) if all_lines else None
    if wanted:
        report = _narrowed(report, wanted)
    return Verified(report, report.meets(project.config.floor), suggestions, coverage)


def _narrowed(report: Report, criterion: str) -> Report:
    """The report on one criterion, and on the units that its tests run."""
    proof = next(proof for proof in report.criteria if proof.criterion.id == criterion)
    own = {function_of(test.nodeid) for test in proof.tests}
    units = [unit for unit in report.functions if own.intersection(map(function_of, unit.tests))]
    return replace(report, criteria=(proof,), functions=tuple(units))


def _suggestions(
    draft: Draft, report: Report, wanted: str | None, executor: Executor
) -> dict[str, list[Suggestion]]:
    """For each criterion that has no test, the tests of the suite that may be its own."""
    unlinked, linked = [], []
    for proof in report.criteria:
        linked += [test.nodeid for test in proof.tests]
        if proof.evidence == "tests" and not proof.tests and wanted in (None, proof.criterion.id):
            unlinked.append(proof.criterion)
    if not unlinked:
        return {}
    executor.reset_for_user()
    executor.runner.announce("Running the whole suite, to suggest tests")
    record = executor.runner.pytest({**executor.request, "suite": True, "selectors": [""]}).record
    if record.ended_early:
        raise CadenceError(
            "No test can be suggested, because the suite ended early.",
            "Run `pytest` to see why, and fix that first.",
        )
    suggester = Suggester(draft, executor.change, record, linked)
    return {criterion.id: suggester.suggest(criterion) for criterion in unlinked}
