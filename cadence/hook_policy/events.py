"""An event and its answer, in terms that no host owns."""

from __future__ import annotations

from cadence.base.encoding import encodable

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
SHELL_TOOLS = ("Bash", "PowerShell", "Monitor")
STOPS = ("Stop", "SubagentStop")
ALLOW, ASK, DENY, HALT = "allow_tool", "ask_user", "deny_tool", "halt"
CONTEXT, QUIET = "additional_context", "suppress_output"
_PATH_MAX = 4096
_STRENGTH = ("", ALLOW, ASK, DENY, HALT)


class Event:
    def __init__(
        self,
        name: str,
        cwd: str,
        *,
        session: str = "",
        agent: str = "",
        tool: str = "",
        paths: tuple[str, ...] = (),
        command: str = "",
        text: str = "",
        continued: bool = False,
        unreadable: str = "",
    ) -> None:
        self.name = name
        self.cwd = cwd
        self.session = session
        self.agent = agent
        self.tool = tool
        self.paths = paths
        self.command = command
        self.text = text
        """The prompt, or the agent's last message."""
        self.skills: tuple[str, ...] = ()
        self.arguments: dict[str, object] = {}
        """What the tool is called with."""
        self.permission_mode = ""
        """The host's, which says whether it shows the user a question."""
        self.continued = continued
        """A Stop hook or a background task, not the user, has set the agent going again."""
        self.unreadable = unreadable
        """Why nothing but the event's name is known."""

    def copy(self) -> Event:
        # The `copy` module would add to each hook's imports.
        twin = Event(self.name, self.cwd)
        vars(twin).update(vars(self))
        return twin

    @property
    def is_edit(self) -> bool:
        return self.tool in EDIT_TOOLS


class Answer:
    def __init__(
        self,
        decision: str = "",
        reason: str = "",
        *,
        context: str = "",
        notice: str = "",
        quiet: bool = False,
    ) -> None:
        self.decision = decision
        """A denial at Stop sends the agent back to work; after a tool, it demands a correction."""
        self.reason = reason
        self.context = context
        """For the model."""
        self.notice = notice
        """For the user."""
        self.quiet = quiet

    def __bool__(self) -> bool:
        return bool(self.decision or self.context or self.notice or self.quiet)


def combined(answers: list[Answer]) -> Answer:
    """The strictest decision with all its reasons, and everything else that was said."""
    decision = max((each.decision for each in answers), key=_STRENGTH.index, default="")
    return Answer(
        decision,
        _lines([each.reason for each in answers if each.decision == decision]),
        context=_lines([each.context for each in answers]),
        notice=_lines([each.notice for each in answers]),
        quiet=any(each.quiet for each in answers),
    )


def at_level(level: str, message: str) -> Answer:
    """A check's finding, as firm as the project wants it."""
    if level == "off" or not message:
        return Answer()
    return Answer(DENY, message) if level == "blocking" else Answer(context=message)


def is_path(text: str) -> bool:
    """Whether a system could open it. Resolving takes time in the square of the length."""
    return len(text) <= _PATH_MAX and "\0" not in text


def listed(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(clipped(name, 120) for name in names[:most]) + more


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def fitted(text: str, most_bytes: int) -> str:
    """As valid UTF-8 of about that size. A file's name need not be, and Codex refuses such JSON."""
    text = encodable(text)
    fitting = text.encode()[:most_bytes].decode(errors="ignore")  # The cut may split a character.
    return clipped(text, len(fitting))


def _lines(texts: list[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, texts)))
