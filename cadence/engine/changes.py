"""`cadence verify changes`: the same proof for any branch, with no DRAFT."""

import posixpath
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from cadence.engine.coverage import Verified
from cadence.engine.proving import judge_cases, project_lab, run_suite
from cadence.evidence.change import Change
from cadence.evidence.lab import Lab
from cadence.evidence.old_tests import OldTests
from cadence.evidence.outcomes import Scope
from cadence.evidence.plans import plan_for
from cadence.evidence.reach import Reach
from cadence.evidence.rows import changed_tests, old_tests_of_change
from cadence.evidence.suite import Allowances, SuiteCheck
from cadence.model.proof import CriterionProof, Floor, Problem, Report
from cadence.model.record import Record, function_of
from cadence.workspace import base, git
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import is_package, likely_project

_ADD_A_TEST = "Add a test that fails without the change. If this is a refactor, add `--keep`."
_ARGUMENTS = "If it needs arguments, run `cadence init`, then `cadence config set pytest_args A,B`."


def verify_changes(
    start: Path, base_ref: str | None = None, keep: bool = False, progress: Progress = silent
) -> Verified:
    project = likely_project(start)
    root = project.root
    change = Change(project, base.named(root, base_ref) if base_ref else base.before_approval(root))
    unchecked = _outside(change)
    if not (
        change.product or change.tests or _touches_doctests(change) or change.may_break_tests()
    ):
        note = f"No product code or test has changed since {change.base[:8]}."
        return Verified(
            Report(None, change.base, (), full=True, warnings=(note, *unchecked)), ok=True
        )
    with project_lab(project, change, plan_for(change, None), progress, full=True) as lab:
        report = _judged(lab, keep, project.config.floor)
    report = replace(report, warnings=(*report.warnings, *unchecked))
    return Verified(report, not report.errors and not (report.suite and report.suite.problems))


def _outside(change: Change) -> list[str]:
    """From one package of a monorepo, the others are not checked."""
    top = git.top_level(change.root)
    paths = git.touched_since(top, change.base) if top != change.root else []
    others = (p for p in paths if p.endswith(".py") and not (top / p).is_relative_to(change.root))
    return [f"Not checked: changes outside this package, such as {p}." for p in islice(others, 1)]


def _touches_doctests(change: Change) -> bool:
    files = change.files.values()
    return change.layout.runs_doctests and any(b">>>" in (each.new or b"") for each in files)


def _only_package(change: Change) -> str:
    """The one package of a monorepo in which all the work lies, if we were not started there."""
    paths = [file.path for file in (*change.product, *change.tests)]
    common = PurePosixPath(posixpath.commonpath(paths or [""]))
    folders = (each for each in (common, *common.parents) if each.parts)
    return next((str(each) for each in folders if is_package(change.root / each)), "")


def _judged(lab: Lab, keep: bool, floor: Floor) -> Report:
    change = lab.change
    package = _only_package(change)
    hint = f" (quicker in {package}/, which holds the whole change)" if package else ""
    lab.runner.announce(f"Running the suite{hint}")
    # Any old test may prove a refactor, so all are followed. The others are followed in the copy.
    run = run_suite(lab, {**lab.plan, "selectors": [""] if keep else []})
    record, old = run.record, OldTests(lab, run)
    cases = [] if record.ended_early else changed_tests(change, record, old, keep)
    linked = {function_of(test.nodeid) for case in cases for test in case.links.tests}
    check = SuiteCheck(lab, record, old, Allowances(linked, without_draft=True))
    suite = check.run()
    cases += old_tests_of_change(Reach(change, record), record, cases) if keep else []
    proofs = judge_cases(cases, suite.forgiving(record), Scope(), lab)
    suite = check.with_emptied_tests(suite, proofs)
    report = Report(None, change.base, tuple(proofs), full=True, suite=suite)
    report = replace(report, changed=change.reachable_lines(), files=change.digests())
    problem = _unproven(report, keep, floor) if change.product and not record.ended_early else None
    return replace(report, errors=(_unjudged(change, record) or problem,) if problem else ())


def _unjudged(change: Change, record: Record) -> Problem | None:
    """Why the tests that might prove the change never had their turn."""
    for file in change.tests:
        error = record.why_uncollected(f"{file.path}::") if file.new else None
        if error and not error.skipped:
            message = (
                f"{file.path} changed, and plain `pytest` cannot collect it ({error.failure})."
            )
            return Problem(message, f"Make `pytest` work here. {_ARGUMENTS}")
    if not record.tests:
        step = f"{_ARGUMENTS} Tests in other languages need a DRAFT and `junit.command`."
        return Problem("Product code changed, and plain `pytest` finds no test here.", step)
    return None


def _unproven(report: Report, keep: bool, floor: Floor) -> Problem | None:
    if keep:
        return _not_kept(report, floor)
    if any(each.reaches(floor) for each in report.criteria):
        return None
    if not report.criteria:
        return Problem("Product code changed, and no test was added or changed.", _ADD_A_TEST)
    are_guards = all(each.is_guard for each in report.criteria)
    step = _ADD_A_TEST if are_guards else "Mend a test as its row says."
    return Problem("Product code changed, and no test proves it.", step)


def _not_kept(report: Report, floor: Floor) -> Problem | None:
    for each in report.criteria:
        if each.checks["failed_before"].how in ("assertion", "exception"):
            message = f"This is no refactor: {each.criterion.id} fails on the base."
            return Problem(message, "Restore the old behaviour, or leave out `--keep`.")
    if not report.changed or any(_keeps(each, floor) for each in report.criteria):
        return None
    step = "Add a test that runs the changed lines, and asserts on their result."
    return Problem("No test shows that the changed code behaves as it did.", step)


def _keeps(proof: CriterionProof, floor: Floor) -> bool:
    return proof.reaches(floor) and any(test.reached for test in proof.tests)
