"""Makes one call of a replay, in a fork, and says what came of it."""

from __future__ import annotations

import contextlib
import datetime
import decimal
import enum
import importlib
import inspect
import io
import json
import opcode
import os
import signal
import sys
import zlib
from types import FunctionType, ModuleType

from cadence_pytest_plugin.runtime.replay.data import MOST_YIELDS, ResultEncoder, decode, referent
from cadence_pytest_plugin.runtime.replay.effects import Barrier
from cadence_pytest_plugin.runtime.replay.functions import defaults_of, function_in
from cadence_pytest_plugin.runtime.tracer import settrace
from cadence_pytest_plugin.runtime.values import Describer, is_plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from types import FrameType
    from typing import Any

    from cadence_pytest_plugin.protocol.replay import Batch, Plan, Trial
    from cadence_pytest_plugin.runtime.paths import PathMapper

WAITING = 4
"""A call that only waits may take this many times its limit of CPU time."""
_VALUE_TYPES = (decimal.Decimal, datetime.date, datetime.datetime, datetime.timedelta)


class _OutOfTime(BaseException):
    """Not an `Exception`, so that the code's own handlers let it through."""


class Caller:
    """Its answer for a call has a `status`:

    - `returned` or `raised`, with the `result`, what was `printed`, the arguments as they were
      `before`, and those that the call has `changed`;
    - `endless`, if it ran out of time;
    - `invalid`, if a person has declared the input so;
    - `unfit`, if this version of the code cannot be called that way, or no time was left for it;
    - `blocked`, if it tried to have an effect outside its process.
    """

    def __init__(self, plan: Plan, paths: PathMapper, aliases: Mapping[str, str]) -> None:
        self._seconds, self._files, self._paths = plan["seconds"], frozenset(plan["files"]), paths
        self._encoder, self._barrier = ResultEncoder(aliases), Barrier()
        self._describer = Describer(paths.name_of, aliases)
        self._lines: dict[str, set[int]] = {}
        os.environ.setdefault("PYTEST_CURRENT_TEST", "replay (call)")
        signal.signal(signal.SIGPROF, _run_out)
        signal.signal(signal.SIGALRM, _run_out)

    def call(self, batch: Batch, trial: Trial, kept: Mapping[str, Any]) -> dict[str, Any]:
        self._lines, self._barrier.was_hit = {}, False
        try:
            if batch["module"] not in sys.modules:
                importlib.import_module(batch["module"])
            self._barrier.is_up = True
            with _time_limit(self._seconds):
                answer = self._answer(batch, trial, kept)
        except (_OutOfTime, MemoryError):
            answer = {"status": "endless"}
        except BaseException:
            answer = {"status": "unfit"}
        finally:
            settrace(None)
            self._barrier.is_up = False
        if self._barrier.was_hit:
            return {"status": "blocked"}
        return answer | {"lines": {path: sorted(found) for path, found in self._lines.items()}}

    def _answer(self, batch: Batch, trial: Trial, kept: Mapping[str, Any]) -> dict[str, Any]:
        holder: Any = referent(batch["owner"]) if batch["owner"] else sys.modules[batch["module"]]
        function = function_in(holder, batch["name"])
        if function is None:
            return {"status": "unfit"}
        arguments = {}
        for name, node in trial["arguments"].items():
            arguments[name] = kept[name] if node[0] == "kept" else decode(node)
        if any(_holds(condition, function, arguments) for condition in trial["conditions"]):
            return {"status": "invalid"}
        is_constructor = batch["name"] == "__init__"
        args, options = _bound(function, arguments, is_constructor)
        before, globals_before, result = self._states(arguments), self._globals(function), None
        answer: dict[str, Any] = {"status": "returned"}
        # Code may write bytes to the `buffer` of a real stdout.
        printed = io.BytesIO()
        stdout = io.TextIOWrapper(printed, "utf-8", "backslashreplace", write_through=True)
        with contextlib.redirect_stdout(stdout), _hiding_pytest(trial["hide_pytest"]):
            settrace(self._trace)
            try:
                result = _finished((holder if is_constructor else function)(*args, **options))
                answer["result"] = self._encoder.encode(result)
            except (MemoryError, _OutOfTime):
                raise
            except BaseException as error:
                answer = self._raised(error)
            finally:
                settrace(None)
        after = self._states(arguments)
        answer["before"] = before
        answer["changed"] = {name: state for name, state in after.items() if state != before[name]}
        altered = [state for state in self._globals(function) if state not in globals_before]
        objects = [value for value in (result, *arguments.values()) if not is_plain(value)]
        hidden = json.dumps([altered, *map(self._describer.describe, objects)], sort_keys=True)
        answer["hidden"] = zlib.crc32(hidden.encode())
        text = "" if printed.closed else printed.getvalue().decode(errors="replace")
        return answer | {"printed": self._encoder.encode(text)}

    def _states(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Of the arguments that a call could change."""
        states = {}
        for name, value in arguments.items():
            if not isinstance(value, (str, bytes, int, float, type, type(None))):
                states[name] = self._encoder.encode(value, consume=False)
        return states

    def _globals(self, function: FunctionType) -> list[Any]:
        """The data of its module that the function names, which it may alter."""
        found = []
        for name in function.__code__.co_names:
            value = function.__globals__.get(name)
            if value is not None and not isinstance(value, (type, FunctionType, ModuleType)):
                found.append([name, self._describer.describe(value)])
        return found

    def _raised(self, error: BaseException) -> dict[str, Any]:
        """A `raise` in the project's code is part of its behaviour. Any other error is a crash."""
        last = error.__traceback__
        while last and last.tb_next:
            last = last.tb_next
        is_meant = False
        if last and not isinstance(error, (AssertionError, NotImplementedError)):
            code = last.tb_frame.f_code
            is_a_raise = opcode.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
            is_meant = is_a_raise and bool(self._paths.name_of(code.co_filename))
        kinds = [kind.__name__ for kind in type(error).__mro__[:-1]]
        return {"status": "raised", "kinds": kinds, "meant": is_meant}

    def _trace(self, frame: FrameType, event: str, arg: Any) -> Any:
        path = self._paths.name_of(frame.f_code.co_filename)
        if path is None or path not in self._files:
            return None
        lines = self._lines.setdefault(path, set())

        def on_line(frame: FrameType, event: str, arg: Any) -> Any:
            lines.add(frame.f_lineno)
            return on_line

        return on_line


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Of CPU time, so that a busy machine gives the same answers."""
    # They fire again and again, in case the code swallows even this.
    signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
    signal.setitimer(signal.ITIMER_REAL, seconds * WAITING, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)


def _run_out(number: int, frame: object) -> None:
    raise _OutOfTime


def _holds(condition: str, function: FunctionType, arguments: Mapping[str, Any]) -> bool:
    """A condition that cannot be evaluated for these arguments says nothing of them.

    It may use the names of the function's module, and those with which a call is shown.
    """
    enums = [type(value) for value in arguments.values() if isinstance(value, enum.Enum)]
    types = {kind.__name__: kind for kind in (*_VALUE_TYPES, *enums)}
    try:
        return bool(
            eval(condition, {**function.__globals__, **types, **defaults_of(function), **arguments})
        )
    except Exception:
        return False


def _bound(
    function: FunctionType, arguments: Mapping[str, Any], skips_self: bool
) -> tuple[list[Any], dict[str, Any]]:
    """The arguments as this version of the function takes them. It raises TypeError if it cannot.

    They go by name. Where a parameter was only renamed, they go by position.
    """
    signature = inspect.signature(function, follow_wrapped=False)
    parameters = list(signature.parameters.values())[skips_self:]
    options = {name: value for name, value in arguments.items() if "[" not in name}
    args = []
    for position, parameter in enumerate(parameters):
        if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            break
        name = parameter.name
        if name not in options and position < len(arguments):
            renamed = list(arguments)[position]
            is_required = parameter.default is parameter.empty
            name = renamed if is_required and renamed not in signature.parameters else name
        if name not in options:
            break
        args.append(options.pop(name))
    args += [value for name, value in arguments.items() if "[" in name]
    signature.bind(*[None] * skips_self, *args, **options)
    return args, options


def _finished(result: Any) -> Any:
    """What a coroutine returns, or an asynchronous generator yields. Else the result itself."""
    if not (inspect.iscoroutine(result) or inspect.isasyncgen(result)):
        return result
    import asyncio

    async def first_items(generator: Any) -> Iterator[Any]:
        items = []
        async for item in generator:
            items.append(item)
            if len(items) == MOST_YIELDS:
                break
        return iter(items)

    asyncio._set_running_loop(None)  # The test's own loop belongs to the parent process.
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(
            first_items(result) if inspect.isasyncgen(result) else result
        )
    finally:
        loop.close()


@contextlib.contextmanager
def _hiding_pytest(is_wanted: bool) -> Iterator[None]:
    """Take away the signs by which code can tell that it runs under pytest."""
    if not is_wanted:
        yield
        return
    variables = {name: os.environ.pop(name) for name in list(os.environ) if "PYTEST" in name}
    names = [name for name in sys.modules if name.partition(".")[0] in ("pytest", "_pytest")]
    modules, argv = {name: sys.modules.pop(name) for name in names}, sys.argv[:]
    sys.argv[:] = ["program"]
    try:
        yield
    finally:
        os.environ.update(variables)
        sys.modules.update(modules)
        sys.argv[:] = argv
