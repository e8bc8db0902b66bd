"""A host program: where it keeps its hooks, and which answers it acts on.

All that only one host knows is in its adapter, such as those in `cadence_hosts`.
"""

from __future__ import annotations

from cadence.hook_policy.events import ALLOW, ASK, CONTEXT, DENY, HALT, QUIET, STOPS, Answer, fitted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path
    from typing import Any

INSIDE_REVIEW = "CADENCE_REVIEWING"
"""Set for a host that reviews. An administrator's hooks cannot be turned off, so ours look for it."""

# Past 10,000 characters (bytes, on Codex) a text goes into a file that the model may never open.
_MOST_BYTES = 9500
_PERMISSIONS = {ALLOW: "allow", ASK: "ask", DENY: "deny", HALT: "deny"}


class Host:
    """Subclass it, and return an instance from the `cadence_hosts` extension point.

    The defaults are the whole hook protocol, which began as Claude Code's. They are public, so
    they stay when a host changes. A subclass sets what differs.
    """

    def __init__(self) -> None:
        self.name = ""
        self.settings = ""
        """The file of hook entries, from the project's root."""
        self.shim = ""
        """The program that the entries run."""
        self.project_variable = ""
        """The environment variable in which the host gives a hook the project's folder, if any."""
        self.capabilities: Mapping[str, bool] = {}
        self.matchers: Mapping[str, tuple[str, ...]] = {}
        """An event gets an entry for each matcher here, or else one that matches everything."""
        self.decisions: Mapping[str, tuple[str, ...]] = {
            "PreToolUse": (ALLOW, ASK, DENY, CONTEXT, QUIET, HALT),
            "PermissionRequest": (ALLOW, ASK, DENY, QUIET, HALT),
            "PostToolUse": (DENY, CONTEXT, QUIET, HALT),
            "PostToolUseFailure": (DENY, CONTEXT, QUIET),
            "UserPromptSubmit": (DENY, CONTEXT, QUIET, HALT),
            "SessionStart": (CONTEXT, QUIET),
            "Stop": (DENY, CONTEXT, QUIET, HALT),
            "SubagentStart": (CONTEXT, QUIET),
            "SubagentStop": (DENY, CONTEXT, QUIET),
            "PreCompact": (QUIET,),
            "SessionEnd": (),
            "Notification": (),
        }
        """Each event that the host sends, with the decisions that it acts on there."""
        self.memory_events: tuple[str, ...] = ("PostCompact", "StopFailure", "Setup")
        """Further events, which only project memory wants."""

    def command_files(self, cadence: str) -> Mapping[str, str]:
        """The text of each slash command by its path, given the command that runs Cadence."""
        return {}

    def installed_files(self) -> list[str]:
        """Globs for what installing writes, which no DRAFT need list and no reviewer is sent."""
        return [self.settings, *self.command_files("cadence")]

    def obstacles(self, root: Path, settings: Path) -> list[str]:
        """What the user must still do before the host runs the installed hooks."""
        return []


def followed(host: Host, event: str, decision: str) -> str:
    """The decision, or the next safest that the host acts on; nothing if there is none."""
    known = host.decisions.get(event, ())
    if decision in known:
        return decision
    # At a Stop, a denial means "go on": the opposite of a halt, and a way to give context.
    instead = (CONTEXT,) if event in STOPS else (ASK, HALT)
    if decision in instead and DENY in known:
        return DENY
    if decision in (DENY, HALT) and CONTEXT in known and event not in STOPS:
        return CONTEXT
    return ""


def adapted(host: Host, event: str, answer: Answer) -> Answer:
    """The answer in decisions that the host acts on. What the model cannot hear, the user does."""
    decision, reason = followed(host, event, answer.decision), answer.reason
    context, notices = answer.context, [answer.notice]
    if answer.decision == ASK and decision == DENY:
        reason += " This host cannot ask them, so it is denied: ask the user to do it themselves."
    if decision == CONTEXT:
        decision, context = "", f"{reason}\n{context}".strip()
    elif not decision and answer.decision != ALLOW:
        notices.append(reason)
    heard_as = followed(host, event, CONTEXT)
    if context and heard_as == DENY and decision != HALT:
        decision, reason, context = DENY, f"{reason}\n{context}".strip(), ""
    elif heard_as != CONTEXT:
        notices, context = [*notices, context], ""
    quiet = answer.quiet and followed(host, event, QUIET) == QUIET
    notice = "\n".join(filter(None, notices))
    return Answer(decision, reason if decision else "", context=context, notice=notice, quiet=quiet)


def reply(event: str, answer: Answer) -> dict[str, Any]:
    """The JSON object for an adapted answer. It is empty if there is nothing to say."""
    decision, reason = answer.decision, fitted(answer.reason, _MOST_BYTES)
    top: dict[str, Any] = {"continue": False, "stopReason": reason} if decision == HALT else {}
    specific: dict[str, Any] = {}
    if decision and event == "PreToolUse":
        specific["permissionDecision"] = _PERMISSIONS[decision]
        specific["permissionDecisionReason"] = reason
    elif decision and event == "PermissionRequest":
        specific |= _permission(decision, reason)
    elif decision == DENY:
        top |= {"decision": "block", "reason": reason}
    if answer.context:
        specific["additionalContext"] = fitted(answer.context, _MOST_BYTES)
    if answer.notice:
        top["systemMessage"] = fitted(answer.notice, _MOST_BYTES)
    if answer.quiet:
        top["suppressOutput"] = True
    return top | {"hookSpecificOutput": {"hookEventName": event, **specific}} if specific else top


def _permission(decision: str, reason: str) -> dict[str, Any]:
    if decision == ASK:
        return {}  # The host is about to ask.
    if decision == ALLOW:
        return {"decision": {"behavior": "allow"}}
    halt = {"interrupt": True} if decision == HALT else {}
    return {"decision": {"behavior": "deny", "message": reason, **halt}}
