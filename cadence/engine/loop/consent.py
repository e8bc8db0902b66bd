"""Whether a person stands behind a call that came through an agent's host."""

from collections.abc import Mapping, Sequence

from cadence.errors import CadenceError
from cadence.model.confirmation import Confirmation
from cadence.model.trust import WAIVERS
from cadence.workspace.project import Project


def command_was_allowed(project: Project, arguments: Sequence[str]) -> bool:
    from cadence.hook_policy import consent
    from cadence.hook_policy.decisions import needs_user

    return consent.take(str(project.root), needs_user.command_fingerprint(arguments))


def tool_confirmation(project: Project, tool: str, arguments: Mapping[str, object]) -> Confirmation:
    """For an MCP call that waives, attests or approves again. Without one, the call is refused."""
    from cadence.engine.setup import trust
    from cadence.hook_policy import consent
    from cadence.hook_policy.decisions import needs_user

    if consent.take(str(project.root), needs_user.tool_fingerprint(tool, arguments)):
        return Confirmation.PROMPT
    try:
        trust.require(project, WAIVERS, definition="")
    except CadenceError as error:
        why = "A waiver, an attestation or a second approval is the user's decision."
        raise CadenceError(f"{why} {error.message}", error.next_step) from error
    return Confirmation.GRANT
