"""What the agent must hear once files have been written, by an edit or by a shell command."""

from __future__ import annotations

import os

from cadence.hook_policy.decisions import bounds, checks
from cadence.hook_policy.events import Answer, at_level
from cadence.hook_policy.turn import Turn

# A formatter or a merge can write thousands of files in one command.
_MOST_FINDINGS = 10
_MOST_LINTED = 5


def review(turn: Turn, paths: list[str]) -> list[Answer]:
    """Record the files that were just written, and say what is wrong with them."""
    if not paths:
        return []
    turn.record("touched", paths=paths)
    checkout, session, settings = turn.checkout, turn.session, turn.snapshot["checks"]
    answers = [Answer(context="\n".join(_findings(turn, paths)))]
    for path in checks.lintable(checkout, settings, paths)[:_MOST_LINTED]:
        # The next shell command finds an edited file again, in git's view.
        if session.once(f"lint {path}", checkout.stamp(path)):
            answers.append(at_level(settings["lint"], checks.lint(checkout, settings, path)))
    if any(path in checks.MEMORY_FILES for path in paths):
        finding = session.once(checks.memory_budget(checkout, settings, session.brief))
        answers.append(at_level(settings["memory"], finding))
    return answers


def after_command(turn: Turn) -> list[Answer]:
    snapshot = turn.snapshot
    watched = snapshot["contract_path"] or snapshot["checks"]["lint_commands"]
    if not snapshot["base"] or not (watched or any(rule["path"] for rule in snapshot["rules"])):
        return []
    from cadence.hook_policy.decisions import tree

    # What was written before the approval is not this command's doing.
    approved = snapshot["sources"].get(snapshot["contract_path"], [])[:1]
    by_hand = _contract_by_hand(turn)
    since = max([turn.session.began, *([] if by_hand else approved)])
    paths = tree.newly_changed(turn.checkout, snapshot, since)
    said = [by_hand, *_around_rules(turn, paths)[:_MOST_FINDINGS]]
    return [*review(turn, paths), *(Answer(context=text) for text in said)]


def _findings(turn: Turn, paths: list[str]) -> list[str]:
    snapshot = turn.snapshot
    findings: list[str] = []
    for path in paths:
        if len(findings) >= _MOST_FINDINGS:
            return [*findings, "Cadence: more files were written; see `git status`."]
        # A warning is given once for a file; what would have been denied, at each write.
        state = turn.checkout.stamp(path) if bounds.is_barred(snapshot, path) else ""
        said = [turn.session.once(bounds.after_write(snapshot, path), state)]
        if bounds.holds_tests(snapshot, path):
            from cadence.hook_policy.decisions import weakening

            said += map(turn.session.once, weakening.found(turn.checkout, snapshot, path))
        findings += filter(None, said)
    return findings


def _contract_by_hand(turn: Turn) -> str:
    contract = next((name for name in turn.rewritten if name.endswith("-CONTRACT.json")), "")
    if not contract:
        return ""
    if any(each.starts("cadence") or each.starts("git") for each in turn.commands()):
        return ""
    return f"Cadence: {contract} has changed, and only approval may write it. Restore it."


def _around_rules(turn: Turn, paths: list[str]) -> list[str]:
    """Files that a shell command wrote although a rule denies editing them."""
    if not paths or not turn.snapshot["rules"]:
        return []
    from cadence.hook_policy.decisions.rules import against_editing

    return [
        f"Cadence: {path} has changed, and {rule['name']} denies editing it. "
        f"{_remedy(turn, path)} {rule['message']}".strip()
        for path in paths
        for rule in against_editing(turn.snapshot["rules"], path)
    ]


def _remedy(turn: Turn, path: str) -> str:
    # A rule against editing a lock file does not forbid the program that generates it.
    if os.path.basename(path) not in turn.event.command:
        return "Undo that change, unless the rule means this command to write it."
    turn.record("bypass", paths=[path])
    return "Undo that change, or settle refuses."
