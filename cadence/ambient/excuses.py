"""Commands by which an agent would excuse itself, and so are the user's to allow."""

from __future__ import annotations

from cadence.ambient.events import ASK, Answer, Event
from cadence.ambient.shell import Command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.hooks import Snapshot

_WAIVERS = (
    *("--waive", "--force", "--pass-all", "--allow-", "--evidence-floor-bypass"),
    *("--no-approve", "--no-interactive"),
)
_EDITORS = ("rm", "mv", "tee", "truncate", "unlink")


def before_command(snapshot: Snapshot, command: Command) -> Answer:
    if not command.starts("cadence") or "--help" in command.words:
        return Answer()
    what = _excuse(snapshot, command)
    return Answer(ASK, f"Cadence: {what} is the user's decision.") if what else Answer()


def before_mcp_call(snapshot: Snapshot, event: Event) -> Answer:
    """A call of one of our MCP tools is judged as the command that it stands for."""
    given = {name: value for name, value in event.arguments.items() if value}
    words = event.tool.rpartition("__")[2].split("_")
    words += [str(given[name]) for name in ("phase", "num") if name in given]
    words += ["--waive" for name in given if name.startswith(("allow", "force", "waive"))]
    words += [f"--ac={given['ac']}"] if "ac" in given else []
    return before_command(snapshot, Command(words, []))


def written_by(command: Command) -> list[str]:
    """The files that the command plainly writes. Git shows the rest afterwards."""
    program, *arguments = command.words or [""]
    names = [word for word in arguments if not word.startswith("-")]
    in_place = program == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments)
    if program in _EDITORS or in_place:
        return command.redirects + names
    return command.redirects + (names[-1:] if program == "cp" else [])


def _excuse(snapshot: Snapshot, command: Command) -> str:
    words = command.words
    if command.starts("cadence", "slash"):
        return "running a slash command"
    if command.starts("cadence", "draft", "abandon") and snapshot["contract_path"]:
        return f"abandoning {snapshot['draft']}"
    if command.starts("cadence", "mcp", "trust", "grant"):
        return "a grant of trust"
    if command.starts("cadence", "draft", "approve") and _approves_again(snapshot, words[3:]):
        return f"approving {snapshot['draft']} a second time"
    if command.starts("cadence", "config", "set") and snapshot["contract_path"]:
        return "changing the configuration of approved work"
    if words[1:2] not in (["settle"], ["draft"], ["spec"], ["build"], ["done"]):
        return ""
    if "--dry-run" in words or command.starts("cadence", "draft", "new"):
        return ""
    if any(word.startswith(_WAIVERS) for word in words):
        return "a waiver"
    vouches = any(word == "--ac-pass" or "=pass" in word.lower() for word in words)
    return "an attestation" if vouches and words[1] == "settle" else ""


def _approves_again(snapshot: Snapshot, arguments: list[str]) -> bool:
    if not snapshot["contract_path"]:
        return False
    names = [word for word in arguments if not word.startswith("-")]
    if len(names) != 2 or not names[1].isdigit():
        return True
    # `approve PHASE NUM` may name another DRAFT, whose first approval this is.
    phase, _, number = snapshot["draft"].rpartition("-")
    same_phase = names[0].lstrip("Pp0").partition("-")[0] == phase.lstrip("Pp0")
    same_folder = f"/{names[0]}/" in snapshot["draft_path"]
    return (same_phase or same_folder) and names[1].lstrip("0") == number.lstrip("0")
