"""What mutated code calls while it runs. A mutant that never calls in here counts for nothing."""

from __future__ import annotations

import copy
import datetime
import enum
import functools
import inspect
import itertools
import numbers
import os
import pathlib
import sys
from collections.abc import Iterator, MutableMapping
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

MEMORY_BYTES = 1 << 30
_DEPTH = 4
_LETTERS = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
_SHIFT = str.maketrans("".join(_LETTERS), "".join(row[1:] + row[0] for row in _LETTERS))
_SAME = object()


class _Flag:
    """A file beside the request, so that the engine hears from child processes too."""

    def __init__(self) -> None:
        self._path = os.environ.get("CADENCE_PLAN", "") + ".reached"
        self._open, self._close = os.open, os.close
        self._raised = False

    def set(self) -> None:
        if not self._raised:
            self._raised = True
            self._close(self._open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))

    def clear(self) -> None:
        pathlib.Path(self._path).unlink(missing_ok=True)


_flag = _Flag()


def reached(value: Any = None) -> Any:
    _flag.set()
    return value


def discard_run() -> None:
    """This run says nothing of the mutant, however often it is reached again."""
    _flag.clear()


def different_value(value: Any) -> Any:
    """Another value of the same type, and as truthy where the type allows it."""
    try:
        if type(value).__module__ in ("unittest.mock", "mock.mock"):
            return reached(type(value)())
        if callable(value) and not isinstance(value, type):
            return _answering_otherwise(value)
        if isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools"):
            return (different_value(item) for item in itertools.chain(value))
        changed = _other(value, _DEPTH)
    except Exception:  # The value's own class refuses to be copied or altered.
        return value
    return value if changed is _SAME else reached(changed)


def _answering_otherwise(function: Any) -> Any:
    def __call__(*args: Any, **options: Any) -> Any:
        return different_value(function(*args, **options))

    if isinstance(function, (FunctionType, MethodType, BuiltinFunctionType, functools.partial)):
        is_async = inspect.iscoroutinefunction(function)
        return function if is_async else functools.wraps(function)(__call__)
    kind, twin = type(function), copy.copy(function)
    if twin is not function:
        twin.__class__ = type(
            kind.__name__, (kind,), {"__slots__": (), "__call__": staticmethod(__call__)}
        )
    return twin


def _other(value: Any, depth: int) -> Any:
    kind = type(value)
    if value is None or not depth or callable(value):
        return _SAME
    if kind is bool:
        return not value
    if isinstance(value, enum.Enum):
        return next((member for member in kind if member is not value), _SAME)
    if isinstance(value, str) and not hasattr(value, "__dict__"):
        shifted = str.translate(value, _SHIFT)
        return kind(shifted if shifted != value else value + "X")
    if kind in (bytes, bytearray):
        return kind(_other(value.decode("latin-1"), depth), "latin-1")
    if isinstance(value, numbers.Number) or hasattr(value, "__array_ufunc__"):
        return _other_number(value)
    if isinstance(value, (datetime.date, datetime.timedelta)):
        return value + datetime.timedelta(days=1)
    if isinstance(value, datetime.time):
        return value.replace(hour=(value.hour + 1) % 24)
    if isinstance(value, pathlib.PurePath):
        return value.with_name(value.name + "X")
    return _other_container(value, depth - 1)


def _other_number(value: Any) -> Any:
    if str(getattr(value, "dtype", "")) == "bool":
        return ~value
    return value + (2 if getattr(value, "ndim", 0) == 0 and value == -1 else 1)


def _other_container(value: Any, depth: int) -> Any:
    kind = type(value)
    if isinstance(value, MutableMapping):
        twin = copy.deepcopy(value) if hasattr(value, "__dict__") else copy.copy(value)
        changes = _changes(value, depth) if value else {"X": "X"}
        twin.update(changes)
        return twin if changes else _SAME
    if isinstance(value, (list, tuple, set, frozenset)) and not hasattr(value, "__dict__"):
        items = list(value)
        changes = _changes(dict(enumerate(items)), depth)
        if changes:
            items = [changes.get(index, item) for index, item in enumerate(items)]
        elif kind is tuple and items:
            return _SAME
        else:
            items += items[-1:] or ["X"]
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    return _other_object(value, depth)


def _other_object(value: Any, depth: int) -> Any:
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
    fields = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    fields.update(getattr(value, "__dict__", {}))
    changes = _changes({k: v for k, v in fields.items() if not k.startswith("__")}, depth)
    twin = copy.copy(value) if changes else value
    if twin is value:
        return _SAME
    for name, changed in changes.items():
        object.__setattr__(twin, name, changed)
    return twin


def _changes(values: Any, depth: int) -> dict[Any, Any]:
    pairs = ((key, _other(value, depth)) for key, value in values.items())
    return {key: changed for key, changed in pairs if changed is not _SAME}


def limit(cpu_seconds: float) -> None:
    """Bound this process and its children. The engine's clock ends one that only waits."""
    if sys.platform == "win32":
        return
    import resource
    import signal

    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    if not os.path.exists("/proc/self/statm"):
        return  # The limit goes on top of what is in use, which only Linux tells us.
    with open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[5]) * resource.getpagesize()
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > used + MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (used + MEMORY_BYTES, hard))
