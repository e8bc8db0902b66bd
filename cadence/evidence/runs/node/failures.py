"""Reads JavaScript's errors as the judge knows failures, which is by Python's names for them."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from cadence.evidence.change.diff import Change
from cadence.model.record import Failure, Frame

_OF_THE_ENGINE = ("TypeError", "ReferenceError", "RangeError", "SyntaxError", "URIError")
_NO_CHECK = re.compile(r"timed out in \d+|Exceeded timeout of|Cannot find module|Failed to load")
_NOT_CALLABLE = re.compile(r"([\w$]+)\)? is not a (?:function|constructor)")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")


class Failures:
    """For the runs in one folder: the project, or a copy of it."""

    def __init__(self, change: Change, root: Path, is_base: bool) -> None:
        self._change, self._is_base = change, is_base
        self._prefix = f"{root.as_posix()}/"
        self._place = re.compile(rf"{re.escape(self._prefix)}(.+?):(\d+):\d+")

    def of_a_file(self, facts: Mapping[str, str]) -> Failure:
        """Why a file does not load."""
        return Failure(
            (facts["name"], "ImportError"), self.plain(facts["message"]), self._frames(facts)
        )

    def of_a_test(
        self, facts: Mapping[str, str], from_the_product: Collection[str] = ()
    ) -> Failure:
        """`from_the_product` are the messages of the errors that its calls of the product raised.

        Checks have no common class: Chai, Testing Library and SuperTest each throw their own. So an
        error is a failed check unless the engine or the product threw it.
        """
        name, message, frames = facts["name"], self.plain(facts["message"]), self._frames(facts)
        is_the_products = any(self._change.is_product(frame.path) for frame in frames[-1:])
        is_a_crash = name in _OF_THE_ENGINE or _NO_CHECK.search(message) or is_the_products
        if is_a_crash or (message in from_the_product and not _is_named_as_check(name, message)):
            kinds = tuple(kind for kind in self.kinds(name, message) if kind != "AssertionError")
            return Failure(kinds or ("Error",), message, frames)
        return Failure(_as_a_check(name), message, frames)

    def kinds(self, name: str, message: str) -> tuple[str, ...]:
        """The error's own name, and then what the judge would call it."""
        missing = _NOT_CALLABLE.search(message) if self._is_base else None
        if missing and self._change.introduces(missing[1]):
            return name, "ImportError"
        if _is_named_as_check(name, message):
            return _as_a_check(name)
        return (name, "NameError") if name == "ReferenceError" else (name,)

    def plain(self, message: str) -> str:
        """Without colours or the run's folder, so that it reads the same in a copy."""
        return _COLOURS.sub("", message).replace(self._prefix, "").strip()

    def _frames(self, facts: Mapping[str, str]) -> tuple[Frame, ...]:
        places = reversed(self._place.findall(facts["stack"]))
        own = (
            (path, line)
            for path, line in places
            if not re.search(r"node_modules/|\.cadence_", path)
        )
        return tuple(dict.fromkeys(Frame(path, int(line)) for path, line in own))


def _is_named_as_check(name: str, message: str) -> bool:
    is_jests = _COLOURS.sub("", message).startswith("expect(")
    return is_jests or name.endswith(("AssertionError", "ElementError"))


def _as_a_check(name: str) -> tuple[str, ...]:
    return ("AssertionError",) if name in ("Error", "AssertionError") else (name, "AssertionError")
