"""Reads from a failure whether the test merely asked for something that is not there."""

import re

from cadence.base.redact import redacted_sparingly
from cadence.model.record import Failure

_IMPORT_ERRORS = frozenset({"ImportError", "AbsentAtBase"})
_SAYS_NOTHING = frozenset({"NameError", "NotImplementedError", "MemoryError"})
_UNKNOWN_NAME = re.compile(r"unexpected keyword|has no attribute|not have the attribute")
_OF_ONE_RUN = re.compile(r"(?:[A-Z]:)?[/\\](?:[^\s/\\'\"]+[/\\]+)+|0x[0-9a-fA-F]+")
_SIGNATURE = re.compile(
    r"unexpected keyword|positional argument|keyword-only|takes no |multiple values for"
    r"|required argument|abstract (class|method)"
)


def is_import_failure(failure: Failure) -> bool:
    """A module, or one of its names, is missing."""
    is_absent = "AttributeError" in failure.kinds and "module " in failure.message
    return is_absent or not _IMPORT_ERRORS.isdisjoint(failure.kinds)


def lacks_a_name(failure: Failure | None) -> bool:
    """The same, or an attribute or a keyword is."""
    if failure is None:
        return False
    return is_import_failure(failure) or bool(_UNKNOWN_NAME.search(failure.message))


def shows_no_behaviour(failure: Failure) -> bool:
    """The code was missing, a stub, or not called as it is declared."""
    is_miscalled = "TypeError" in failure.kinds and bool(_SIGNATURE.search(failure.message))
    return is_miscalled or is_import_failure(failure) or not _SAYS_NOTHING.isdisjoint(failure.kinds)


def missing_attribute(failure: Failure) -> str | None:
    found = re.search(r"has no attribute '(\w+)'", failure.message)
    return found and found[1]


def gist(failure: Failure | None) -> str:
    """What it says, without the folders and addresses that differ from one run to the next."""
    if failure is None:
        return ""
    # A shard stores its failures redacted, and they must still equal those of a run made here.
    message = redacted_sparingly(failure.message)
    return f"{failure.kinds[0]}: " + _OF_ONE_RUN.sub("", message.partition("\n")[0])


def without_values(failure: Failure) -> str:
    """Its exception and its place. The message holds what the code computed, which may be secret."""
    if not failure.frames:
        return failure.kinds[0]
    return f"{failure.kinds[0]} at {failure.frames[-1].path}:{failure.frames[-1].line}"


def advice(failure: Failure | None, usual: str) -> str:
    if failure and "ModuleNotFoundError" in failure.kinds:
        return (
            "Correct the import, or install the project and its test dependencies. "
            "`cadence doctor` names the interpreter in use."
        )
    return usual
