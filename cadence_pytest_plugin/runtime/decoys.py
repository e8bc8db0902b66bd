"""Stand-ins for a result, for tests that rightly cannot say what its exact value is."""

from __future__ import annotations

import copy
import functools
import itertools
import multiprocessing
import sys
import threading
from types import BuiltinFunctionType, FunctionType
from typing import Any, NoReturn

from cadence_pytest_plugin.runtime.mutant_support import discard_run, reached

_numbers = itertools.count(1)
_first: dict[type, Any] = {}


def distorted(value: Any) -> Any:
    """Far larger, out of order, or a copy. A test may know only a size, an order or an identity."""
    if value is None:
        return reached(False)
    if type(value) in (int, float):
        return reached(_far_from(value))
    if isinstance(value, (FunctionType, BuiltinFunctionType)):
        return reached(functools.wraps(value)(lambda *args, **options: value(*args, **options)))
    if type(value) in (list, str, bytes) and value:
        return reached(value[::-1] + value[:1])
    if type(value) in (dict, set):
        return reached(value | ({"X": "X"} if type(value) is dict else {"X"}))
    try:
        twin = type(value.__name__, (value,), {}) if type(value) is type else copy.copy(value)
    except Exception:  # Its class refuses to be copied.
        return value
    return value if twin is value else reached(twin)


@functools.lru_cache(typed=True)  # Equal small numbers are one object, so these must be too.
def _far_from(number: float) -> float:
    return 100 * number or type(number)(100)


def always_first(value: Any) -> Any:
    """The first result of its type, every time. A test may know only that two results differ."""
    first = _first.setdefault(type(value), value)
    return value if first is value else reached(first)


def input_unchanged(value: Any, *inputs: Any) -> Any:
    """The function's own input. A test may know only what must be gone from it."""
    same_type = (each for each in inputs if type(each) is type(value) and each is not value)
    return next(map(reached, same_type), value)


def new_number() -> Any:
    """For `__hash__`, whose one duty is to give equal objects the same number."""
    return reached(next(_numbers))


def is_in_the_test() -> bool:
    """A child that crashes on a skipped call would look like an effect that is missed."""
    return "_pytest" in sys.modules and multiprocessing.parent_process() is None


def skipped() -> Any:
    """In place of a call that is not made. A test may know only its effect, or that it raises."""
    threading.excepthook = lambda _: discard_run()  # So would a thread that dies of it.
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
