"""What a running frame tells: whose code it is, its arguments, and how it was left."""

from __future__ import annotations

import opcode

from cadence_pytest_plugin.protocol.environment import PLUGIN_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import FrameType
    from typing import Any

    from cadence_pytest_plugin.runtime.paths import PathMapper

TEST, PRODUCT, LIBRARY, MACHINERY = range(4)
CO_OPTIMIZED, CO_COROUTINE = 1, 0x80
_CO_VARARGS, _CO_VARKEYWORDS = 4, 8
_MACHINERY_FILES = ("<frozen importlib", PLUGIN_FOLDER)
_TOOL_FILES = ("_pytest/assertion/", "_pytest/_io/", "unittest/case.py", "/tempfile.py")
"""These compare and explain values or make scratch files, and bring no result to the test."""
_LEAVING = ("RETURN", "YIELD", "RESUME")
"""A frame that is left at any other instruction is left by an exception."""


class Sides:
    """Tells test code from the product's, a library's and pytest's own."""

    def __init__(self, paths: PathMapper, test_files: Iterable[str]) -> None:
        self._paths, self._test_files = paths, frozenset(test_files)
        self.known: dict[str, int] = {}
        """The side of each file that has been asked about."""

    def of(self, frame: FrameType) -> int:
        filename = frame.f_code.co_filename
        if filename not in self.known:
            name = self._paths.name_of(filename)
            if filename.startswith("<doctest ") or name in self._test_files:
                side = TEST
            elif name:
                side = PRODUCT
            elif any(part in filename.replace("\\", "/") for part in _TOOL_FILES):
                side = MACHINERY
            else:
                side = MACHINERY if filename.startswith(_MACHINERY_FILES) else LIBRARY
            self.known[filename] = side
        return self.known[filename]


def arguments_of(frame: FrameType) -> dict[str, Any]:
    """By parameter. Empty `*args` and `**options` are left out."""
    code, values = frame.f_code, frame.f_locals
    count = code.co_argcount + code.co_kwonlyargcount
    extra = bool(code.co_flags & _CO_VARARGS) + bool(code.co_flags & _CO_VARKEYWORDS)
    found = {}
    for index, name in enumerate(code.co_varnames[: count + extra]):
        if name not in values:
            continue
        if index < count:
            found[name] = values[name]
        elif type(values[name]) is tuple:
            found.update((f"{name}[{at}]", value) for at, value in enumerate(values[name]))
        elif type(values[name]) is dict:
            found.update(values[name])
    return found


def is_a_mock(frame: FrameType) -> bool:
    return frame.f_code.co_name == "__call__" and frame.f_code.co_filename.endswith("mock.py")


def has_returned(frame: FrameType) -> bool:
    return _instruction(frame).startswith("RETURN")


def is_raising(frame: FrameType, result: Any) -> bool:
    """Python reports a frame that an exception ends as one that returns None."""
    return result is None and not _instruction(frame).startswith(_LEAVING)


def _instruction(frame: FrameType) -> str:
    return opcode.opname[frame.f_code.co_code[frame.f_lasti]]
