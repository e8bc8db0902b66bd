"""Notes the calls through which a test reaches changed functions. A replay starts from those."""

from __future__ import annotations

import json
import sys
from types import FunctionType

from cadence_pytest_plugin.runtime import frames
from cadence_pytest_plugin.runtime.frames import PRODUCT, TEST
from cadence_pytest_plugin.runtime.replay.data import InputEncoder, reference
from cadence_pytest_plugin.runtime.replay.functions import (
    call_key,
    defaults_of,
    function_in,
    is_a_property,
    is_entry,
    is_starting,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from cadence_pytest_plugin.protocol.replay import Node
    from cadence_pytest_plugin.protocol.request import RunRequest
    from cadence_pytest_plugin.runtime.paths import PathMapper
    from cadence_pytest_plugin.runtime.values import Describer

    Trace = Callable[[FrameType, Any, Any], Any]

_MOST_OWN_CALLS, _MOST_INNER_CALLS = 40, 4
"""Of one function in one test: those that the test makes, and those inside the product."""


class SeedCollector:
    """Gets each call event from the tracer.

    It writes down the arguments of the product's calls as they start, since any of them may lead
    to a target. When a target is entered, it and all the calls that are open above it are seeds.
    """

    def __init__(
        self, request: RunRequest, paths: PathMapper, sides: frames.Sides, describer: Describer
    ) -> None:
        self._paths, self._sides, self._describer = paths, sides, describer
        self._targets = request["replay_targets"]
        self._encoder = InputEncoder(request["aliases"], self._how_made)
        self._target_of: dict[CodeType, str] = {}
        self._seeds: list[dict[str, Any]] = []
        self.start_test()

    def start_test(self) -> None:
        self._counts: dict[tuple[CodeType, bool], int] = {}
        self._keys: dict[str, int] = {}
        self._open: dict[int, tuple[CodeType, dict[str, Any]]] = {}
        """The latest call in each frame, by the frame's id, so that no frame is kept alive."""
        self._credited: set[str] = set()
        """The targets that the open calls are known to reach."""
        self._made: dict[int, tuple[type, Node, str]] = {}
        """For each object that a plain call made, by its id: its class, that call, and its state."""

    def take(self) -> list[dict[str, Any]]:
        seeds, self._seeds = self._seeds, []
        return seeds

    def on_call(self, frame: FrameType) -> Trace | None:
        code, side = frame.f_code, self._sides.of(frame)
        if side != PRODUCT and code.co_name != "__init__":
            return None
        try:
            if side == PRODUCT and code.co_flags & frames.CO_OPTIMIZED:
                self._note_call(frame)
            return self._watch_making(frame) if code.co_name == "__init__" else None
        except Exception:  # A value that cannot be written down must not fail the test.
            return None

    # Calls

    def _note_call(self, frame: FrameType) -> None:
        code, caller = frame.f_code, frame.f_back
        if is_starting(frame):
            self._open.pop(id(frame), None)
            is_own = caller is not None and self._sides.of(caller) != PRODUCT
            count = self._counts[code, is_own] = self._counts.get((code, is_own), 0) + 1
            has_room = count <= (_MOST_OWN_CALLS if is_own else _MOST_INNER_CALLS)
            if has_room and (seed := self._seed(frame)):
                self._open[id(frame)] = code, seed
                self._credited.clear()
        target = self._target(frame)
        if target and target not in self._credited:
            self._credited.add(target)
            self._credit(frame, target)

    def _target(self, frame: FrameType) -> str:
        """The name of the target that the frame's code lies in, if any."""
        code = frame.f_code
        if code not in self._target_of:
            path = self._paths.name_of(code.co_filename) or ""
            spans = self._targets.get(path, {}).items()
            inside = (name for name, (first, last) in spans if first <= code.co_firstlineno <= last)
            name = next(inside, "")
            self._target_of[code] = f"{path}::{name}" if name else ""
        return self._target_of[code]

    def _credit(self, frame: FrameType, target: str) -> None:
        above: FrameType | None = frame
        distance = 0
        while above:
            code, seed = self._open.get(id(above), (None, {}))
            if code is above.f_code:
                if not seed["targets"]:
                    self._seeds.append(seed)
                seed["targets"].setdefault(target, distance)
                distance += 1
            above = above.f_back

    def _seed(self, frame: FrameType) -> dict[str, Any] | None:
        """None for a function that cannot be found by its name, such as a nested one."""
        arguments, enters = frames.arguments_of(frame), is_entry(frame, self._sides)
        key = call_key(frame, self._sides)
        self._keys[key] = self._keys.get(key, 0) + enters
        function, owner = _function_of(frame, arguments)
        if function is None:
            return None
        if frame.f_code.co_name == "__init__":
            del arguments[frame.f_code.co_varnames[0]]
        defaults = defaults_of(function)
        return {
            "module": frame.f_globals["__name__"],
            "path": self._paths.name_of(frame.f_code.co_filename),
            "name": frame.f_code.co_name,
            "owner": reference(owner) if owner is not None else "",
            "arguments": {name: self._encoder.encode(value) for name, value in arguments.items()},
            "defaulted": [n for n in arguments if n in defaults and arguments[n] is defaults[n]],
            "key": f"{key} {self._keys[key]}" if enters else "",
            "async": bool(frame.f_code.co_flags & frames.CO_COROUTINE),
            "property": is_a_property(owner, frame.f_code.co_name),
            "targets": {},
        }

    # Objects

    def _watch_making(self, frame: FrameType) -> Trace | None:
        """If a test makes one of the project's objects from plain values, a replay can vary those."""
        if frame.f_back is None or self._sides.of(frame.f_back) != TEST:
            return None
        arguments = frames.arguments_of(frame)
        instance = arguments.pop(frame.f_code.co_varnames[0])
        kind = type(instance)
        if not self._describer.is_own_class(kind):
            return None
        function = function_in(kind, "__init__")
        defaults = defaults_of(function) if function else {}
        fields: list[Node] = []
        for name, value in arguments.items():
            if name not in defaults or value is not defaults[name]:
                fields.append(["field", name, [self._encoder.encode(value)]])
        if any(value[0] == "kept" or not name.isidentifier() for _, name, [value] in fields):
            return None
        node, waiting = ["new", reference(kind), fields], [instance]

        def on_event(frame: FrameType, event: str, arg: Any) -> Trace:
            if event == "return" and waiting:
                made = waiting.pop()
                self._made[id(made)] = kind, node, self._state_of(made)
            return on_event

        return on_event

    def _how_made(self, value: Any) -> Node | None:
        """The call that made the object, unless it has changed since."""
        kind, node, state = self._made.get(id(value), (None, None, ""))
        return node if kind is type(value) and state == self._state_of(value) else None

    def _state_of(self, value: Any) -> str:
        return json.dumps(self._describer.describe(value))


def _function_of(frame: FrameType, arguments: dict[str, Any]) -> tuple[FunctionType | None, Any]:
    """The frame's function, and the class that leads to it, if it is a method."""
    code, module = frame.f_code, sys.modules.get(frame.f_globals.get("__name__", ""))
    function = function_in(module, code.co_name)
    if function and function.__code__ is code:
        return function, None
    first: Any = next(iter(arguments.values()), None)
    nearby = [value for value in frame.f_globals.values() if issubclass(type(value), type)]
    for owner in (first if issubclass(type(first), type) else type(first), *nearby):
        function = function_in(owner, code.co_name)
        if function and function.__code__ is code and "<locals>" not in owner.__qualname__:
            return function, owner
    return None, None
