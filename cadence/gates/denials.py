"""The gate on files that a rule denies editing, and that were written all the same."""

from cadence.formats.settings.hook_rules import parse_rules
from cadence.hook_policy.activity import activity
from cadence.hook_policy.decisions.rules import against_editing
from cadence.hookspecs import Gate, Settling, hookimpl
from cadence.model.proof import Problem

_UNDO = "Restore the file, or ask the user to lift the ban and approve the DRAFT again."


@hookimpl
def cadence_gates() -> list[Gate[Settling]]:
    return [Gate("denied-edits", denied_files_are_unchanged, 35, within="boundary-scan")]


def denied_files_are_unchanged(settling: Settling) -> list[Problem] | None:
    """Rules bind the agent alone, so only a write that a hook saw counts."""
    rules = parse_rules(settling.config.hooks, "config.toml", may_grant=True)
    rules += parse_rules(settling.contract.hooks, settling.contract.draft, may_grant=False)
    if not any(rule["path"] for rule in rules):
        return None
    return [
        Problem(f"{path} was written from the shell, and {rule['name']} denies editing it.", _UNDO)
        for path in activity(settling.root, settling.contract.draft).bypassed
        if path in settling.report.files
        for rule in against_editing(rules, path)
    ]
