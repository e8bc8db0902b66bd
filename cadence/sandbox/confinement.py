"""Which means of confinement this machine offers."""

import enum
import sys

from cadence.model.config import Config
from cadence.sandbox import seatbelt


class Confinement(enum.Enum):
    LANDLOCK = "landlock"
    SEATBELT = "seatbelt"
    GUARD = "guard"
    """The kernel offers nothing, so only what Python code does can be stopped."""
    OFF = "off"


def confinement_for(config: Config) -> Confinement:
    if config.sandbox == "off":
        return Confinement.OFF
    if sys.platform == "linux":
        from cadence.sandbox.linux import landlock

        if landlock.version():
            return Confinement.LANDLOCK
    if sys.platform == "darwin" and seatbelt.is_available():
        return Confinement.SEATBELT
    return Confinement.GUARD
