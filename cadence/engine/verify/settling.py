"""The evidence that settle asks for: all the checks on each criterion, and the suite check."""

from dataclasses import replace

from cadence.engine.extensions.evidence import EvidenceSources
from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.pipeline import judge_draft, project_executor, run_suite
from cadence.evidence.change.diff import Change
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.links.linker import Linker
from cadence.evidence.links.replaces import replaced_tests
from cadence.evidence.python.changed_units import doubts_about
from cadence.evidence.settled.expectations import rewritten_tests
from cadence.evidence.suite.bent import with_bent_tests
from cadence.evidence.suite.integrity import SuiteCheck
from cadence.evidence.suite.old_suite import AllowedChanges
from cadence.evidence.suite.old_tests import OldTests
from cadence.evidence.suite.pytest_suite import PytestSuite
from cadence.evidence.suite.quality import with_weak_tests
from cadence.model.draft import Draft
from cadence.model.loop import Contract
from cadence.model.proof import Report, Suite
from cadence.workspace.processes import Progress
from cadence.workspace.project import Phase, Project
from cadence_pytest_plugin.protocol.nodeid import function_of


def prove(
    project: Project,
    phase: Phase,
    draft: Draft,
    contract: Contract,
    change: Change,
    progress: Progress,
) -> Report:
    """The report that settle's gates read. Its suite is pytest's and every other runner's."""
    replaced = replaced_tests(project, draft)
    request = request_with_examples(change, phase, draft)
    with project_executor(project, change, request, progress, full=True) as executor:
        executor.may_reuse = True
        executor.runner.announce("Running the suite")
        run = run_suite(executor, executor.request)
        linker = Linker(project, draft, change, run.record)
        old = OldTests(executor, run)

        # The tests of earlier phases that the work rewrote. No link excuses those, so they count as
        # linked here, or the suite check's advice to link them would mislead.
        rewritten = rewritten_tests(project, phase, change, old, run.record)
        may_change = _linked_functions(linker) | set(rewritten)
        allowed = AllowedChanges(may_change, replaced, contract.uncommitted_tests)
        facts = PytestSuite(executor, run.record, old, allowed)
        check = SuiteCheck(executor, facts)
        suite = check.run()
        suite = replace(suite, problems=(*rewritten.values(), *suite.problems))

        sources = EvidenceSources(executor)
        record = suite.without_known_errors(run.record)
        report = judge_draft(project, draft, record, UserSelection(), executor, linker, sources)
        suite = check.with_emptied_tests(suite, report.criteria)
        suite = with_bent_tests(suite, facts, change, report.criteria)
        suite = with_weak_tests(suite, facts, executor, report.criteria)

        warnings = [*report.warnings, *doubts_about(change)]
        for other in sources.suites(draft, replaced):
            check = SuiteCheck(executor, other)
            suite = _joined(suite, check.run())
            warnings += check.warnings()
        return replace(report, suite=suite, warnings=tuple(warnings))


def _linked_functions(linker: Linker) -> set[str]:
    functions: set[str] = set()
    for links in linker.links.values():
        functions.update(function_of(test.nodeid) for test in links.tests)
    return functions


def _joined(first: Suite, second: Suite) -> Suite:
    return Suite(
        first.ran + second.ran,
        first.problems + second.problems,
        first.failed_on_base + second.failed_on_base,
        first.retired + second.retired,
        {**first.moved, **second.moved},
        {**first.changed_expectations, **second.changed_expectations},
    )
