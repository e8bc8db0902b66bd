"""`cadence verify branch`: a branch's changes and all its phases, from one run of the suite."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.base.roots import HOME
from cadence.engine.recheck.command import verify_phase
from cadence.engine.recheck.excuses import without_waived
from cadence.engine.recheck.history import History
from cadence.engine.recheck.ownership import Ownership
from cadence.engine.recheck.phases import PhaseRecheck, tests_passed
from cadence.engine.recheck.unsettled import unsettled
from cadence.engine.verify.base_settings import with_base_settings
from cadence.engine.verify.changes import verify_changes
from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.line_coverage import tests_of_phases
from cadence.engine.verify.pipeline import project_executor, run_suite
from cadence.engine.verify.settled_work import SettledWork
from cadence.engine.verify.shards import Merged, merge_shards
from cadence.evidence.contract import frozen_settings
from cadence.evidence.links.replaces import replaces_entries
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import following_units
from cadence.evidence.settled.phases import SettledPhases
from cadence.evidence.suite.changed_tests import is_of_old_tests
from cadence.evidence.verdict.full import UnitScope
from cadence.evidence.verdict.judge import LinkedCriterion
from cadence.model.proof import Report, Suite
from cadence.model.recheck import BranchVerified, PhaseResult, PhasesVerified
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Project, likely_project
from cadence.workspace.repository import base, git
from cadence.workspace.runner import SuiteRun
from cadence_pytest_plugin.protocol.nodeid import as_selector, function_of

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest

_STILL_OPEN = "Not checked: the branch's other changes, until its DRAFT is settled or abandoned."
_NOT_FOR_A_BRANCH = (
    "The shards did not follow this branch, so the suite ran here. Give each `--cadence-base=REF`."
)


def verify_branch(
    start: Path,
    base_ref: str | None = None,
    progress: Progress = silent,
    this_package: bool = False,
    override: str = "",
    all_lines: bool = False,
    shards: Path | None = None,
) -> BranchVerified:
    """Rechecks every phase, and judges what the new ones leave as `verify changes` would.

    `override` is the label by which a person lets the branch pass, whatever is found.
    `all_lines` asks for the lines that the whole suite ran.
    `shards` is a folder whose records stand for the suite's run.
    """
    project = likely_project(start)
    fork = base.of_branch(project.root, base_ref).commit
    merged = merge_shards(project, shards) if shards else None
    if not _has_phases(project, fork):
        changes = verify_changes(
            start,
            base_ref,
            progress=progress,
            this_package=this_package,
            settled=_OneRun(fork, merged),
            all_lines=all_lines,
        )
        no_phases = PhasesVerified("all", (), None)
        return BranchVerified(changes.report, changes.ok, no_phases, override, changes.coverage)
    work = _BranchPhases(project, fork, progress, merged)
    coverage = None
    if work.has_open_draft:
        # Its examples and `replaces:` lines do not count yet, so any advice would mislead.
        report, ok = Report(None, fork, (), full=True, warnings=(_STILL_OPEN,)), True
    else:
        changes = verify_changes(
            start,
            base_ref,
            progress=progress,
            this_package=this_package,
            settled=work,
            all_lines=all_lines,
        )
        report, ok, coverage = changes.report, changes.ok, changes.coverage
    return BranchVerified(report, ok, work.verified(shards), override, coverage)


def _has_phases(project: Project, fork: str) -> bool:
    """Here or on the base, since a branch may not delete them."""
    folder = f"{HOME}/phases"
    if any(project.root.glob(f"{folder}/*/*")):
        return True
    return bool(git.ask(project.root, "ls-tree", fork, "--", folder))


class _OneRun(SettledWork):
    """Runs the suite once. That run follows every test, so that no later question needs another."""

    def __init__(self, fork: str, merged: Merged | None) -> None:
        self._fork = fork
        self._run: SuiteRun | None = None
        self._is_followed = False
        self._sharded = merged.run_of_branch(fork) if merged else None
        self.outputs = merged.paths if merged else ()
        self.notes = (_NOT_FOR_A_BRANCH,) if merged and not self._sharded else ()

    def run_suite(self, executor: Executor, request: "RunRequest") -> SuiteRun:
        if self._run is None:
            self._run = self._first_run(executor, request)
        return self._run

    def _first_run(self, executor: Executor, request: "RunRequest") -> SuiteRun:
        request = following_units(executor.change, request)
        self._is_followed = "" in request["selectors"]
        if self._sharded:
            return executor.with_node_tests(self._sharded, {**request, "suite": True})
        return run_suite(executor, request)

    def other_units(self, scope: UnitScope) -> UnitScope:
        return replace(scope, is_followed=self._is_followed)


class _BranchPhases(_OneRun):
    """Rechecks the phases straight after the suite's run, and tells what the new ones cover."""

    def __init__(
        self, project: Project, fork: str, progress: Progress, merged: Merged | None
    ) -> None:
        super().__init__(fork, merged)
        self._progress = progress
        self._settled = SettledPhases(project)
        self._history = History(project, self._settled, fork)
        self._new = [entry for entry in self._history.new if entry.draft]
        self.frozen_settings = set(self._frozen(project))
        self._project = with_base_settings(project, fork, self.frozen_settings)
        self.has_open_draft = not all(result.ok for result in unsettled(project, self._history))
        self.replaced = set(self._retired())
        self.files = {path for entry in self._new for path in entry.claims.files}
        self._ownership = Ownership()
        self._leaves_units = True
        self._results: tuple[PhaseResult, ...] | None = None
        self._tests: set[str] = set()

    def _frozen(self, project: Project) -> Iterator[str]:
        for entry in self._new:
            contract = entry.phase.contract()
            terms = contract.terms if contract else entry.claims.terms
            yield from frozen_settings(terms, project.config)

    def _retired(self) -> Iterator[str]:
        """The tests that the new phases' `replaces:` lines name, or whose criteria they name."""
        for entry in self._new:
            if entry.draft:
                yield from map(as_selector, replaces_entries(entry.draft))
        new_ids = {entry.claims.draft for entry in self._new}
        for entry in self._settled.entries if new_ids else ():
            for claimed in entry.claims.criteria:
                left, replaced_by = self._settled.required(entry, claimed)
                if not left and replaced_by.partition("/")[0] in new_ids:
                    for test in claimed.tests:
                        yield from test.passed

    def _first_run(self, executor: Executor, request: "RunRequest") -> SuiteRun:
        project, settled = self._project, self._settled
        recheck = PhaseRecheck(project, settled, self._history, settled.entries)
        selectors = sorted({*request["selectors"], *recheck.selection.selectors})
        run = super()._first_run(executor, {**request, "selectors": selectors})
        self._ownership = Ownership(self._is_followed)
        tree, progress = recheck.tree, self._progress
        with project_executor(project, tree, request_with_examples(tree), progress, False) as own:
            self._results = recheck.results(
                run.record,
                own,
                executor.snapshot,
                progress,
                self.outputs,
                ownership=self._ownership,
            )
        executor.commands_in_tree += own.commands_in_tree  # What they wrote is nobody's edit.
        self._take_over(self._results)
        left = self.other_units(UnitScope()).units_of(executor.change)
        self._leaves_units = any(not (changed.exempt or changed.unknown) for changed in left)
        self.tests_by_criterion = tests_of_phases(self._results)
        return run

    def _take_over(self, results: Sequence[PhaseResult]) -> None:
        """Notes the proofs and the tests of the new phases' criteria."""
        summaries, proofs = {entry.path for entry in self._new}, []
        for result in results:
            for checked in result.criteria if result.summary_path in summaries else ():
                if checked.proof:
                    proofs.append(checked.proof)
                    self._tests.update(test.nodeid for test in checked.proof.tests)
                elif checked.status == "waived":
                    for claimed in checked.claimed.tests:
                        self._tests.update(claimed.passed)
        self.proofs, self.linked = proofs, set(map(function_of, self._tests))

    def other_cases(self, cases: Sequence[LinkedCriterion]) -> list[LinkedCriterion]:
        others = []
        for case in cases:
            if is_of_old_tests(case.criterion):
                is_needed = self._leaves_units
            else:
                is_needed = any(test.nodeid not in self._tests for test in case.links.tests)
            if is_needed:
                others.append(case)
        return others

    def other_units(self, scope: UnitScope) -> UnitScope:
        return replace(super().other_units(scope), judged_elsewhere=self._ownership.judged)

    def without_waived(self, suite: Suite) -> Suite:
        return without_waived(suite, [entry.claims for entry in self._new])

    def verified(self, shards: Path | None) -> PhasesVerified:
        """The phases' results. If the changes needed no run of the suite, their own tests run now."""
        if self._results is None:
            return verify_phase(
                self._project,
                changed=True,
                base_ref=self._fork,
                every=True,
                shards=shards,
                progress=self._progress,
            )
        return PhasesVerified("changed", self._results, tests_passed(self._results))
