"""`cadence settle`: runs the tests, asks every gate, and stores a SUMMARY only if none refuses."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from cadence.engine.extensions import plugins
from cadence.engine.extensions.gating import earlier_results, gate_log, gates_at, work_on
from cadence.engine.loop.memory_events import tell_settle
from cadence.engine.loop.overrides import Overrides, attested, overrides_for, waived
from cadence.engine.loop.tasks import approved_contract
from cadence.engine.planning.recommendations import after_settle
from cadence.engine.state.phases import (
    activate,
    active_phase,
    base_of,
    now,
    release,
    staged_page,
    still_open,
    tasks_of,
)
from cadence.engine.state.refusal import remember_outcome
from cadence.engine.verify.pipeline import remember
from cadence.engine.verify.settling import prove
from cadence.errors import CadenceError
from cadence.evidence.change.diff import Change
from cadence.evidence.change.symlinks import with_symlinks
from cadence.evidence.contract import unapproved
from cadence.formats.results.summary import dump_summary
from cadence.formats.results.summary_page import summary_page
from cadence.gates.people import VERDICT
from cadence.gates.proof import UNTESTED
from cadence.gates.runner import check_waivers, run_gates
from cadence.hookspecs import Gate, Settling, Work
from cadence.model.confirmation import Confirmation
from cadence.model.loop import Attestation, Contract, Difference, GateLog, Summary, Waiver
from cadence.model.proof import CriterionProof, Report
from cadence.workspace.attributes import mark_generated_files
from cadence.workspace.files import write_text
from cadence.workspace.processes import Progress, silent
from cadence.workspace.project import Phase, Project
from cadence.workspace.repository import git

Walk = Callable[[Report, Sequence[CriterionProof]], Sequence[Attestation]]
"""Asks a person for a verdict on each of these criteria."""


@dataclass(frozen=True)
class Settlement:
    """What a settle found, whether it closed the DRAFT or was refused."""

    phase: Phase
    summary: Summary
    dry_run: bool = False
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
    confirmed_by: Confirmation = Confirmation.NOBODY,
    ship_ref: str | None = None,
    progress: Progress = silent,
    dry_run: bool = False,
    walk: Walk | None = None,
) -> Settlement:
    """`verdicts` are a person's, spelled `AC-3=pass:note`. A waiver may name a criterion."""
    phase = active_phase(project)
    with nullcontext() if dry_run else project.lock("settle"):
        still_open(phase)
        contract, draft, log = approved_contract(phase), phase.draft(), gate_log(phase)
        overrides = overrides_for(draft, waivers, verdicts, confirmed_by)
        check_waivers(plugins.gates(), overrides.waivers, project.config.sealed)
        terminal = confirmed_by is Confirmation.TERMINAL
        work = work_on(project, phase, draft, overrides.waivers, terminal, progress)
        work = replace(work, dry_run=dry_run, tasks=tasks_of(phase, draft))
        gates = gates_at("settle", work)
        settling, change = _measured(project, phase, work, contract, base_ref)
        departures = _departures(project, phase, change)
        settling = replace(settling, contract=contract.amended(now(), confirmed_by, departures))
        if walk and not dry_run:
            everything = any(gate.name == VERDICT for gate in gates)
            settling, overrides = _walked(settling, overrides, walk, everything)
        summary = _decided(replace(settling, earlier=earlier_results(log)), gates, overrides, log)
        change.watch.check()
        settlement = Settlement(phase, summary, dry_run)
        if not dry_run:
            remember(project, summary.report, settlement.ok)
            remember_outcome(project, phase, summary)
            if settlement.ok:
                _store(project, settlement, work)
                settlement = replace(settlement, notes=after_settle(project, phase, ship_ref))
            tell_settle(project, phase, settlement.summary)
    return settlement


def _measured(
    project: Project, phase: Phase, work: Work, contract: Contract, base_ref: str | None
) -> tuple[Settling, Change]:
    changes = unapproved(project, phase, work.draft)
    change = Change(project, base_of(project, phase, base_ref))
    report = prove(project, phase, work.draft, contract, change, work.progress)
    known = vars(replace(work, contract=contract, changed=cache(lambda: with_symlinks(change))))
    return Settling(**known, differences=changes, report=report), change


def _departures(project: Project, phase: Phase, change: Change) -> list[Difference]:
    """Where this settle's options leave the approved terms. The SUMMARY must show that."""
    approved_base = base_of(project, phase, None)
    if git.is_ancestor(project.root, approved_base, change.base):
        return []
    # An earlier base would let older work prove this DRAFT.
    return [Difference("base", approved_base, change.base)]


def _walked(
    settling: Settling, overrides: Overrides, walk: Walk, everything: bool
) -> tuple[Settling, Overrides]:
    """Ask about every criterion, or else about the manual ones that nobody has attested."""
    report, config = settling.report, settling.config
    measured = waived(report, overrides.waivers, config).criteria
    for proof in measured:
        if proof.criterion.kind != "manual" and not proof.reaches(config.floor):
            return settling, overrides  # Settle will refuse whatever they say.
    if report.untested and all(waiver.gate != UNTESTED for waiver in overrides.waivers):
        return settling, overrides
    manual = {criterion.id for criterion in settling.draft.criteria if criterion.kind == "manual"}
    unattested = manual - {verdict.criterion for verdict in overrides.attestations}
    asked = [proof for proof in measured if everything or proof.criterion.id in unattested]
    verdicts = walk(report, asked) if asked else ()
    on_manual = [verdict for verdict in verdicts if verdict.criterion in manual]
    attestations = (*overrides.attestations, *on_manual)
    return replace(settling, verdicts=verdicts), replace(overrides, attestations=attestations)


def _decided(
    settling: Settling, gates: Sequence[Gate[Any]], overrides: Overrides, log: GateLog
) -> Summary:
    """The summary of asking every gate. The gates see the waivers of single criteria applied."""
    narrow = [waiver for waiver in overrides.waivers if waiver.criterion]
    report = waived(attested(settling.report, overrides), narrow, settling.config)
    results = run_gates(gates, replace(settling, report=report))
    repeated = {result.gate for result in results}
    return Summary(
        draft=settling.draft.id,
        phase=settling.path.parent.name,
        title=settling.draft.title,
        completed_at=now(),
        contract=settling.contract,
        report=waived(report, overrides.waivers, settling.config),
        gates=(*(result for result in settling.earlier if result.gate not in repeated), *results),
        tasks=settling.tasks,
        floor=settling.config.floor,
        waivers=tuple(dict.fromkeys([*log.waivers, *overrides.waivers])),
        attestations=overrides.attestations,
    )


def _store(project: Project, settlement: Settlement, work: Work) -> None:
    phase, summary = settlement.phase, settlement.summary
    with project.lock():
        still_open(phase)
        judged = (work.draft, work.contract, work.tasks)
        if (phase.draft(), phase.contract(), tasks_of(phase, work.draft)) != judged:
            raise CadenceError(f"{phase.id} changed while it was being settled.", "Settle again.")
        activate(project, phase, "BUILD")
        mark_generated_files(project)
        # The JSON is what settles a phase, so that a page never stands without it.
        write_text(staged_page(phase), summary_page(summary))
        write_text(phase.file("SUMMARY.json"), dump_summary(summary))
        staged_page(phase).replace(phase.file("SUMMARY.md"))
        release(project, phase)
