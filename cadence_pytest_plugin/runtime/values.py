"""Describes a live value as plain data, without running any of the project's code.

A description is `[kind, text, shape, parts, is_whole]`. `kind` names the type, and `text` tells two
values of that type apart. `parts` describes the items or attributes by their labels, such as `[0]`
or `.total`, and `is_whole` says that none was left out. `shape` is one of the three below.
"""

from __future__ import annotations

import enum
import io
import re
import sys
import zlib
from collections import deque
from itertools import islice
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    ModuleType,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

    Description = list[Any]
    Parts = list[tuple[str, Any]]

FULL = "full"
"""Other values have its type and its truthiness, as with 6 or "a"."""
LONE = "lone"
"""No other value has both, as with True, 0, [] and None."""
SUCCESS = "success"
"""An exit code of 0 or a 2xx status, which says only that nothing went wrong."""

_MOST_NODES = 120
_MOST_LEVELS = 5
_MOST_ITEMS = 10
_MOST_NAMES = 40
_MOST_LETTERS = 100
_MOST_LETTERS_READ = 200_000
_SCALARS = (bool, int, float, complex, str, bytes, bytearray)
_SEQUENCES = (list, tuple, deque)
_SAFE_TO_PRINT = ("decimal", "_decimal", "datetime", "fractions", "uuid", "pathlib", "numpy")
"""Libraries whose `repr` shows the value, and does nothing else. A lazy query's would run it."""
_OPAQUE = ("unittest", "mock", "_pytest.fixtures", "_pytest.monkeypatch", "logging", "hypothesis")
"""The state of a test's own tools is no result. A mock's is read by its own assertions."""
_STATUSES = frozenset({"status_code", "status", "code", "getcode"})
_EXIT_CODES = frozenset({"exit_code", "exit_status", "returncode", "return_code", "ret"})
_PROGRAMS = frozenset({"main", "cli", "call", "SystemExit"})
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Describer:
    """Describes values within a fixed budget, the shallow parts first."""

    def __init__(self, is_ours: Callable[[str], object], aliases: Mapping[str, str]) -> None:
        """`is_ours` tells the project's files. `aliases` are folders whose names vary by run."""
        self._is_ours, self._aliases = is_ours, aliases
        self._own_classes: dict[int, tuple[type, bool]] = {}

    def describe(self, value: Any, name: str = "") -> Description:
        """`name` is that of the function that gave the value, which may show it to be a status."""
        root = self._node(value, name)
        waiting, left = deque([(root, value, 1, False)]), _MOST_NODES
        while waiting and left > 0:
            node, holder, level, is_attribute = waiting.popleft()
            parts, node[4] = self._parts(holder, is_attribute)
            for label, part in parts:
                node[3][label] = self._node(part, label)
                if level < _MOST_LEVELS and not _is_scalar(part):
                    waiting.append(
                        (node[3][label], part, level + 1, is_attribute or label[0] == ".")
                    )
            left -= len(parts)
        return root

    def brief(self, value: Any, levels: int = 2) -> str:
        """The value as one might type it, such as `[4, 4]`. An object shows only its class."""
        kind = type(value)
        if not _is_one_of(kind, list, tuple, dict):
            node = self._node(value, "")
            is_unnamed = node[0] == "object" or not node[1] or issubclass(kind, (*_SEQUENCES, dict))
            return f"<{kind.__name__}>" if is_unnamed else str(node[1])
        shown = []
        for item in islice(value.items() if kind is dict else value, _MOST_ITEMS if levels else 0):
            pieces = item if kind is dict else [item]
            shown.append(": ".join(self.brief(piece, levels - 1) for piece in pieces))
        if len(shown) < len(value):
            shown.append("…")
        brackets = "[]" if kind is list else "()" if kind is tuple else "{}"
        return f"{brackets[0]}{', '.join(shown)}{brackets[1]}"

    def _node(self, value: Any, name: str) -> Description:
        """The value without its parts."""
        kind = type(value)
        label, text, is_full = kind.__name__, "", True
        if value is None:
            label, text, is_full = "None", "None", False
        elif issubclass(kind, enum.Enum):
            text = f"{label}.{vars(value).get('_name_')}"
        elif base := base_among(kind, _SCALARS):
            text, is_full = self._scalar(value, base)
        elif base := base_among(kind, (*_SEQUENCES, dict, set, frozenset)):
            count = base.__len__(value)
            text, is_full = f"{count} item{'' if count == 1 else 's'}", count > 0
            if base in (set, frozenset) and count <= _MOST_NAMES:
                members = sorted(self.brief(member) for member in base.__iter__(value))
                text = self._short("{" + ", ".join(members) + "}")
        elif issubclass(kind, type):
            label, text = "class", value.__name__
        elif _is_one_of(kind, FunctionType, BuiltinFunctionType):
            label, text = "function", value.__name__
        elif self.is_own_class(kind):
            # Which of the project's classes it has is a result: a factory may choose one.
            label, text = "object", label
        elif _is_one_of(kind, io.StringIO, io.BytesIO) and not value.closed:
            text, is_full = self._scalar(value.getvalue(), str if kind is io.StringIO else bytes)
        elif module_of(kind).partition(".")[0] in _SAFE_TO_PRINT:
            text = self._short(_printed(value))
        shape = SUCCESS if is_success(value, name) else FULL if is_full else LONE
        return [label, text, shape, {}, False]

    def _scalar(self, value: Any, base: Any) -> tuple[str, bool]:
        """Its text and whether it is full, by the built-in type's methods and not a subclass's."""
        if base in (str, bytes, bytearray):
            start = base.__getitem__(value, slice(_MOST_LETTERS_READ))
            return self._short(repr(start)), bool(start)
        if base is int and int.bit_length(value) > _MOST_LETTERS * 8:
            return f"a number of {int.bit_length(value)} bits", True
        return self._short(base.__repr__(value)), base is not bool and base.__bool__(value)

    def _short(self, text: str) -> str:
        """The text without what differs from run to run. A digest stands for a long one.

        No part of a long text is kept, since nobody could recognise half a secret.
        """
        for ours, real in self._aliases.items():
            text = text.replace(ours, real)
        text = _ADDRESS.sub("", text)
        if len(text) <= _MOST_LETTERS:
            return text
        return f"<a long text>\0{zlib.crc32(text.encode(errors='replace')):08x}"

    def _parts(self, value: Any, is_attribute: bool) -> tuple[Parts, bool]:
        """Its first items and attributes, and whether those are all."""
        kind, parts = type(value), []
        is_whole = True
        if issubclass(kind, dict):
            for key, item in islice(dict.items(value), _MOST_NAMES):
                parts.append((f"[{self.brief(key)}]", item))
            is_whole = dict.__len__(value) <= _MOST_NAMES
        elif base := base_among(kind, _SEQUENCES):
            for index, item in enumerate(islice(base.__iter__(value), _MOST_ITEMS)):
                parts.append((f"[{index}]", item))
            is_whole = False  # A shorter list has lost no part. Its length is its value.
        if self.has_telling_attributes(kind, is_attribute):
            attributes = attributes_of(value)
            parts += attributes[:_MOST_NAMES]
            is_whole = is_whole and len(attributes) <= _MOST_NAMES
        return parts, is_whole

    def has_telling_attributes(self, kind: type, is_attribute: bool) -> bool:
        """A library's object tells a result, as a response does. What it holds in turn is plumbing."""
        if issubclass(kind, (type, ModuleType, FunctionType, enum.Enum)):
            return False
        if any(module_of(base).startswith(_OPAQUE) for base in kind.__mro__):
            return False
        if self.is_own_class(kind):
            return True
        return not is_attribute and module_of(kind).partition(".")[0] not in _SAFE_TO_PRINT

    def is_own_class(self, kind: type) -> bool:
        if id(kind) not in self._own_classes:
            module = sys.modules.get(module_of(kind))
            file = object.__getattribute__(module, "__dict__").get("__file__") if module else None
            # The class is kept, so that no other can get its id.
            self._own_classes[id(kind)] = kind, isinstance(file, str) and bool(self._is_ours(file))
        return self._own_classes[id(kind)][1]


def is_plain(value: Any) -> bool:
    """Whether equal values of its type are alike in every way, so that its identity says nothing."""
    return _is_scalar(value) or issubclass(type(value), (type, ModuleType))


def _is_scalar(value: Any) -> bool:
    return value is None or issubclass(type(value), _SCALARS)


def _is_one_of(kind: type, *kinds: type) -> bool:
    """By identity, since `==` would ask the class's metaclass."""
    return any(kind is other for other in kinds)


def _printed(value: Any) -> str:
    """A library's value, without the parts that may be the project's: a time zone, or an array's objects."""
    if getattr(value, "tzinfo", None) is not None and module_of(type(value.tzinfo)) != "datetime":
        return repr(value.replace(tzinfo=None))
    return "" if str(getattr(value, "dtype", "")) == "object" else repr(value)


def base_among(kind: type, bases: Iterable[type]) -> Any:
    return next((base for base in bases if issubclass(kind, base)), None)


def module_of(kind: type) -> str:
    name = vars(type)["__module__"].__get__(kind)
    return name if isinstance(name, str) else ""


def attributes_of(value: Any) -> Parts:
    """Those that are stored. A property is code, and is not run."""
    found: dict[Any, Any] = {}
    for base in type(value).__mro__:
        for name in vars(base) if "__slots__" in vars(base) else ():
            slot = vars(base)[name]
            if type(slot) is MemberDescriptorType:
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:
                    continue  # It is not set.
    for base in type(value).__mro__:
        holder = vars(base).get("__dict__")
        if _is_one_of(type(holder), GetSetDescriptorType, MemberDescriptorType):
            found.update(holder.__get__(value))  # type: ignore[union-attr]
            break
    if issubclass(type(value), BaseException):
        found["args"] = vars(BaseException)["args"].__get__(value)
    return [(f".{name}", part) for name, part in found.items() if not str(name).startswith("__")]


def is_success(value: Any, label: str) -> bool:
    """Whether it is a good status, by its name: `response.status_code`, or the result of `main`."""
    if type(value) is bool or not issubclass(type(value), int):
        return False
    name, number = label.strip("._[]'"), int.__int__(value)
    if name in _STATUSES and 200 <= number < 300:
        return True
    return number == 0 and (name in _EXIT_CODES or name in _PROGRAMS)
