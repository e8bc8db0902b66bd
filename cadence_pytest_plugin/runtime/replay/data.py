"""Turns live values into the data that `protocol.replay` describes, and back."""

from __future__ import annotations

import datetime
import decimal
import enum
import importlib
import json
import re
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

from cadence_pytest_plugin.runtime.values import attributes_of, base_among, module_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

    from cadence_pytest_plugin.protocol.replay import Node

_MOST_INPUT_NODES, _MOST_INPUT_LETTERS = 300, 2000
_MOST_RESULT_NODES, _MOST_RESULT_LETTERS = 2000, 5000
_MOST_LEVELS, _MOST_LEVELS_OF_OBJECTS = 12, 4
MOST_YIELDS = 100
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_OPAQUE = (FunctionType, BuiltinFunctionType, MethodType, partial, ModuleType, Iterator)
"""Only running these would show what they do. How they are put together is no behaviour."""
_ADDRESS = re.compile(r"(?: at |id=)['\"]?(?:0x[0-9a-fA-F]+|\d{9,})")
# A test may replace these in their module, as freezegun does.
_DATE, _DATETIME, _TIMEDELTA = datetime.date, datetime.datetime, datetime.timedelta


class NotPlain(Exception):
    """The value cannot be written down and made again."""


class InputEncoder:
    """Writes down arguments. It runs no project code, since the test is still under way."""

    def __init__(self, folders: Iterable[str], made: Callable[[Any], Node | None]) -> None:
        """A path in one of `folders` lasts only for this run. `made` knows how an object was made."""
        self._folders, self._made = tuple(folders), made
        self._left = 0

    def encode(self, value: Any) -> Node:
        self._left = _MOST_INPUT_NODES
        try:
            return self._node(value)
        except (NotPlain, RecursionError):
            return ["kept", type(value).__name__, []]

    def _node(self, value: Any) -> Node:
        kind = type(value)
        self._left -= 1
        if self._left < 0:
            raise NotPlain
        is_text = kind is str or kind is bytes
        if (is_text and len(value) > _MOST_INPUT_LETTERS) or (kind is int and abs(value) > 10**100):
            raise NotPlain
        if kind is str and any(folder in value for folder in self._folders):
            raise NotPlain
        if (scalar := _scalar(value, kind)) is not None:
            return scalar
        if kind is dict:
            return ["dict", "", [_entry(self._node(entry)) for entry in value.items()]]
        if _COLLECTIONS.get(kind.__name__) is kind:
            return _collection(kind.__name__, [self._node(item) for item in value])
        if issubclass(kind, enum.Enum) and vars(value).get("_name_") in kind.__members__:
            names = [vars(value)["_name_"], *kind.__members__]
            return ["enum", reference(kind), [["str", name, []] for name in names]]
        if issubclass(kind, type):
            return ["class", reference(value), []]
        if made := self._made(value):
            return made
        raise NotPlain


def reference(kind: type) -> str:
    """How another process finds the class. One that a function defines cannot be found."""
    if "<locals>" in kind.__qualname__:
        raise NotPlain
    return f"{module_of(kind)}:{kind.__qualname__}"


def referent(text: str) -> Any:
    module, _, qualname = text.partition(":")
    found: Any = importlib.import_module(module)
    for name in qualname.split("."):
        found = getattr(found, name)
    return found


def decode(node: Node) -> Any:
    kind, text, parts = node
    if kind == "new":
        return referent(text)(**{name: decode(value) for _, name, [value] in parts})
    items = [decode(part) for part in parts]
    makers: dict[str, Callable[[], Any]] = {
        "bytes": lambda: text.encode("latin-1"),
        "Decimal": lambda: decimal.Decimal(text),
        "date": lambda: _DATE.fromisoformat(text),
        "datetime": lambda: _DATETIME.fromisoformat(text),
        "timedelta": lambda: _TIMEDELTA(seconds=text),
        "entry": lambda: tuple(items),
        "dict": lambda: dict(items),
        "enum": lambda: referent(text)[items[0]],
        "class": lambda: referent(text),
    }
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](items)
    return makers[kind]() if kind in makers else text


class ResultEncoder:
    """Writes down what a caller could observe of a value. Private attributes are no part of that.

    It may run project code, such as a `__repr__`, so it is used only in a replay's own fork.
    """

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._left = 0
        self._seen: dict[int, Any] = {}
        """The objects that are written down already. They are kept, so that no id is used again."""

    def encode(self, value: Any, consume: bool = True) -> Node:
        """With `consume`, an iterator is run, to see what it yields. Without, it is an argument."""
        self._left, self._seen = _MOST_RESULT_NODES if consume else _MOST_INPUT_NODES, {}
        return self._node(value, 0, consume)

    def _node(self, value: Any, level: int, consume: bool) -> Node:
        kind = type(value)
        self._left -= 1
        if self._left < 0 or level > _MOST_LEVELS or id(value) in self._seen:
            return ["cut", "", []]

        def nodes(items: Iterable[Any]) -> list[Node]:
            first = islice(items, _MOST_RESULT_NODES)
            return [self._node(item, level + 1, consume) for item in first]

        if issubclass(kind, enum.Enum):
            return ["object", f"{kind.__name__}.{value.name}", []]
        if issubclass(kind, str):
            return ["str", self._text(str.__str__(value)), []]
        if (
            scalar := _scalar(value, base_among(kind, (bool, int, float, bytes)) or kind)
        ) is not None:
            return scalar
        if issubclass(kind, dict):
            return ["dict", "", list(map(_entry, nodes(dict.items(value))))]
        if base := base_among(kind, (*_COLLECTIONS.values(), deque)):
            return _collection(
                "list" if base is deque else base.__name__, nodes(base.__iter__(value))
            )
        if consume and issubclass(kind, Iterator) and not hasattr(value, "fileno"):
            return ["iterator", "", nodes(islice(value, MOST_YIELDS))]
        return self._object(value, level)

    def _object(self, value: Any, level: int) -> Node:
        kind = type(value)
        if issubclass(kind, type):
            return ["object", value.__name__, []]
        if issubclass(kind, _OPAQUE):
            return ["object", "<function>" if callable(value) else f"<{kind.__name__}>", []]
        if level > _MOST_LEVELS_OF_OBJECTS:
            return ["cut", "", []]
        if module_of(kind) == "unittest.mock":
            return ["object", self._text(repr(getattr(value, "mock_calls", value))), []]
        public = [(label, part) for label, part in attributes_of(value) if label[:2] != "._"]
        if public:
            self._seen[id(value)] = value
        fields = [
            ["field", name[1:], [self._node(part, level + 1, False)]] for name, part in public
        ]
        # A `repr` is compared only where there are no fields, and shown only for a whole result.
        text = f"<{kind.__name__}>" if fields and level else _repr_of(value)
        return ["object", self._text(text), fields]

    def _text(self, text: str) -> str:
        """Without what differs from one process to the next. A digest stands for a long one."""
        for ours, real in self._aliases.items():
            text = text.replace(ours, real)
        text = _ADDRESS.sub("", text)
        if len(text) > _MOST_RESULT_LETTERS:
            return f"<{len(text)} letters, {zlib.crc32(text.encode(errors='replace')):08x}>"
        return text


def _repr_of(value: Any) -> str:
    """Its class's name if it has no `repr`. That may fail too, as it does for a half-made object."""
    kind: Any = type(value)
    if kind.__repr__ is not object.__repr__:
        with suppress(Exception):
            return repr(value)
    return f"<{kind.__name__}>"


def _scalar(value: Any, kind: type) -> Node | None:
    if value is None:
        return ["None", None, []]
    if kind is int and int.bit_length(value) > 4000:
        return ["object", f"<an integer that ends in {value % 10**9}>", []]
    if kind is bool or kind is int or kind is float or kind is str:
        return [kind.__name__, kind(value), []]
    if kind is bytes:
        return ["bytes", bytes(value).decode("latin-1"), []]
    if kind is decimal.Decimal:
        return ["Decimal", str(value), []]
    if kind is _TIMEDELTA:
        return ["timedelta", value.total_seconds(), []]
    if kind is _DATE or (
        kind is _DATETIME and module_of(type(value.tzinfo)) in ("builtins", "datetime")
    ):
        return [kind.__name__, value.isoformat(), []]
    return None


def _entry(pair: Node) -> Node:
    return ["entry", "", pair[2]]


def _collection(kind: str, items: list[Node]) -> Node:
    return [kind, "", sorted(items, key=json.dumps) if "set" in kind else items]
