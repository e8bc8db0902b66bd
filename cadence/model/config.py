"""A project's settings. Each has a default that suits most projects."""

from dataclasses import dataclass
from typing import Literal

from cadence.model.proof import Floor

Profile = Literal["auto", "standard", "strict"]


@dataclass(frozen=True)
class Config:
    profile: Profile = "auto"
    floor: Floor = "proven"
    python: str = ""
    """The interpreter that runs the tests, if it cannot be found."""
    pytest_args: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """Folders or globs that are product code, whatever they look like."""
    tests: tuple[str, ...] = ()
    docs: tuple[str, ...] = ()
    sealed: tuple[str, ...] = ()
    """Gates that cannot be waived."""
