"""What installers and a hook's dry run print."""

from collections.abc import Sequence
from os.path import commonpath
from typing import Any

from cadence.engine.hooks.dry_run import Trial
from cadence.engine.setup.hosts import Installed
from cadence.hook_policy.events import CONTEXT, QUIET, Answer


def installed_text(done: Installed) -> str:
    parts = [f"hooks in {done.settings}"] if done.settings else []
    if done.commands:
        parts.append(f"{len(done.commands)} commands in {commonpath(done.commands)}")
    if not parts:
        return f"Nothing was installed for {done.host.name}."
    state = "Installed" if done.changed else "Already installed"
    return f"{state} for {done.host.name}: {', and '.join(parts)}."


def uninstalled_text(host: str, changed: Sequence[str]) -> str:
    if not changed:
        return f"Nothing of Cadence was installed for {host}."
    return f"Removed Cadence from {host}: {len(changed)} file{'s' * (len(changed) > 1)} changed."


def trial_text(trial: Trial) -> str:
    rows = [
        f"{name}: {_decision(answer)}\n  {answer.reason or answer.context}".rstrip()
        for name, answer in trial.answers
    ]
    outcome = f"Outcome: {_decision(trial.outcome) or 'left to the host'}"
    return "\n".join([*(rows or [f"No rule answers this {trial.event}."]), *trial.notes, outcome])


def trial_data(trial: Trial) -> dict[str, Any]:
    return {
        "event": trial.event,
        "answers": [
            {"rule": name, "decision": _decision(each), "message": each.reason or each.context}
            for name, each in trial.answers
        ],
        "decision": _decision(trial.outcome) or None,
        "reply": trial.reply,
        "notes": list(trial.notes),
    }


def _decision(answer: Answer) -> str:
    return answer.decision or (CONTEXT if answer.context else QUIET if answer.quiet else "")
