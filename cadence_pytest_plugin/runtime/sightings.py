"""Lists the texts, numbers and names that pass through a test's calls.

`calls` keeps a short outline of each result, to compare two runs. This keeps every plain value,
however deep it lies, so that the engine can look for those that a criterion states. It is slower,
and runs only in the control of a criterion that states some.
"""

from __future__ import annotations

import enum
from collections import deque
from types import BuiltinFunctionType, FunctionType, ModuleType

from cadence_pytest_plugin.runtime import frames
from cadence_pytest_plugin.runtime.frames import LIBRARY, PRODUCT, TEST
from cadence_pytest_plugin.runtime.values import attributes_of, base_among, module_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from types import CodeType, FrameType
    from typing import Any

    from cadence_pytest_plugin.runtime.values import Describer

    Trace = Callable[[FrameType, Any, Any], Any]

_MOST_IN_A_VALUE = 3000
_MOST_OUTSIDE, _MOST_INSIDE = 100_000, 20_000
"""The parts that are looked at in one test: in its own calls, and in those inside the product."""
_MOST_INNER_CALLS = 20
"""Of one function."""
_MOST_LETTERS, _MOST_LETTERS_IN_A_TEST = 100_000, 2_000_000
_COLLECTIONS = (list, tuple, deque, set, frozenset)
_PRINTABLE = ("decimal", "_decimal", "datetime", "uuid", "pathlib", "numpy", "fractions")


class ValueLister:
    """Gets each call event from the tracer, and makes a sighting of its arguments and its outcome."""

    def __init__(self, sides: frames.Sides, describer: Describer) -> None:
        self._sides, self._describer = sides, describer
        self._sightings: list[dict[str, Any]] = []
        self.start_test()

    def start_test(self) -> None:
        self._left = {"given": _MOST_OUTSIDE, "got": _MOST_OUTSIDE, "inside": _MOST_INSIDE}
        self._letters_left = _MOST_LETTERS_IN_A_TEST
        self._inner_calls: dict[CodeType, int] = {}
        self._listed: set[tuple[str, str]] = set()
        """Each text is listed once in each role, since texts take most of the room."""

    def take(self) -> list[dict[str, Any]]:
        sightings, self._sightings = self._sightings, []
        return sightings

    def on_call(self, frame: FrameType) -> Trace | None:
        """The frame's trace function, if its outcome is to be listed."""
        roles = self._roles(frame)
        if roles is None:
            return None
        try:
            return self._watch(frame, *roles)
        except Exception:  # A value that cannot be listed must not fail the test.
            return None

    def _roles(self, frame: FrameType) -> tuple[str, str] | None:
        """The roles of the call's arguments and of its outcome, if it is one to list."""
        code, caller = frame.f_code, frame.f_back
        if caller is None or not code.co_flags & frames.CO_OPTIMIZED:
            return None
        side, callers = self._sides.of(frame), self._sides.of(caller)
        if callers == TEST and side in (PRODUCT, LIBRARY):
            return "given", "got"
        if callers == PRODUCT and (side == TEST or frames.is_a_mock(frame)):
            return "got", "given"  # The test's stand-in gets an effect, and answers with an input.
        if side == PRODUCT or (side == LIBRARY and callers == PRODUCT):
            count = self._inner_calls[code] = self._inner_calls.get(code, 0) + 1
            if count <= _MOST_INNER_CALLS and self._left["inside"] > 0:
                return "inside", "inside"
        return None

    def _watch(self, frame: FrameType, role_before: str, role_after: str) -> Trace:
        arguments, name = frames.arguments_of(frame), frame.f_code.co_name
        is_ours = self._sides.of(frame) == PRODUCT
        if name == "__init__" and "self" in arguments:
            name = type(arguments["self"]).__name__
        passed = {key: value for key, value in arguments.items() if key not in ("self", "cls")}
        place = [name, *map(self._describer.brief, passed.values())]
        # What a library keeps in itself, such as a client's pool, is no input and no result.
        held = arguments if is_ours else passed
        self._list(role_before, place, held.values(), [name, *passed])
        errors: list[BaseException] = []

        def on_event(frame: FrameType, event: str, arg: Any) -> Trace:
            if event == "exception":
                errors[:] = arg[1:2]
            elif event == "return":
                outcome = errors[0] if errors and frames.is_raising(frame, arg) else arg
                changed = [value for value in held.values() if is_ours and _can_change(value)]
                try:
                    self._list(role_after, place, [outcome, *changed], [])
                except Exception:  # As above.
                    self._left[role_after] -= 1
                # This function refers to itself, and must not keep alive what a test expects to die.
                for holder in (arguments, passed, errors):
                    holder.clear()
            return on_event

        return on_event

    def _list(self, role: str, place: list[str], values: Iterable[Any], names: list[str]) -> None:
        if self._left[role] <= 0:
            return
        found: dict[str, Any] = {"texts": [], "numbers": [], "lengths": [], "names": names}
        waiting = deque((value, False) for value in values)
        seen: dict[int, Any] = {}
        while waiting and len(seen) < _MOST_IN_A_VALUE:
            value, is_attribute = waiting.popleft()
            if id(value) not in seen:
                seen[id(value)] = value
                waiting.extend(self._take_apart(value, is_attribute, found))
        self._left[role] -= len(seen) + 1
        found["texts"] = self._fresh(role, found["texts"])
        is_cut = bool(waiting) or self._left[role] <= 0 or self._letters_left <= 0
        distinct = {key: list(dict.fromkeys(items)) for key, items in found.items() if items}
        if distinct or is_cut:
            self._sightings.append({"role": role, "place": place, "cut": is_cut, **distinct})

    def _fresh(self, role: str, texts: list[str]) -> list[str]:
        fresh = []
        for text in texts:
            if self._letters_left > 0 and (role, text) not in self._listed:
                self._listed.add((role, text))
                self._letters_left -= len(text)
                fresh.append(text)
        return fresh

    def _take_apart(
        self, value: Any, is_attribute: bool, found: Mapping[str, list[Any]]
    ) -> list[tuple[Any, bool]]:
        """Note what the value itself shows, and return its parts. No project code runs for this."""
        kind, parts = type(value), []
        if value is None or kind is bool:
            return []
        if issubclass(kind, enum.Enum):
            found["names"] += [kind.__name__, str(vars(value).get("_name_"))]
            return [(vars(value).get("_value_"), is_attribute)]
        if base := base_among(kind, (int, float)):
            if base is float or int.bit_length(value) < 256:
                found["numbers"].append(base.__repr__(value))
        elif base := base_among(kind, (str, bytes, bytearray)):
            start = base.__getitem__(value, slice(_MOST_LETTERS))
            found["texts"].append(start if base is str else start.decode(errors="replace"))
            found["lengths"].append(base.__len__(value))
        elif issubclass(kind, (type, FunctionType, BuiltinFunctionType)):
            found["names"].append(value.__name__)
        elif not issubclass(kind, ModuleType):
            found["names"] += [base.__name__ for base in kind.__mro__[:-1]]
            parts = self._parts(value, is_attribute, found)
        return parts

    def _parts(
        self, value: Any, is_attribute: bool, found: Mapping[str, list[Any]]
    ) -> list[tuple[Any, bool]]:
        kind = type(value)
        items: list[Any] = []
        if issubclass(kind, dict):
            found["lengths"].append(dict.__len__(value))
            for _, pair in zip(range(_MOST_IN_A_VALUE), dict.items(value), strict=False):
                items += pair
        elif base := base_among(kind, _COLLECTIONS):
            found["lengths"].append(base.__len__(value))
            items = [
                item for _, item in zip(range(_MOST_IN_A_VALUE), base.__iter__(value), strict=False)
            ]
        elif module_of(kind).partition(".")[0] in _PRINTABLE:
            items = _plain_forms(value)
        parts = [(item, is_attribute) for item in items]
        if self._describer.has_telling_attributes(kind, is_attribute):
            for label, part in attributes_of(value):
                found["names"].append(label[1:])
                parts.append((part, True))
        return parts


def _can_change(value: Any) -> bool:
    return not issubclass(type(value), (int, float, str, bytes, type(None)))


def _plain_forms(value: Any) -> list[Any]:
    """A date, a path, a decimal or an array, as the texts and numbers that a person would write."""
    if hasattr(value, "total_seconds"):
        return [value.total_seconds()]
    if hasattr(value, "isoformat"):
        has_own_zone = module_of(type(getattr(value, "tzinfo", None))) not in (
            "datetime",
            "builtins",
        )
        return [(value.replace(tzinfo=None) if has_own_zone else value).isoformat()]
    if hasattr(value, "tolist"):
        return [value.tolist()] if getattr(value, "size", 0) <= _MOST_IN_A_VALUE else []
    return [str(value), float(value)] if hasattr(value, "__float__") else [str(value)]
