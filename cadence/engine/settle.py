"""`cadence settle`: runs the tests, asks every gate, and stores a SUMMARY only if none refuses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from cadence.engine import plugins
from cadence.engine.excuses import Excuses, attested, excuses_for, waived
from cadence.engine.phases import active_phase, now
from cadence.engine.proving import base_of, judge_draft, project_lab, remember
from cadence.engine.recommendations import after_settle
from cadence.engine.tasks import approved_contract, tasks_of
from cadence.errors import CadenceError
from cadence.evidence.change import Change
from cadence.evidence.links import Linker, replaced_tests
from cadence.evidence.old_tests import OldTests
from cadence.evidence.outcomes import Scope
from cadence.evidence.plans import plan_for
from cadence.evidence.suite import Allowances, SuiteCheck
from cadence.evidence.terms import differences, terms_of
from cadence.formats.summary import dump_summary
from cadence.formats.summary_page import summary_page
from cadence.gates.runner import check_waivers, run_gates
from cadence.hookspecs import Settling
from cadence.model.draft import Draft
from cadence.model.loop import Contract, Difference, Summary, Waiver
from cadence.model.proof import Report
from cadence.model.record import function_of
from cadence.workspace import git
from cadence.workspace.files import write_text
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Phase, Project


@dataclass(frozen=True)
class Settlement:
    phase: Phase
    summary: Summary
    notes: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.summary.refusals


def settle(
    project: Project,
    *,
    waivers: Sequence[Waiver] = (),
    verdicts: Sequence[str] = (),
    base_ref: str | None = None,
    terminal: bool = False,
    ship_ref: str | None = None,
    progress: Progress = silent,
) -> Settlement:
    """`verdicts` are a person's, spelled `AC-3=pass:note`. A waiver may name a criterion."""
    with project.lock("settle"):
        phase = active_phase(project)
        contract, draft = approved_contract(phase), phase.draft()
        excuses = excuses_for(draft, waivers, verdicts, terminal)
        check_waivers(plugins.gates(), excuses.waivers, project.config.sealed)
        terms, approved_base = terms_of(project, draft), base_of(project, phase, None)
        commit = base_of(project, phase, base_ref) if base_ref else approved_base
        report = attested(_prove(project, draft, contract, commit, progress), excuses)
        changes = differences(contract.terms, terms)
        if not git.is_ancestor(project.root, approved_base, commit):
            # An earlier base would let older work prove this DRAFT, so the SUMMARY must show it.
            contract = contract.amended(
                now(), terminal, [Difference("base", approved_base, commit)]
            )
        tasks = tasks_of(phase, draft)
        settling = Settling(project.root, project.config, draft, contract, changes, tasks, report)
        settlement = Settlement(phase, _decided(settling, phase, excuses))
        remember(project, settlement.summary.report, settlement.ok)
        if settlement.ok:
            _store(project, settlement)
            settlement = replace(settlement, notes=after_settle(project, phase, ship_ref))
    return settlement


def _prove(
    project: Project, draft: Draft, contract: Contract, commit: str, progress: Progress
) -> Report:
    replaced, change = replaced_tests(project, draft), Change(project, commit)
    with project_lab(project, change, plan_for(change, draft), progress, full=True) as lab:
        lab.runner.announce("Running the suite")
        run = lab.runner.pytest({**lab.plan, "suite": True})
        links = Linker(project, draft, change, run.record).links.values()
        linked = {function_of(test.nodeid) for each in links for test in each.tests}
        allowed = Allowances(linked, replaced, contract.uncommitted_tests)
        suite = SuiteCheck(lab, run.record, OldTests(lab, run), allowed).run()
        report = judge_draft(project, draft, suite.forgiving(run.record), Scope(), lab)
    _check_unchanged(project, change)
    return replace(report, suite=suite)


def _check_unchanged(project: Project, change: Change) -> None:
    before, after = change.digests(), Change(project, change.base).digests()
    for path in sorted({*before, *after}):
        if path.endswith(".py") and before.get(path, "") != after.get(path, ""):
            raise CadenceError(
                f"{path} changed while the tests ran, so they say nothing of it.",
                "Settle again when edits have ended. If a test writes it, have git ignore it.",
            )


def _decided(settling: Settling, phase: Phase, excuses: Excuses) -> Summary:
    narrow = [each for each in excuses.waivers if each.criterion]
    settling = replace(settling, report=waived(settling.report, narrow, settling.config))
    gates = run_gates(plugins.gates(), settling, excuses.waivers)
    return Summary(
        draft=settling.draft.id,
        phase=phase.name,
        title=settling.draft.title,
        completed_at=now(),
        contract=settling.contract,
        report=waived(settling.report, excuses.waivers, settling.config),
        gates=gates,
        tasks=settling.tasks,
        floor=settling.config.floor,
        waivers=excuses.waivers,
        attestations=excuses.attestations,
    )


def _store(project: Project, settlement: Settlement) -> None:
    phase, summary = settlement.phase, settlement.summary
    with project.lock():
        # The JSON is what settles a phase, so that a page never stands without it.
        write_text(phase.file("SUMMARY.json"), dump_summary(summary))
        write_text(phase.file("SUMMARY.md"), summary_page(summary))
        project.choose(None, "IDLE")
