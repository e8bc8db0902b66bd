"""What a settle found, for the terminal."""

import shlex
from collections.abc import Iterator

from cadence.engine.loop.settle import Settlement
from cadence.model.loop import FINISHED
from cadence.model.recheck import unconfirmed
from cadence.views.proof.gates import gate_lines
from cadence.views.proof.report import report_lines, tally
from cadence.views.proof.units import refusal_tally
from cadence.workspace.project import shown


def settlement_lines(settlement: Settlement) -> Iterator[str]:
    summary = settlement.summary
    yield from report_lines(summary.report, reasons=False)
    if lines := list(gate_lines(summary.gates)):
        yield from ["", *lines]
    yield from outcome_lines(settlement)


def outcome_lines(settlement: Settlement) -> Iterator[str]:
    summary = settlement.summary
    if settlement.dry_run and settlement.ok:
        yield f"\nDry run: {summary.draft} would settle ({tally(summary.report)})."
        return
    if settlement.ok:
        yield f"\nSettled {summary.draft}: {tally(summary.report)}."
        yield from settlement.notes
        yield from _unconfirmed_lines(settlement)
        yield f"Commit {shown(settlement.phase.file('SUMMARY.md').parent)} with the work."
        return
    waiting = (name for name, task in summary.tasks.items() if task.status not in FINISHED)
    task = next(waiting, next(iter(summary.tasks), settlement.phase.id))
    verdict = "Dry run, refused" if settlement.dry_run else "Refused"
    found = tally(summary.report)
    found += refusal_tally(summary.report.functions)
    yield f"\n{verdict}: {summary.draft} is not settled ({found})."
    yield f'If the work cannot be done, say so: cadence block {shlex.quote(task)} --notes "why"'


def _unconfirmed_lines(settlement: Settlement) -> Iterator[str]:
    summary = settlement.summary
    attested = [p.criterion.id for p in summary.report.criteria if p.verdict == "attested"]
    found = unconfirmed(
        summary.waivers, attested, summary.attestations, summary.contract.amendments
    )
    if found:
        more = f", and {len(found) - 1} more" if found[1:] else ""
        yield f"CI will refuse this, since no person confirmed {found[0]}{more}."
        yield f"If the user agrees, they can run `cadence confirm {settlement.phase.arguments}`."
