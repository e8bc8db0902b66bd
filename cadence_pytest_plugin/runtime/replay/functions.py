"""Finds the function that a frame runs, by a name that the old code can look up too."""

from __future__ import annotations

import inspect
import opcode
from functools import cached_property
from types import FunctionType

from cadence_pytest_plugin.runtime.frames import PRODUCT, TEST, Sides

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_MOST_WRAPPERS = 10
_HOLDERS = ("__wrapped__", "__func__", "fget", "func", "callback")
"""Where decorators, methods, properties and commands keep the function inside them."""


def function_in(holder: Any, name: str) -> FunctionType | None:
    """The plain function of that name in a module or a class, without its decorators."""
    found = inspect.getattr_static(holder, name, None)
    for _ in range(_MOST_WRAPPERS):
        inner = next(filter(None, (_held(found, label) for label in _HOLDERS)), None)
        if inner is None:
            break
        found = inner
    return found if type(found) is FunctionType else None


def _held(wrapper: Any, label: str) -> Any:
    """A lazy object would answer for any name, so only what is stored counts."""
    if inspect.getattr_static(wrapper, label, None) is None:
        return None
    inner = getattr(wrapper, label, None)
    return inner if callable(inner) else None


def is_a_property(owner: type | None, name: str) -> bool:
    found = inspect.getattr_static(owner, name, None)
    return issubclass(type(found), (property, cached_property))


def defaults_of(function: FunctionType) -> dict[str, Any]:
    code, values = function.__code__, function.__defaults__ or ()
    names = code.co_varnames[: code.co_argcount]
    positional = zip(reversed(names), reversed(values), strict=False)
    return {**dict(positional), **(function.__kwdefaults__ or {})}


def is_starting(frame: FrameType) -> bool:
    """Python reports each resumption of a generator or a coroutine as a call too."""
    code, at = frame.f_code.co_code, frame.f_lasti
    if at < 0:
        return True
    return opcode.opname[code[at]] == "RESUME" and not code[at + 1] & 3


def call_key(frame: FrameType, sides: Sides) -> str:
    """The same on the old code and on the new, for a call from the same line of a test."""
    above = frame.f_back
    while above and sides.of(above) != TEST:
        above = above.f_back
    return f"{above.f_lineno if above else 0} {frame.f_code.co_name}"


def is_entry(frame: FrameType, sides: Sides) -> bool:
    """Whether the call enters the product, from a test or for one. A decorator is passed over."""
    above = frame.f_back
    while above and sides.of(above) != TEST:
        if sides.of(above) == PRODUCT and not _wraps(above, frame):
            return False
        above = above.f_back
    return True


def _wraps(outer: FrameType, inner: FrameType) -> bool:
    for name in outer.f_code.co_freevars:
        held = outer.f_locals.get(name)
        if type(held) is FunctionType and held.__code__ is inner.f_code:
            return True
    return False
