"""What pytest's summary, `verify` and settle share: from a DRAFT and a record to a report."""

import importlib
import json
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from cadence.engine.extensions.evidence import EvidenceSources
from cadence.engine.hooks.snapshot_cache import keeping_fresh
from cadence.engine.state.phases import LAST_REPORT
from cadence.errors import CadenceError
from cadence.evidence.change.diff import Change
from cadence.evidence.checks.analysis import Analysis
from cadence.evidence.checks.inspector import TracedInspector
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.links.linker import Linker
from cadence.evidence.runs.executor import Executor, open_executor
from cadence.evidence.verdict.judge import Judge, LinkedCriterion
from cadence.formats.results.report import report_data
from cadence.model.draft import Draft
from cadence.model.proof import CriterionProof, Report
from cadence.model.record import Record
from cadence.workspace.bytecode import drop_stale_bytecode
from cadence.workspace.files import write_text
from cadence.workspace.interpreter import find_python
from cadence.workspace.processes import Progress
from cadence.workspace.project import Project
from cadence.workspace.runner import SuiteRun

if TYPE_CHECKING:
    from cadence.sandbox.copying.snapshot import Snapshot
    from cadence_pytest_plugin.protocol.request import RunRequest


@contextmanager
def project_executor(
    project: Project, change: Change, request: "RunRequest", progress: Progress, full: bool
) -> Iterator[Executor]:
    """An executor with the project's interpreter and settings.

    If it is `full`, its sandbox starts from the tree as it is now, which must then stay so.
    """
    drop_stale_bytecode(project.root)
    config = project.config
    with ExitStack() as stack:
        if full:
            change.watch.start()
        snapshot = stack.enter_context(project_snapshot(project)) if full else None
        python = find_python(project)
        with open_executor(
            change, request, config, python, config.pytest_args, progress
        ) as executor:
            if snapshot:
                executor.open_sandbox(snapshot)
            yield executor
            if snapshot:
                from cadence.evidence.runs.outputs import check_for_edits

                check_for_edits(executor, set(snapshot.selection.copied))


def project_snapshot(project: Project) -> AbstractContextManager["Snapshot"]:
    """The tree as it is now, for the sandbox to copy. Take it before any test runs."""
    # Late, since a four-check run takes none.
    from cadence.sandbox.copying.snapshot import snapshot_of

    return snapshot_of(project.root)


def run_suite(executor: Executor, request: "RunRequest") -> SuiteRun:
    """The whole suite's run in the user's tree. Meanwhile we get ready to judge it."""

    def get_ready() -> None:
        importlib.import_module("cadence.evidence.verdict.reuse")
        executor.change.reachable_lines()  # This parses both versions of each changed file.
        for file in executor.change.tests:
            if file.is_python:
                executor.change.edits(file.path)

    if executor.records_all_lines:
        request = {**request, "all_lines": True, "only_lines_of": []}
    run = executor.run_in_tree({**request, "suite": True}, meanwhile=get_ready)
    if executor.full and "" in request["selectors"]:
        from cadence.evidence.runs.untraced import without_failures_from_tracing

        return without_failures_from_tracing(executor, run)
    return run


def judge_cases(
    cases: Sequence[LinkedCriterion], record: Record, selection: UserSelection, executor: Executor
) -> list[CriterionProof]:
    """Each criterion's proof by its pytest tests: seven checks if the executor is full, else four."""
    if executor.full:
        from cadence.evidence.verdict.full import run_all_checks

        return list(run_all_checks(cases, record, selection, executor).criteria)
    judge = Judge(TracedInspector(Analysis(executor.change, record)), record, selection)
    return [judge.judge(case) for case in cases]


def judge_draft(
    project: Project,
    draft: Draft,
    record: Record,
    selection: UserSelection,
    executor: Executor,
    linker: Linker | None = None,
    sources: EvidenceSources | None = None,
) -> Report:
    """The report on every criterion. Pass `linker` and `sources` if the suite check uses them too.

    The evidence sources are asked first about a criterion that has a command, is manual, or has no
    pytest test. All the others, and those that no source answers for, are judged by `record`.
    """
    change = executor.change
    linker = linker or Linker(project, draft, change, record)
    sources = sources or EvidenceSources(executor)
    proofs, cases = {}, []
    for criterion in draft.criteria:
        links = linker.links[criterion.id]
        may_be_other = criterion.run or criterion.kind == "manual" or not links.tests
        proof = sources.proof(draft, criterion) if may_be_other else None
        if proof:
            proofs[criterion.id] = proof
        else:
            cases.append(LinkedCriterion(criterion, links))
    report = Report(
        draft.id,
        change.base,
        (),
        full=executor.full,
        errors=(*linker.errors, *change.parse_errors()),
        changed=change.reachable_lines(),
        files=change.digests(),
    )
    if executor.full:
        from cadence.evidence.verdict.full import scope_of
        from cadence.evidence.verdict.reuse import run_or_reuse

        found = run_or_reuse(
            cases, record, selection, executor, scope_of(draft.criteria, proofs.values())
        )
        report = found.added_to(report)
        judged = found.criteria
    else:
        judged = judge_cases(cases, record, selection, executor)
    proofs.update((proof.criterion.id, proof) for proof in judged)
    return replace(report, criteria=tuple(proofs[criterion.id] for criterion in draft.criteria))


def remember(project: Project, report: Report, ok: bool) -> None:
    """Stores the report for hooks and handoffs to read. Settle never reads it."""
    if (project.home / ".gitignore").exists():
        # This copy stays out of git, and needs every digest to tell when it is stale.
        text = json.dumps(report_data(report, ok) | {"files": dict(report.files)})
        with suppress(CadenceError):  # A checkout that is read-only can still be verified.
            keeping_fresh(str(project.root), lambda: write_text(project.local / LAST_REPORT, text))
