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
import signal
import sys
from collections.abc import Iterator, MutableMapping
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

from cadence_pytest_plugin.runtime.values import is_success

if sys.platform != "win32":
    import resource

MEMORY_BYTES = 1 << 30
_DEPTH = 8
"""How many levels of containers are entered. An object counts as two, since its graph is wider."""
_ALPHABETS = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
_SHIFT = str.maketrans("".join(_ALPHABETS), "".join(abc[1:] + abc[0] for abc in _ALPHABETS))
"""Turns `Az-9` into `Ba-0`, so that a text keeps its length, its case and its punctuation."""
_SAME = object()
"""Stands for "no different value could be made", since None may be a value."""


class _Flag:
    """Says that the mutant ran. It is a file beside the request, so child processes can set it."""

    def __init__(self) -> None:
        self._path = os.environ.get("CADENCE_PLAN", "") + ".reached"
        self._open, self._close = os.open, os.close
        self._was_set = False

    def set(self) -> None:
        if not self._was_set:
            self._was_set = True
            self._close(self._open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))

    def clear(self) -> None:
        pathlib.Path(self._path).unlink(missing_ok=True)


class _Switch:
    """Puts the mutant to sleep during the calls that are spared."""

    sleepers = 0


_flag = _Flag()
switch = _Switch()


def is_awake() -> bool:
    """Whether the mutant is to act now. If not, the code must do as it did."""
    return not switch.sleepers


def reached(value: Any = None) -> Any:
    """The value as it is, after noting that the mutant took effect."""
    _flag.set()
    return value


def discard_run() -> None:
    """Make this run say nothing of the mutant, however often it is reached again."""
    _flag.clear()


def different_value(value: Any) -> Any:
    """Another value of the same type, and as truthy where the type allows it.

    So a test of presence or type passes, and only a test of the value fails. If no such value can
    be made, as for None, the same one comes back and the mutant is not marked as reached.
    """
    if not is_awake():
        return value
    try:
        if type(value).__module__ in ("unittest.mock", "mock.mock"):
            return reached(type(value)())
        if callable(value) and not isinstance(value, type):
            return _with_different_results(value)
        if isinstance(value, Iterator) and type(value).__module__ in ("builtins", "itertools"):
            return (different_value(item) for item in itertools.chain(value))
        changed = _different(value, _DEPTH)
    except Exception:  # The value's own class refuses to be copied or altered.
        return value
    return value if changed is _SAME else reached(changed)


def twin_of(function: Any) -> Any:
    """Another function that does the same."""
    return functools.wraps(function)(lambda *args, **options: function(*args, **options))


def _with_different_results(function: Any) -> Any:
    """A callable like this one, whose every result is a different value."""

    def __call__(*args: Any, **options: Any) -> Any:
        return different_value(function(*args, **options))

    if isinstance(function, (FunctionType, MethodType, BuiltinFunctionType, functools.partial)):
        is_async = inspect.iscoroutinefunction(function)
        return function if is_async else functools.wraps(function)(__call__)
    # An object with `__call__` keeps its attributes, in a subclass that replaces that method.
    kind, twin = type(function), copy.copy(function)
    if twin is not function:
        members = {
            "__slots__": (),
            "__module__": kind.__module__,
            "__call__": staticmethod(__call__),
        }
        twin.__class__ = type(kind.__name__, (kind,), members)
    return twin


def _different(value: Any, depth: int) -> Any:
    """A different value of the same type, or `_SAME`."""
    kind = type(value)
    if value is None or depth <= 0 or callable(value):
        return _SAME
    if kind is bool:
        return not value
    if isinstance(value, enum.Enum):
        return next((member for member in kind if member is not value), _SAME)
    if isinstance(value, str) and not hasattr(value, "__dict__"):
        shifted = str.translate(value, _SHIFT)
        return kind(shifted if shifted != value else value + "X")
    if kind in (bytes, bytearray):
        return kind(_different(value.decode("latin-1"), depth), "latin-1")
    if isinstance(value, numbers.Number) or hasattr(value, "__array_ufunc__"):
        return _different_number(value)
    if isinstance(value, (datetime.date, datetime.timedelta)):
        return value + datetime.timedelta(days=1)
    if isinstance(value, datetime.time):
        return value.replace(hour=(value.hour + 1) % 24)
    if isinstance(value, pathlib.PurePath):
        return value.with_name(value.name + "X")
    return _different_container(value, depth - 1)


def _different_number(value: Any) -> Any:
    if str(getattr(value, "dtype", "")) == "bool":
        return ~value
    is_scalar = getattr(value, "ndim", 0) == 0
    return value + (2 if is_scalar and value == -1 else 1)  # 0 would fail a mere test of truth.


def _different_container(value: Any, depth: int) -> Any:
    """A copy with different items, or else with one more. The original is left as it is."""
    kind = type(value)
    if isinstance(value, MutableMapping):
        twin = copy.deepcopy(value) if hasattr(value, "__dict__") else copy.copy(value)
        changes = _changes(value, depth) if value else {"X": "X"}
        twin.update(changes)
        return twin if changes else _SAME
    if isinstance(value, (list, tuple, set, frozenset)) and not hasattr(value, "__dict__"):
        items = list(value)
        changes = _changes(dict(enumerate(items)), depth)
        if kind is tuple and len(items) > 1 and _is_reply(items):
            changes.pop(1, None)
        if changes:
            items = [changes.get(index, item) for index, item in enumerate(items)]
        elif kind is tuple and items:
            return _SAME  # A longer tuple would crash where it is unpacked.
        else:
            items += items[-1:] or ["X"]
            if type(items[0]) is FunctionType:
                # An equal function that is another object, for `listeners()[0] == handler`.
                items[0] = twin_of(items[0])
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    return _different_object(value, depth - 1)


def _is_reply(items: list[Any]) -> bool:
    """Whether it is a body with a good status, as in Flask's `return ticket, 201`."""
    return not isinstance(items[0], numbers.Number) and is_success(items[1], "status")


def _different_object(value: Any, depth: int) -> Any:
    """A copy with different attributes, even if its class is frozen."""
    fields = {}
    for kind in type(value).__mro__:
        for name in vars(kind).get("__slots__", ()):
            if hasattr(value, name):
                fields[name] = getattr(value, name)
    fields.update(getattr(value, "__dict__", {}))
    plain = {name: field for name, field in fields.items() if not name.startswith("__")}
    changes = _changes(plain, depth) or _subclasses(plain)
    twin = copy.copy(value) if changes else value
    if twin is value:
        return _SAME
    for name, changed in changes.items():
        object.__setattr__(twin, name, changed)
    return twin


def _subclasses(fields: dict[str, Any]) -> dict[str, Any]:
    """A subclass for each field that holds a class, for an object that holds nothing else."""
    classes = {name: kind for name, kind in fields.items() if type(kind) is type}
    return {name: type(kind.__name__, (kind,), {}) for name, kind in classes.items()}


def _changes(values: Any, depth: int) -> dict[Any, Any]:
    """A different value for each of the mapping's keys for which one can be made."""
    changes = {}
    for key, value in values.items():
        # A test that reads the status first would fail there, and never get to the other values.
        if isinstance(key, str) and is_success(value, key):
            continue
        changed = _different(value, depth)
        if changed is not _SAME:
            changes[key] = changed
    return changes


def limit(cpu_seconds: float) -> None:
    """Bound this process and its children. The engine's clock ends one that only waits."""
    if sys.platform == "win32":
        return
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    if not os.path.exists("/proc/self/statm"):
        return  # The limit goes on top of what is in use, which only Linux tells us.
    with open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[5]) * resource.getpagesize()
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > used + MEMORY_BYTES:
        resource.setrlimit(resource.RLIMIT_DATA, (used + MEMORY_BYTES, hard))
