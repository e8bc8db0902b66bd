"""Reads from a failure whether the test merely asked for something that is not there."""

import re

from cadence.base.redact import redacted_sparingly
from cadence.model.record import Failure

_IMPORT_ERRORS = frozenset({"ImportError", "AbsentAtBase"})
"""The plugin raises the second when a test uses a name that it could not import from the base."""
_ASSERTION_ERRORS = frozenset({"AssertionError", "Failed", "DocTestFailure"})
_TIMED_OUT = re.compile(r"Timeout \(?>")
_UNKNOWN_NAME = re.compile(r"unexpected keyword|has no attribute|not have the attribute")
_OF_ONE_RUN = re.compile(r"(?:[A-Z]:)?[/\\](?:[^\s/\\'\"]+[/\\]+)+|0x[0-9a-fA-F]+")
"""The folders of a path, such as `/tmp/pytest-7/`, and the addresses of objects."""


def is_import_failure(failure: Failure) -> bool:
    """Whether a module, or one of its names, is missing."""
    is_absent = "AttributeError" in failure.kinds and "module " in failure.message
    return is_absent or not _IMPORT_ERRORS.isdisjoint(failure.kinds)


def lacks_a_name(failure: Failure | None) -> bool:
    """Whether a module, a module's name, an object's attribute or a keyword argument is missing."""
    if failure is None:
        return False
    return is_import_failure(failure) or bool(_UNKNOWN_NAME.search(failure.message))


def does_not_fit(failure: Failure) -> bool:
    """Whether a test that failed in its own code asked for a name or a signature that is not there."""
    return lacks_a_name(failure) or "TypeError" in failure.kinds


def is_assertion(failure: Failure) -> bool:
    """Whether it is of a kind that checks raise. pytest-timeout's is too, and is none."""
    is_timeout = bool(_TIMED_OUT.match(failure.message))
    return not _ASSERTION_ERRORS.isdisjoint(failure.kinds) and not is_timeout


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
    """The next step for this failure: the `usual` one, unless a module was not found."""
    if failure and "ModuleNotFoundError" in failure.kinds:
        return (
            "Correct the import, or install the project and its test dependencies. "
            "`cadence doctor` names the interpreter in use."
        )
    return usual
