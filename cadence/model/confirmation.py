"""How a person confirmed a waiver, an attestation or a second approval."""

from enum import StrEnum


class Confirmation(StrEnum):
    """The values are stored."""

    NOBODY = "nobody"
    TERMINAL = "terminal"
    PROMPT = "host-prompt"
    GRANT = "grant"

    @property
    def is_given(self) -> bool:
        return self is not Confirmation.NOBODY

    @property
    def phrase(self) -> str:
        return _PHRASES[self]


_PHRASES = {
    Confirmation.NOBODY: "not confirmed by a person",
    Confirmation.TERMINAL: "confirmed on a terminal",
    Confirmation.PROMPT: "confirmed in the host's permission prompt",
    Confirmation.GRANT: "covered by a grant for waivers",
}


class Confirmable:
    """A frozen dataclass with these two fields. Older files have only `terminal`."""

    terminal: bool
    confirmed_by: Confirmation

    def __post_init__(self) -> None:
        how = Confirmation.TERMINAL if self.terminal else Confirmation(self.confirmed_by)
        object.__setattr__(self, "confirmed_by", how)
        object.__setattr__(self, "terminal", how is Confirmation.TERMINAL)
