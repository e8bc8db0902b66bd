"""The calls that a test makes, with their arguments and what came back.

The engine compares them between two runs, to see what a variant changed for the test. A call of a
library counts too, since effects come back that way: `capsys.readouterr()`, `client.get("/")`.
"""

from __future__ import annotations

import zlib
from types import FunctionType, ModuleType

from cadence_pytest_plugin.protocol.journal import MOCKS
from cadence_pytest_plugin.runtime import frames, mutant_support
from cadence_pytest_plugin.runtime.frames import LIBRARY, PRODUCT, TEST
from cadence_pytest_plugin.runtime.values import Describer, is_plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from types import FrameType
    from typing import Any

    from cadence_pytest_plugin.protocol.request import RunRequest
    from cadence_pytest_plugin.runtime.paths import PathMapper

    Trace = Callable[[FrameType, Any, Any], Any]

_MOST_AT_ONE_PLACE = 8
_MOST_IN_A_TEST = 300


class CallWatcher:
    """Gets each call event from the tracer, and records those that cross out of test code.

    A call has a key that is the same in every run: its place in the test, the function's name, and
    how many such calls came before it. A call that a framework makes for the test, such as of a
    route's function, has no place.
    """

    def __init__(self, request: RunRequest, paths: PathMapper) -> None:
        self._paths = paths
        self.describer = Describer(paths.name_of, request["aliases"])
        self.sides = frames.Sides(paths, request["test_files"])
        self._calls: dict[str, dict[str, Any]] = {}
        self._counts: dict[str, int] = {}
        self._waiting: dict[int, dict[str, Any]] = {}
        """The calls of coroutines that have not finished, by their frames' ids."""
        self._spared: frozenset[str] = frozenset()
        self._product_calls = 0
        self._open_product_calls = 0
        self._has_begun = False
        self._to_mocks: list[list[Any]] = []
        """For each open call, the arguments of each call that the product has made on a mock."""

    def start_test(self, spared: Iterable[str]) -> None:
        """`spared` are the keys of the calls during which a mutant must leave the code as it is."""
        self._counts, self._waiting, self._spared = {}, {}, frozenset(spared)
        self._open_product_calls = 0

    def take(self) -> list[dict[str, Any]]:
        """The calls that have ended since this was last asked, in the order of their starts."""
        calls, self._calls = self._calls, {}
        self._has_begun = False
        return [call for call in calls.values() if "result" in call]

    def on_call(self, frame: FrameType) -> Trace | None:
        """The frame's trace function, if its outcome is to be recorded."""
        # This runs for every call of the test's, so the usual one takes no further call of ours.
        code, caller, sides = frame.f_code, frame.f_back, self.sides.known
        side = sides.get(code.co_filename)
        is_known = side is not None and side != TEST
        if is_known and caller and self._open_product_calls and code.co_name != "__call__":
            self._product_calls += side == PRODUCT
            if sides.get(caller.f_code.co_filename, TEST) != TEST:
                return None
        side = self.sides.of(frame)
        if side == PRODUCT:
            self._product_calls += 1
        elif side == TEST and not self._has_begun:
            self._has_begun = True
            return self._safely(self._note_globals, frame)
        elif side != LIBRARY:
            return None
        if caller is None or not frame.f_code.co_flags & frames.CO_OPTIMIZED:
            return None
        if frames.is_a_mock(frame):
            return (
                self._safely(self._note_mock, frame) if self.sides.of(caller) == PRODUCT else None
            )
        if self.sides.of(caller) == TEST:
            return self._safely(self._watch, frame, caller, side)
        if side == PRODUCT and not self._open_product_calls:
            return self._safely(self._watch, frame, None, side)
        return None

    def _safely(self, step: Callable[..., Trace | None], *args: Any) -> Trace | None:
        try:
            return step(*args)
        except Exception:  # A value that cannot be described must not fail the test.
            return None

    def _key(self, name: str, caller: FrameType | None) -> str:
        """The next call's key, or an empty string if enough like it have been recorded."""
        place = ""
        if caller:
            filename = caller.f_code.co_filename
            place = f"{self._paths.name_of(filename) or filename}:{caller.f_lineno}"
        site = f"{place} {name}"
        count = self._counts[site] = self._counts.get(site, 0) + 1
        if count > _MOST_AT_ONE_PLACE or len(self._calls) >= _MOST_IN_A_TEST:
            return ""
        return f"{site} {count}"

    def _note_globals(self, frame: FrameType) -> None:
        """Record the product's values that the test names, which it may read with no call at all."""
        if key := self._key(f"<{frame.f_code.co_name}>", None):
            state = self._described(self._named_globals(frame))
            self._calls[key] = {
                "key": key,
                "result": self.describer.describe(None),
                "state": state,
            }

    def _note_mock(self, frame: FrameType) -> None:
        """Keep what the product passes to a mock, which is an effect of the test's open calls."""
        given = {
            name: value for name, value in frames.arguments_of(frame).items() if name != "self"
        }
        for received in self._to_mocks:
            received.append(list(given.values()))

    def _watch(self, frame: FrameType, caller: FrameType | None, side: int) -> Trace | None:
        """Start a call's record, and return the trace function that finishes it."""
        arguments = frames.arguments_of(frame)
        call = self._waiting.pop(id(frame), None) or self._new_call(frame, caller, arguments)
        if call is None:
            return self._only_counted() if side == PRODUCT else None
        is_spared, calls_before = call["key"] in self._spared, self._product_calls
        mutant_support.switch.sleepers += is_spared
        self._open_product_calls += side == PRODUCT
        errors: list[BaseException] = []
        to_mocks: list[Any] = []
        self._to_mocks.append(to_mocks)

        def on_event(frame: FrameType, event: str, arg: Any) -> Trace:
            if event == "exception":
                errors[:] = arg[1:2]
            elif event == "return":
                mutant_support.switch.sleepers -= is_spared
                self._open_product_calls -= side == PRODUCT
                if side == PRODUCT or self._product_calls > calls_before:
                    call["runs_product"] = True
                error = errors.pop() if errors and frames.is_raising(frame, arg) else None
                # What a library keeps in its arguments, such as a client's pool, is no result.
                state = dict(arguments) if side == PRODUCT else {}
                self._to_mocks = [other for other in self._to_mocks if other is not to_mocks]
                if call.get("runs_product"):
                    state[MOCKS] = to_mocks
                if caller and call.get("runs_product"):
                    state.update(self._named_globals(caller))
                self._safely(self._finish, call, frame, error or arg, error is not None, state)
                # This function refers to itself, and must not keep alive what a test expects to die.
                arguments.clear()
                errors.clear()
                to_mocks.clear()
            return on_event

        return on_event

    def _only_counted(self) -> Trace:
        """For a call that is not recorded, so that those inside it are not taken for the test's."""
        self._open_product_calls += 1

        def on_event(frame: FrameType, event: str, arg: Any) -> Trace:
            self._open_product_calls -= event == "return"
            return on_event

        return on_event

    def _new_call(
        self, frame: FrameType, caller: FrameType | None, arguments: Mapping[str, Any]
    ) -> dict[str, Any] | None:
        name = frame.f_code.co_name
        key = self._key(name, caller)
        if not key:
            return None
        shown = []
        for parameter, value in arguments.items():
            if parameter == "self":
                name = type(value).__name__ + ("" if name == "__init__" else f".{name}")
            elif parameter != "cls":
                shown.append(self.describer.brief(value))
        inputs = ", ".join(shown)
        self._calls[key] = {
            "key": key,
            "name": name,
            "shown": shown,
            "inputs": zlib.crc32(inputs.encode(errors="replace")) if inputs else 0,
            "objects": [id(value) for value in arguments.values() if not is_plain(value)],
        }
        return self._calls[key]

    def _finish(
        self, call: dict[str, Any], frame: FrameType, outcome: Any, raised: bool, state: Any
    ) -> None:
        name = frame.f_code.co_name
        if (
            frame.f_code.co_flags & frames.CO_COROUTINE
            and not raised
            and not frames.has_returned(frame)
        ):
            self._waiting[id(frame)] = call
            return
        if raised and isinstance(outcome, SystemExit) and not outcome.code:
            name, outcome, raised = "SystemExit", 0, False  # That is how a program ends well.
        if raised:
            call["raised"] = [kind.__name__ for kind in type(outcome).__mro__]
        elif name == "__init__" and "self" in state:
            outcome = state.pop("self")
        else:
            call["is_input"] = any(outcome is given for given in state.values())
        if self.sides.of(frame) == PRODUCT:
            call["at"] = [self._paths.name_of(frame.f_code.co_filename), frame.f_lineno]
        if not is_plain(outcome):
            call["objects"].append(id(outcome))
        call["state"] = self._described(state)
        call["result"] = self.describer.describe(outcome, name)

    def _described(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """A plain argument is left out, since a call cannot change it. A global has a dot."""
        found = {}
        for name, value in values.items():
            if "." in name or not is_plain(value):
                found[name] = self.describer.describe(value)
        return found

    def _named_globals(self, frame: FrameType) -> dict[str, Any]:
        """The data that this test code names, in its own module or one of the project's."""
        names, found = frame.f_code.co_names, {}
        holders = {"": frame.f_globals}
        for name in names:
            module = frame.f_globals.get(name)
            if type(module) is ModuleType and self._paths.name_of(
                vars(module).get("__file__", "<")
            ):
                holders[name] = vars(module)
        for prefix, values in holders.items():
            for name in names:
                is_data = name in values and name.isidentifier() and not name.startswith("__")
                if is_data and not issubclass(type(values[name]), (type, ModuleType, FunctionType)):
                    found[f"{prefix}.{name}"] = values[name]
        return found
