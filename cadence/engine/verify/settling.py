"""The evidence that settle asks for: all six checks on each criterion, and the suite check."""

from dataclasses import replace

from cadence.engine.verify.pipeline import judge_draft, project_executor, run_suite
from cadence.evidence.change.diff import Change
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.links.linker import Linker
from cadence.evidence.links.replaces import replaced_tests
from cadence.evidence.runs.requests import request_for
from cadence.evidence.settled.expectations import rewritten_tests
from cadence.evidence.sources.junit.suite import with_junit
from cadence.evidence.suite.integrity import AllowedChanges, SuiteCheck
from cadence.evidence.suite.old_tests import OldTests
from cadence.model.draft import Draft
from cadence.model.loop import Contract
from cadence.model.proof import Report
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
    replaced = replaced_tests(project, draft)
    with project_executor(
        project, change, request_for(change, draft), progress, full=True
    ) as executor:
        executor.runner.announce("Running the suite")
        run = run_suite(executor, executor.plan)
        linker = Linker(project, draft, change, run.record)
        linked = {function_of(test.nodeid) for each in linker.links.values() for test in each.tests}
        old = OldTests(executor, run)
        rewritten = rewritten_tests(project, phase, change, old, run.record)
        # No link excuses those, so the suite's own advice to link them would mislead.
        allowed = AllowedChanges({*linked, *rewritten}, replaced, contract.uncommitted_tests)
        check = SuiteCheck(executor, run.record, old, allowed)
        suite = check.run()
        suite = replace(suite, problems=(*rewritten.values(), *suite.problems))
        report = judge_draft(
            project,
            draft,
            suite.without_known_errors(run.record),
            UserSelection(),
            executor,
            linker,
        )
        suite = check.with_emptied_tests(suite, report.criteria)
        return with_junit(replace(report, suite=suite), executor, project.config, draft, replaced)
