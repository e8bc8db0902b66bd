"""Lets a command learn that the user allowed it in the host's permission prompt.

No host tells a command so. But if our hook had the host ask about a command, and that very command
then runs, the user said yes. So the hook leaves a note of the question, and the command takes it.
If the user says no, the agent's next tool call removes the note.
"""

from __future__ import annotations

import os

from cadence.hook_policy.checkout import Checkout
from cadence.hook_policy.events import ALLOW, ASK, Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.hook_policy.turn import Turn

_NOTE = "asked.json"
# In its other modes, Claude Code may answer a hook's question without showing it.
_MODES_THAT_ASK = ("default", "acceptEdits", "plan")


def note(turn: Turn, answer: Answer) -> None:
    """Call it with the answer that the host gets to a PreToolUse or a PermissionRequest."""
    event, checkout = turn.event, turn.checkout
    if event.name == "PermissionRequest" and answer.decision != ALLOW:
        return  # The prompt is about to be shown. After ALLOW, a rule has answered it instead.
    if waiting := checkout.load(_NOTE):
        # Other agents of the session go on working while the user reads the question.
        is_sibling = waiting.get("session") == event.session and waiting.get("agent") != event.agent
        if not is_sibling:
            _remove(checkout)
    if answer.decision == ASK and event.permission_mode in _MODES_THAT_ASK:
        from cadence.hook_policy.decisions import needs_user

        if calls := needs_user.calls_in_question(turn):
            checkout.save(_NOTE, {"session": event.session, "agent": event.agent, "calls": calls})


def take(root: str, call: str) -> bool:
    """Whether the user has just allowed this call. One answer serves once."""
    checkout = Checkout(root)
    waiting = checkout.load(_NOTE)
    if call not in waiting.get("calls", ()):
        return False
    waiting["calls"].remove(call)
    return checkout.save(_NOTE, waiting)


def _remove(checkout: Checkout) -> None:
    try:
        os.unlink(os.path.join(checkout.folder, _NOTE))
    except FileNotFoundError:
        return  # Another hook has removed it meanwhile.
