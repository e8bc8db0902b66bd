"""The gates that involve people: their verdicts, and telling them of anomalies."""

from collections.abc import Iterator

from cadence.hookspecs import Gate, Outcome, Settling, hookimpl
from cadence.model.anomaly import Anomaly
from cadence.model.loop import TROUBLED
from cadence.model.proof import Problem
from cadence.workspace.notify import notify
from cadence.workspace.project import Project

VERDICT = "interactive-verdict"
NOTIFY = "anomaly-notify"


@hookimpl
def cadence_gates() -> list[Gate[Settling]]:
    return [Gate(VERDICT, person_judged_each, 210), Gate(NOTIFY, anomalies_are_sent, 1000)]


def person_judged_each(settling: Settling) -> Outcome:
    said = settling.verdicts
    if not said:
        return Outcome(ran=False, note="nobody was asked on a terminal")
    words = {e.criterion: f"{e.criterion} {'pass' if e.passed else 'fail'}" for e in said}
    notes = (words[e.criterion] + (f" ({e.note})" if e.note else "") for e in said)
    failed = (each for each in said if not each.passed)
    problems = [Problem(f"A person failed {e.criterion}: {e.note}", "Fix it.") for e in failed]
    return Outcome(problems, "; ".join(notes))


def anomalies_are_sent(settling: Settling) -> Outcome:
    """It only reports, so an outage refuses nothing."""
    transport = settling.config.notify
    if settling.dry_run or transport == "none":
        return Outcome(ran=False, note="a dry run" if settling.dry_run else '`notify` is "none"')
    if notify(list(_anomalies(settling)), transport, Project(settling.root).local):
        return Outcome()
    return Outcome(ran=False, note=f"the {transport} failed, so they went to stderr")


def _anomalies(settling: Settling) -> Iterator[Anomaly]:
    draft = settling.draft.id
    for waiver in settling.waivers:
        if waiver.criterion:
            yield Anomaly("waiver", f"{waiver.criterion}: {waiver.reason}", draft, "error")
    for each in (*settling.earlier, *settling.results):
        if each.status == "waived":
            yield Anomaly("waiver", f"{each.gate}: {each.note}", draft, "error")
        # On stderr, settle's own output says all this.
        elif settling.config.notify != "stderr":
            if each.status == "refused":
                yield Anomaly("refusal", f"{each.gate}: {each.problems[0].message}", draft)
            elif each.status == "not-run":
                yield Anomaly("not-run", f"{each.gate}: {each.note}", draft, "info")
            yield from (Anomaly("warning", f"{each.gate}: {w}", draft) for w in each.warnings)
    for name, task in settling.tasks.items():
        if task.status in TROUBLED:
            yield Anomaly("task", f"{name} is {task.status}. {task.notes}".strip(), draft)
    for amendment in settling.contract.amendments:
        terms = ", ".join(each.term for each in amendment.differences)
        yield Anomaly("amendment", f"changed after approval: {terms}", draft)
