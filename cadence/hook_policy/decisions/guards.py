"""What our own gates say before a tool runs. They run nothing and record nothing."""

from __future__ import annotations

import os

from cadence.hook_policy.checkout import find
from cadence.hook_policy.decisions import bounds
from cadence.hook_policy.events import DENY, Answer, at_level, is_path
from cadence.hook_policy.turn import Turn

# A command that holds none of these is not worth the time to parse it.
_OF_INTEREST = ("cadence", ".json", ".toml", "summary")


def before_tool(turn: Turn) -> list[Answer]:
    if turn.event.is_edit:
        links = (path for path in turn.event.paths if path not in turn.paths)
        denials = [Answer(DENY, why) for why in map(bounds.protection, links) if why]
        return denials + [_before_edit(turn, path) for path in turn.paths]
    if turn.event.tool.startswith("mcp__"):
        from cadence.hook_policy.decisions import needs_user

        return [needs_user.before_mcp_call(turn.snapshot, turn.event)]
    text = turn.event.command.lower()
    return _before_command(turn) if any(word in text for word in _OF_INTEREST) else []


def pushes(turn: Turn) -> bool:
    return "push" in turn.event.command and any(
        command.starts("git", "push") for command in turn.commands()
    )


def _before_edit(turn: Turn, path: str) -> Answer:
    snapshot = turn.snapshot
    is_abroad = os.path.isabs(path) and not bounds.protection(path)
    if is_abroad and snapshot["contract_path"] and (other := find(path)):
        text = f"Cadence: {path} is in {other.root}, but this work is in {turn.checkout.root}."
        return at_level("blocking" if snapshot["blocks_strays"] else "advisory", text)
    return bounds.before_edit(snapshot, path)


def _before_command(turn: Turn) -> list[Answer]:
    from cadence.hook_policy import operands
    from cadence.hook_policy.decisions import needs_user

    answers, contract = [], turn.snapshot["contract_path"]
    for folder, command in operands.in_folders(turn.commands()):
        answers.append(needs_user.before_command(turn.snapshot, command))
        names = (os.path.join(folder, name) for name in needs_user.written_by(command))
        for path in map(turn.resolved, filter(is_path, names)):
            if needs_user.removes(command) and contract.startswith(f"{path}/"):
                path = contract
            if bounds.protection(path) or path == bounds.CONFIG:
                answers.append(bounds.before_edit(turn.snapshot, path))
    return answers
