"""`cadence verify changes`: the same proof for any branch, with no DRAFT."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cadence.engine.verify.acceptance import (
    Work,
    is_a_refactor,
    is_proven_by_phases,
    may_be_a_refactor,
    named,
    notes_on,
    why_not_kept,
    why_unproven,
)
from cadence.engine.verify.base_settings import notes_on_settings, with_base_settings
from cadence.engine.verify.criteria import Verified
from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.line_coverage import line_coverage, tests_by_context
from cadence.engine.verify.packages import Neighbours, merged
from cadence.engine.verify.pipeline import project_executor, run_suite
from cadence.engine.verify.settled_work import SettledWork
from cadence.errors import CadenceError
from cadence.evidence.change.diff import Change
from cadence.evidence.change.reach import Reach
from cadence.evidence.change.trailers import Trailers, read_trailers
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.python.changed_units import doubts_about
from cadence.evidence.runs.executor import Executor
from cadence.evidence.runs.requests import following_all
from cadence.evidence.suite.changed_tests import changed_tests, is_of_old_tests, old_tests_of_change
from cadence.evidence.suite.integrity import SuiteCheck
from cadence.evidence.suite.old_suite import AllowedChanges
from cadence.evidence.suite.old_tests import OldTests
from cadence.evidence.suite.pytest_suite import PytestSuite
from cadence.evidence.suite.quality import with_weak_tests
from cadence.evidence.verdict.full import UnitScope
from cadence.evidence.verdict.reuse import run_or_reuse
from cadence.model.proof import Problem, Report
from cadence.model.record import Record
from cadence.model.scripts import is_script
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import is_package, likely_project
from cadence.workspace.repository import base
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

_ARGUMENTS = "If it needs arguments, run `cadence init`, then `cadence config set pytest_args A,B`."
_NO_PHASES = SettledWork()
_BY_TRAILER = "Judged as with `--keep`, since each commit has the trailer `Cadence: keep`."
_APART = "If each package is checked by itself, add `--this-package`."


def verify_changes(
    start: Path,
    base_ref: str | None = None,
    keep: bool = False,
    progress: Progress = silent,
    this_package: bool = False,
    invalid: Sequence[str] = (),
    all_lines: bool = False,
    settled: SettledWork = _NO_PHASES,
    may_reuse: bool = False,
) -> Verified:
    """Judges the branch. Each new or edited test stands for a criterion, and one must be proven.

    Routine work and refactors need no such test. No changed unit may be left untested.
    `this_package` leaves the other changed packages of a monorepo to runs of their own.
    `invalid` declares inputs that a refactor need not keep.
    `all_lines` asks for the lines that the whole suite ran.
    `settled` is the part of the change that the branch's phases answer for.
    `may_reuse` lets the findings of an earlier run stand, if nothing has changed since.
    """
    project = likely_project(start)
    fork = base.of_branch(project.root, base_ref)
    project = with_base_settings(project, fork.commit, settled.frozen_settings)
    change = Change(project, fork.commit, settled.outputs)
    if not (change.files or change.incidental or change.surroundings):
        if fork.unless_unchanged:
            raise fork.unless_unchanged
        note = f"Nothing has changed since {change.base[:8]}."
        return Verified(Report(None, change.base, (), full=True, warnings=(note,)), ok=True)

    neighbours = Neighbours(change)
    others = {} if this_package else neighbours.changes()
    if not this_package:
        neighbours.adopt_code()
    dependents = {} if this_package else neighbours.dependents([change, *others.values()])
    trailers = Trailers() if keep else read_trailers(change)
    scope = UnitScope(keep or trailers.on_all, invalid=invalid)
    work = Work(change, list(others.values()), trailers.kept, settled)
    report, record = _checked(work, scope, all_lines, may_reuse, progress)
    work = replace(
        work, collected={file_of(each) for each in (*record.tests, *_uncollected(record))}
    )
    contexts = {**settled.tests_by_criterion, **tests_by_context(report)}
    coverage = line_coverage(change, record, contexts) if all_lines else None
    reports = {}
    for name, other in others.items():
        reports[name] = _checked_other(name, other, scope, progress)
    for name, dependent in dependents.items():
        reports[name] = _checked_dependent(name, dependent, progress)
    if elsewhere := [*others.values(), *dependents.values()]:
        # What the other packages' suites wrote is no edit by the user.
        for other in elsewhere:
            change.watch.accept(other.watch.accepted)
        change.watch.check()
    report = merged(project.root, report, reports)

    errors = change.parse_errors() or _only_elsewhere(change, report)
    needs_proof = change.product or (not this_package and neighbours.have_changed_product)
    judge = why_not_kept if scope.keep else why_unproven
    problem = judge(work, report, project.config.floor) if needs_proof else None
    if not scope.keep and not is_a_refactor(work, report):
        report = _without_claim_to_keep(report)
    if problem and not is_proven_by_phases(work, report) and not errors and not record.ended_early:
        errors = [_unjudged(change, record) or problem]
    notes = [*_not_on_disk(change), *(neighbours.not_checked() if this_package else ())]
    notes += notes_on_settings(project, change.base) + doubts_about(change) + notes_on(work)
    notes += [_BY_TRAILER] if trailers.on_all else []
    report = replace(
        report, errors=tuple(errors), warnings=(*report.warnings, *notes, *settled.notes)
    )
    is_refused = report.errors or report.untested or (report.suite and report.suite.problems)
    return Verified(report, not is_refused, coverage=coverage)


def _checked(
    work: Work, scope: UnitScope, all_lines: bool, may_reuse: bool, progress: Progress
) -> tuple[Report, Record]:
    """The report on the project's own package, and the record of its suite.

    Any old test may show a refactor, but to follow them all is slow. So they get their turn at once
    if no test changed or a commit claims to be a refactor, since the replay starts from their calls.
    Otherwise they get it only if the changed tests leave that question open.
    """
    change = work.change

    def judged(with_old_tests: bool) -> tuple[Report, Record]:
        request = request_with_examples(change)
        with project_executor(change.project, change, request, progress, full=True) as executor:
            executor.records_all_lines, executor.may_reuse = all_lines, may_reuse
            return _judged(executor, scope, with_old_tests, work.settled)

    is_declared = scope.keep or bool(work.kept)
    report, record = judged(with_old_tests=is_declared)
    if is_declared or any(is_of_old_tests(proof.criterion) for proof in report.criteria):
        return report, record
    is_open = may_be_a_refactor(report) and all(proof.is_guard for proof in report.criteria)
    is_guarded = any(unit.verdict in ("guarded", "proven") for unit in report.functions)
    is_shown = is_a_refactor(work, report) or is_proven_by_phases(work, report)
    can_be_replayed = not any(change.runs_on_node(each.unit.path) for each in change.measured_units)
    if is_open and is_guarded and can_be_replayed and not is_shown:
        return judged(with_old_tests=True)
    return report, record


def _uncollected(record: Record) -> list[str]:
    return [module.nodeid for module in record.uncollected]


def _without_claim_to_keep(report: Report) -> Report:
    """The report, less our own try of the work as a refactor. Nobody said that it was one."""
    criteria = [proof for proof in report.criteria if not is_of_old_tests(proof.criterion)]
    if replayed := report.replayed:
        differences = [replace(each, refuses=False) for each in replayed.differences]
        report = replace(report, replayed=replace(replayed, differences=tuple(differences)))
    return replace(report, criteria=tuple(criteria))


def _checked_other(name: str, change: Change, scope: UnitScope, progress: Progress) -> Report:
    """The report on another package that the work changed."""
    with _executor_of_other(name, change, progress) as executor:
        return _judged(executor, scope, with_old_tests=scope.keep)[0]


def _checked_dependent(name: str, change: Change, progress: Progress) -> Report:
    """The suite check of a package that imports changed code.

    The work did not touch it, so nobody need have installed it. That gets a note, and no refusal.
    """
    with _executor_of_other(name, change, progress) as executor:
        executor.runner.announce("Running the suite")
        run = run_suite(executor, {**executor.request, "selectors": []})
        old = OldTests(executor, run)
        if run.record.ended_early and old.on_base([""]).ended_early:
            note = f"Not checked: {name}, which imports changed code. pytest cannot run there."
            return Report(None, change.base, (), full=True, warnings=(note,))
        allowed = AllowedChanges(without_draft=True)
        suite = SuiteCheck(executor, PytestSuite(executor, run.record, old, allowed)).run()
        return Report(None, change.base, (), full=True, suite=suite)


@contextmanager
def _executor_of_other(name: str, change: Change, progress: Progress) -> Iterator[Executor]:
    """An executor for another package, whose progress and errors say which one."""

    def tell(doing: str) -> None:
        progress(f"{name}: {doing}")

    try:
        project, request = change.project, request_with_examples(change)
        with project_executor(project, change, request, tell, full=True) as executor:
            yield executor
    except CadenceError as error:
        message = f"The change reaches {name}, which cannot be checked. {error.message}"
        raise CadenceError(message, f"{error.next_step} {_APART}") from error


def _not_on_disk(change: Change) -> list[str]:
    """Notes on changes that this checkout does not hold, and so no test can meet."""
    notes = []
    if sparse := change.surroundings.sparse:
        more = f" and {len(sparse) - 1} more" if sparse[1:] else ""
        notes.append(f"Not checked: {sparse[0]}{more}, outside this sparse checkout.")
    if outside := list(filter(is_script, change.surroundings.outside)):
        notes.append(f"Not checked: {named(outside)}. Run Cadence in a folder that holds them.")
    for path in change.surroundings.stale:
        notes.append(f"Not checked: the submodule {path}, whose new commit is not checked out.")
    return notes


def _only_elsewhere(change: Change, report: Report) -> list[Problem]:
    """A problem if the changed code is not in this checkout, so that the run has shown nothing."""
    around = change.surroundings
    for path in around.stale:
        if (change.root / path / ".git").exists() or not _is_harmless(change, path, report):
            message = f"The submodule {path} was moved, and its new commit is not checked out."
            return [Problem(message, "Run `git submodule update --init --recursive`.")]
    for path in around.sparse:
        if not _is_harmless(change, path, report):
            message = f"{path} changed, and lies outside this sparse checkout."
            return [Problem(message, "Add its folder with `git sparse-checkout add FOLDER`.")]
    return []


def _is_harmless(change: Change, path: str, report: Report) -> bool:
    """Whether it is documentation, or not Python and not ours, or other work is proven."""
    is_foreign = path.startswith("../") and not path.endswith(".py")
    has_proof = any(proof.verdict == "proven" for proof in report.criteria)
    return is_foreign or change.layout.role(path) == "docs" or has_proof


def _only_package(change: Change) -> str:
    """The one package of a monorepo in which all the work lies, if we were not started there."""
    paths = [file.path for file in (*change.product, *change.tests)]
    if not paths or any(path.startswith("../") for path in paths):
        return ""
    common = PurePosixPath(posixpath.commonpath(paths))
    for folder in (common, *common.parents):
        if folder.parts and is_package(change.root / folder):
            return str(folder)
    return ""


def _judged(
    executor: Executor, scope: UnitScope, with_old_tests: bool, settled: SettledWork = _NO_PHASES
) -> tuple[Report, Record]:
    """One package's report, and the record of its suite."""
    change, keep = executor.change, scope.keep
    package = _only_package(change)
    hint = f" (quicker in {package}/, which holds the whole change)" if package else ""
    executor.runner.announce(f"Running the suite{hint}")
    # Changed tests are followed in the copy. Without any, only old ones can speak for the change.
    needs_old_tests = with_old_tests or not any(change.is_code(f.path) for f in change.tests)
    scope = replace(scope, is_followed=needs_old_tests and bool(change.measured_units))
    request = following_all(executor.request) if scope.is_followed else executor.request
    run = settled.run_suite(executor, request)
    record, old = run.record, OldTests(executor, run)
    cases = [] if record.ended_early else changed_tests(change, record, old, keep)
    linked = set(settled.linked)
    for case in cases:
        linked.update(function_of(test.nodeid) for test in case.links.tests)
    allowed = AllowedChanges(linked, settled.replaced, without_draft=True)
    facts = PytestSuite(executor, record, old, allowed)
    check = SuiteCheck(executor, facts)
    suite = check.run()
    if scope.is_followed and (with_old_tests or not cases):
        record = executor.node.following_the_change(record) if executor.node else record
        cases += old_tests_of_change(Reach(change, record), record, cases)
    cases, scope = settled.other_cases(cases), settled.other_units(scope)
    found = run_or_reuse(
        cases, suite.without_known_errors(record), UserSelection(), executor, scope
    )
    proofs = [*settled.proofs, *found.criteria]
    suite = check.with_emptied_tests(suite, proofs)
    suite = settled.without_waived(with_weak_tests(suite, facts, executor, proofs))
    report = Report(None, change.base, tuple(found.criteria), full=True, suite=suite)
    report = found.added_to(report)
    if executor.node:
        report = replace(report, warnings=(*report.warnings, *executor.node.selection.notes()))
    return replace(report, changed=change.reachable_lines(), files=change.digests()), record


def _unjudged(change: Change, record: Record) -> Problem | None:
    """Why the tests that might prove the change never had their turn."""
    for file in change.tests:
        error = record.why_uncollected(f"{file.path}::") if file.new else None
        if error and change.runs_on_node(file.path):
            return Problem(f"{file.path} changed, and does not load ({error.failure}).", "Fix it.")
        if error and not error.skipped:
            message = (
                f"{file.path} changed, and plain `pytest` cannot collect it ({error.failure})."
            )
            return Problem(message, f"Make `pytest` work here. {_ARGUMENTS}")
    if not record.tests and change.is_for_pytest:
        step = (
            f"{_ARGUMENTS} Beside Vitest and Jest, other runners need a DRAFT and `junit.command`."
        )
        paths = [file.path for file in change.product]
        what = f"Product code changed ({named(paths)})" if paths else "Product code changed"
        return Problem(f"{what}, and plain `pytest` finds no test here.", step)
    return None
