"""What one agent has been told, so that it hears nothing twice and no Stop hook loops."""

from __future__ import annotations

import json
from binascii import crc32

from cadence.hook_policy.checkout import Checkout, file_name
from cadence.hook_policy.events import Event

MOST_RETURNS = 3
"""How often an agent is sent back between two prompts, whatever the host says."""
_MOST_KEYS = 500
_FIELDS = ("brief", "told", "returns", "postponed", "began")


class Session:
    def __init__(self, checkout: Checkout, event: Event) -> None:
        self._checkout = checkout
        self._name = f"session-{file_name(event.session + event.agent)}.json"
        stored = checkout.load(self._name)
        self.brief: dict[str, str] = stored.get("brief", {})
        self.told: list[int] = stored.get("told", [])
        self.returns: int = stored.get("returns", 0)
        self.postponed: str = stored.get("postponed", "")
        """Advice from a Stop, which waits for the next prompt rather than force a turn."""
        self.began: int = stored.get("began", 0)
        """When the agent last took over, in nanoseconds. Older writes are someone else's."""
        self._saved = json.dumps(self._state())

    def once(self, message: str, state: object = "") -> str:
        """The message, unless it was already given in this state."""
        key = crc32(ascii((message, state)).encode())
        if not message or key in self.told:
            return ""
        self.told = [*self.told[-_MOST_KEYS:], key]
        return message

    def save(self) -> bool:
        """Whether the file now holds the session."""
        state = json.dumps(self._state())
        if state != self._saved and self._checkout.save(self._name, self._state()):
            self._saved = state
        return state == self._saved

    def _state(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in _FIELDS}
