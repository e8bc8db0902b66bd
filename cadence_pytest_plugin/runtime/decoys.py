"""Wrong results of the right shape, for tests that rightly cannot say what the exact value is.

A test of a shuffle, a random id or a redaction checks a property. A slightly different value
would keep that property, so each decoy breaks one. Mutated code calls these in place of a result.
"""

from __future__ import annotations

import copy
import functools
import multiprocessing
import sys
import threading
from types import BuiltinFunctionType, FunctionType
from typing import Any, NoReturn

from cadence_pytest_plugin.runtime.mutant_support import (
    different_value,
    discard_run,
    reached,
    twin_of,
)

_numbered: dict[int, tuple[int, object]] = {}
_first: dict[type, Any] = {}


def distorted(value: Any) -> Any:
    """The value far larger, out of order, or copied, for a test of size, order or identity."""
    if value is None:
        return reached(False)
    if type(value) in (int, float):
        return reached(_far_from(value))
    if isinstance(value, (FunctionType, BuiltinFunctionType)):
        return reached(twin_of(value))
    if type(value) in (list, str, bytes) and value:
        return reached(value[::-1] + value[:1])
    if type(value) in (dict, set):
        return reached(value | ({"X": "X"} if type(value) is dict else {"X"}))
    try:
        # `copy` returns a class as it is, so a subclass stands in for one.
        twin = type(value.__name__, (value,), {}) if type(value) is type else copy.copy(value)
    except Exception:  # Its class refuses to be copied.
        return value
    return value if twin is value else reached(twin)


@functools.lru_cache(typed=True)  # Equal small numbers are one object, so these must be too.
def _far_from(number: float) -> float:
    return 100 * number or type(number)(100)


def always_first(value: Any) -> Any:
    """The first result of its type, every time, for a test that two results differ."""
    first = _first.setdefault(type(value), value)
    return value if first is value else reached(first)


def input_unchanged(value: Any, *inputs: Any) -> Any:
    """The function's first input of the result's type, for a test that something is gone from it."""
    for given in inputs:
        if type(given) is type(value) and given is not value:
            return reached(given)
    return value


def number_of(holder: object) -> Any:
    """Another number for each object, for `__hash__`, whose one duty is to give equal ones the same."""
    # The object is kept, so that no other can get its id.
    return reached(_numbered.setdefault(id(holder), (len(_numbered), holder))[0] + 1)


def misread(field: str) -> Any:
    """A `__getattribute__` by which a declared field gives another value than it was given."""

    def __getattribute__(holder: object, name: str) -> Any:
        value = object.__getattribute__(holder, name)
        return different_value(value) if name == field else value

    return __getattribute__


def is_in_the_test() -> bool:
    """Whether this is pytest's own process, the only one in which a call is skipped.

    A child that crashed on a skipped call would look like an effect that the test has missed.
    """
    return "_pytest" in sys.modules and multiprocessing.parent_process() is None


def skipped() -> Any:
    """A stand-in for a call that is not made, for a test of its effect, or that it raises."""
    # A thread that dies of the stand-in would look like an effect that the test has missed.
    threading.excepthook = lambda _: discard_run()
    return reached(_UNUSABLE)


class _Used(BaseException):
    """Not an `Exception`, which the product might turn into a result."""


class _Unusable:
    """Any use of it is a crash, which counts for nothing: a hollow test notices a lost result too."""

    def _refuse(self, *_: object) -> NoReturn:
        raise _Used

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __bool__ = _refuse
    __str__ = __format__ = __len__ = __iter__ = __contains__ = __getitem__ = __call__ = _refuse
    __getattribute__ = _refuse  # Also for `isinstance`, which asks for `__class__`.


_UNUSABLE = _Unusable()
