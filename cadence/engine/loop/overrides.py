"""What a person says at settle in place of evidence: attestations and waivers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cadence.engine.state.phases import active_phase
from cadence.engine.verify.criteria import criterion_named
from cadence.errors import UsageError
from cadence.formats.text.ids import criterion_id
from cadence.gates.proof import FLOOR, gate_of
from cadence.model.config import Config
from cadence.model.confirmation import Confirmation
from cadence.model.draft import Draft
from cadence.model.loop import Attestation, Waiver
from cadence.model.proof import Check, CriterionProof, Report
from cadence.workspace.project import Project


@dataclass(frozen=True)
class Overrides:
    """The waivers and attestations of one settle, each with how it was confirmed."""

    waivers: tuple[Waiver, ...]
    attestations: tuple[Attestation, ...]


def overrides_for(
    draft: Draft, waivers: Sequence[Waiver], verdicts: Sequence[str], how: Confirmation
) -> Overrides:
    return Overrides(
        tuple(replace(_resolved(draft, waiver), confirmed_by=how) for waiver in waivers),
        tuple(_attestation(draft, verdict, how) for verdict in verdicts),
    )


def attests(project: Project, verdicts: Sequence[str]) -> bool:
    """Whether one of the verdicts passes a manual criterion. No other lets any work through."""
    if not verdicts:
        return False
    draft = active_phase(project).draft()
    manual = _manual_ids(draft)
    said = [_attestation(draft, verdict, Confirmation.NOBODY) for verdict in verdicts]
    return any(verdict.passed and verdict.criterion in manual for verdict in said)


def _manual_ids(draft: Draft) -> set[str]:
    return {criterion.id for criterion in draft.criteria if criterion.kind == "manual"}


def _resolved(draft: Draft, waiver: Waiver) -> Waiver:
    """`--waive AC-2` becomes a waiver of the evidence floor for that criterion alone."""
    if criterion_id(waiver.gate):
        return replace(waiver, gate=FLOOR, criterion=criterion_named(draft, waiver.gate))
    return waiver


def _attestation(draft: Draft, text: str, how: Confirmation) -> Attestation:
    found = re.fullmatch(r"(.+?)=\s*(pass|fail)\s*(?::(.*))?", text, re.IGNORECASE | re.DOTALL)
    if not found:
        raise UsageError(f"`{text}` is no verdict.", "Write `AC-3=pass:NOTE` or `AC-3=fail:WHY`.")
    name, note = criterion_named(draft, found[1]), (found[3] or "").strip()
    passed = found[2].lower() == "pass"
    is_manual = name in _manual_ids(draft)
    if passed and is_manual and not note:
        raise UsageError(f"Attesting {name} needs a note.", f"Write `{name}=pass:WHAT YOU SAW`.")
    return Attestation(name, passed, note, confirmed_by=how)


def attested(report: Report, overrides: Overrides) -> Report:
    """The report with people's verdicts applied. A manual criterion with none fails."""
    said = {verdict.criterion: verdict for verdict in overrides.attestations}
    criteria = (_attested(proof, said.get(proof.criterion.id)) for proof in report.criteria)
    return replace(report, criteria=tuple(criteria))


def _attested(proof: CriterionProof, said: Attestation | None) -> CriterionProof:
    """A person can refuse any criterion, and vouch only for a manual one."""
    if said and not said.passed:
        check = Check("no", f"a person failed it ({said.note or 'no note'})", "Fix what they saw.")
    elif proof.criterion.kind != "manual":
        ignored = ("only a criterion of kind `manual` can be attested",) if said else ()
        return replace(proof, warnings=proof.warnings + ignored)
    elif said:
        checks = {**proof.checks, "passed": Check("n/a", f"attested: {said.note}")}
        return replace(proof, checks=checks, vouched="attested", note=said.note)
    else:
        check = Check("no", "nobody has attested it", proof.checks["passed"].next_step)
    return replace(proof, checks={**proof.checks, "passed": check})


def waived(report: Report, waivers: Sequence[Waiver], config: Config) -> Report:
    """The report with each criterion marked as waived that falls short and has a waiver."""
    return replace(
        report, criteria=tuple(_waived(proof, waivers, config) for proof in report.criteria)
    )


def _waived(proof: CriterionProof, waivers: Sequence[Waiver], config: Config) -> CriterionProof:
    gate = gate_of(proof)
    if not proof.reaches(config.floor) and gate not in config.sealed:
        for waiver in waivers:
            if waiver.gate in (FLOOR, gate) and waiver.criterion in ("", proof.criterion.id):
                return replace(proof, vouched="waived", note=waiver.reason)
    return proof
