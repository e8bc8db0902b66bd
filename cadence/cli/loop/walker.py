"""The verdict walker: a person on a terminal judges each criterion beside its evidence."""

from collections.abc import Sequence
from dataclasses import replace

import click

from cadence.cli.common import say
from cadence.model.loop import Attestation
from cadence.model.proof import CriterionProof, Report
from cadence.views.proof.explain import explanation


def walk(report: Report, proofs: Sequence[CriterionProof]) -> list[Attestation]:
    click.echo("\r\x1b[K", err=True, nl=False)
    verdicts = []
    for number, proof in enumerate(proofs, 1):
        say([f"--- {number} of {len(proofs)} ---"], err=True)
        if proof.criterion.kind == "manual":
            say([f"{proof.criterion.id}: {proof.criterion.title}", proof.criterion.text], err=True)
        else:
            say(explanation(replace(report, criteria=(proof,), errors=())), err=True)
        verdicts.append(_ask(proof))
    return verdicts


def _ask(proof: CriterionProof) -> Attestation:
    name = proof.criterion.id
    # There is no default, so that holding Enter down judges nothing.
    passed = click.confirm(f"Is {name} met?", default=None, err=True)
    note = ""
    while not note and (not passed or proof.criterion.kind == "manual"):
        note = click.prompt("What did you see?", prompt_suffix=" ", err=True).strip()
    return Attestation(name, passed, note, terminal=True)
