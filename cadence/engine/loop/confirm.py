"""`cadence confirm`: a person stands behind the waivers of a phase that is settled already."""

from cadence.engine.state.phases import matching, now
from cadence.errors import CadenceError, UsageError
from cadence.evidence.settled.phases import SUMMARY, SettledPhase, SettledPhases
from cadence.formats.results.summary import with_confirmation
from cadence.model.confirmation import Confirmation
from cadence.workspace.files import read_text, write_text
from cadence.workspace.project import Project


def settled_entry(project: Project, name: str, number: str | None) -> SettledPhase:
    entries = {entry.phase: entry for entry in SettledPhases(project).entries}
    found = matching(entries, name, number)
    if len(found) != 1:
        asked = f"{name} {number or ''}".strip()
        names = ", ".join(phase.arguments for phase in (found or list(entries))[-10:])
        what = "several settled phases" if found else "no settled phase"
        step = f"Name one of: {names}." if names else "Settle it first."
        raise UsageError(f"`{asked}` names {what}.", step)
    entry = entries[found[0]]
    if entry.problems:
        raise CadenceError(entry.problems[0].message, entry.problems[0].next_step)
    return entry


def confirm(project: Project, entry: SettledPhase, how: Confirmation) -> None:
    """`entry` is the SUMMARY as the person was shown it."""
    phase, at = entry.phase, now()
    if not how.is_given:
        raise CadenceError(
            "Only a person can confirm, and nobody was asked.",
            f"Ask the user to type `cadence confirm {phase.arguments}` in a terminal.",
        )
    with project.lock():
        if SettledPhase(project, phase).claims != entry.claims:
            raise CadenceError(f"{entry.path} changed meanwhile.", "Confirm it again.")
        path, page = phase.file(SUMMARY), phase.file("SUMMARY.md")
        write_text(path, with_confirmation(read_text(path), entry.path, how, at))
        if page.exists():
            line = f"Every waiver, attestation and amendment above was {how.phrase} at {at}."
            write_text(page, f"{read_text(page).rstrip()}\n\n## Confirmed later\n\n{line}\n")
