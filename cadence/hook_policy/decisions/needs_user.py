"""Commands by which an agent would excuse itself, and so are the user's to allow."""

from __future__ import annotations

from cadence.base.shell import Command
from cadence.hook_policy.events import ASK, Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from cadence.hook_policy.turn import Turn
    from cadence.model.hooks import Snapshot

_TAKE_TEXT = ("--notes", "--reason", "--title")
_EDITORS = ("mv", "tee", "truncate", "unlink")


def before_command(snapshot: Snapshot, command: Command) -> Answer:
    if not command.starts("cadence"):
        return Answer()
    command = Command(_without_texts(command.words), [])
    what = "" if "--help" in command.words else _users_decision(snapshot, command)
    return Answer(ASK, f"Cadence: {what} is the user's decision.") if what else Answer()


def before_mcp_call(snapshot: Snapshot, event: Event) -> Answer:
    """A call of one of our MCP tools is judged as the command that it stands for."""
    given = {name: value for name, value in event.arguments.items() if value}
    words = event.tool.rpartition("__")[2].split("_")
    words += [str(given[name]) for name in ("phase", "num") if name in given]
    if "waive" in given:
        words.append("--waive")
    if "dryRun" in given:
        words.append("--dry-run")
    if isinstance(verdicts := given.get("ac"), list):
        words += map(str, verdicts)
    return before_command(snapshot, Command(words, []))


def calls_in_question(turn: Turn) -> list[str]:
    """The fingerprints of the calls in this event that the user is asked about."""
    event, snapshot = turn.event, turn.snapshot
    if event.tool.startswith("mcp__"):
        name = event.tool.rpartition("__")[2]
        return [tool_fingerprint(name, event.arguments)] if before_mcp_call(snapshot, event) else []
    asked = [command for command in turn.commands() if before_command(snapshot, command)]
    return [command_fingerprint(command.words[1:]) for command in asked]


def command_fingerprint(arguments: Sequence[str]) -> str:
    """Free texts are left out, since the shell may expand them after the hook has read them."""
    return _digest(_without_texts(list(arguments)))


def tool_fingerprint(tool: str, arguments: Mapping[str, object]) -> str:
    return _digest([tool, sorted((name, value) for name, value in arguments.items() if value)])


def _digest(call: object) -> str:
    """Arguments may hold a secret, so they are not stored."""
    import hashlib

    return hashlib.sha256(ascii(call).encode()).hexdigest()


def removes(command: Command) -> bool:
    is_gits = command.starts("git", "rm") and "--cached" not in command.words
    return is_gits or command.starts("rm")


def written_by(command: Command) -> list[str]:
    """The files that the command plainly writes. Git shows the rest afterwards."""
    program, *arguments = command.words or [""]
    names = [word for word in arguments if not word.startswith("-")]
    in_place = program == "sed" and any(word.startswith(("-i", "--in-place")) for word in arguments)
    if program in _EDITORS or in_place or removes(command):
        return command.redirects + names
    return command.redirects + (names[-1:] if program == "cp" else [])


def _without_texts(words: list[str]) -> list[str]:
    """A note may begin like a flag, and is none."""
    kept, rest = [], iter(words)
    for word in rest:
        kept.append(word)
        if word in _TAKE_TEXT:
            next(rest, "")
    return kept


def _users_decision(snapshot: Snapshot, command: Command) -> str:
    """What the command does that only the user may decide, in words, or "" if nothing."""
    words = command.words
    if command.starts("cadence", "slash"):
        return "running a slash command"
    if command.starts("cadence", "draft", "abandon") and snapshot["contract_path"]:
        return f"abandoning {snapshot['draft']}"
    if command.starts("cadence", "confirm"):
        return "confirming every waiver, attestation and second approval in that SUMMARY"
    if command.starts("cadence", "mcp", "trust", "grant"):
        return "a grant of trust"
    if command.starts("cadence", "draft", "approve") and _approves_again(snapshot, words[3:]):
        return f"approving {snapshot['draft']} a second time"
    is_bound = snapshot["contract_path"] or snapshot["rules"]
    if command.starts("cadence", "config", "set") and is_bound:
        return "changing the gates and rules that this work is held to"
    if words[1:2] not in (["settle"], ["draft"], ["spec"], ["build"], ["done"]):
        return ""
    if "--dry-run" in words or command.starts("cadence", "draft", "new"):
        return ""
    if any(word.startswith("--waive") for word in words):
        return "a waiver"
    return _at_settle(words) if words[1] == "settle" else ""


def _at_settle(words: list[str]) -> str:
    if any(word.startswith("--base") for word in words):
        return "settling against another base than the approved one"
    verdicts = (word.partition(":")[0].rpartition("=")[2].strip().lower() for word in words)
    return "an attestation" if "pass" in verdicts else ""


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
