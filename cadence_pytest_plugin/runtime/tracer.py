"""The project lines that a test or a shared fixture runs, and the data files that it opens.

Python has one trace function for each thread. Ours passes every event on to the one that it
found there, so the project's own coverage report stays as it is, whatever its settings.
It also hides from `sys.gettrace`, since some code behaves differently under a debugger.
"""

from __future__ import annotations

import os
import sys
import threading
from sys import gettrace
from sys import settrace as settrace  # The real one, which `hide` replaces in `sys`.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from cadence_pytest_plugin.protocol.journal import Journal
    from cadence_pytest_plugin.runtime.paths import PathMapper

    Trace = Callable[[FrameType, Any, Any], Any]

_BESIDE = "_cadence_beside"
"""An attribute that marks a trace function as ours, and holds the one that it passes events to."""
_LOADERS = ("importlib._bootstrap", "_frozen_importlib", "pkgutil", "hypothesis.internal.constants")
"""What these read is no test's search. Hypothesis looks in the source for values to try."""
_OPENING = frozenset({"open", "sqlite3.connect", "subprocess.Popen"})
"""The audit events that name a file."""
_CO_OPTIMIZED = 1  # Set on functions, and not on the body of a module or class.


class Tracer:
    """Collects the lines that run, and writes them to the journal under their owner.

    Each project file has one line tracer, with a set of the lines seen for the current owner. So a
    line that runs again costs one look-up, and a call into a library is not traced at all. "Theirs"
    is the trace function that would be in place without us, such as coverage.py's.
    """

    def __init__(self, paths: PathMapper, journal: Journal) -> None:
        self._paths, self._journal = paths, journal
        self.only_files: frozenset[str] = frozenset()
        """If there are any, the lines of other files are not collected."""
        self.follows_lines = True
        """If not, the owner's calls only go to `watcher`."""
        self.watcher: Callable[[FrameType], Trace | None] | None = None
        """It gets each call that may involve the project, and may answer with a trace function."""
        self.owner: str | None = None
        """The stage of a test, or the shared fixture, that lines now belong to."""
        self.home: int | None = os.getpid()
        """The process that may hold lines back. Any other may be killed, so it writes at once."""
        self._pid = os.getpid
        self._by_filename: dict[str, Trace | None] = {}
        """The line tracer of each file that has been called into. None for a library's."""
        self._libraries: set[str] = set()
        """Those of the files that are neither the project's nor a doctest."""
        self._fresh: list[tuple[str, set[int], int]] = []
        """Lines that are not written yet: the file, its set of seen lines, and the line."""
        self._written: list[set[int]] = []
        """The sets of seen lines that must be emptied for the next owner."""
        self._theirs_for_threads: Trace | None = None
        self._data: dict[str, set[str]] = {}
        """The watched data files, by their base names."""
        self._bodies: Tracer | None = None
        """It collects the lines of modules and classes, if they are wanted."""

    def follow_bodies(self, owner: str) -> None:
        """Credit the bodies of modules and classes to this owner, whichever test they run in."""
        self._bodies = Tracer(self._paths, self._journal)
        self._bodies.owner, self._bodies.home = owner, None

    def switch(self, owner: str | None) -> None:
        """Write down what has run so far, and give what follows to another owner, or to none."""
        was_tracing = self.owner is not None
        if was_tracing and not _is_ours(gettrace()):
            self._journal.write("blind", owner=self.owner, why="it replaced the trace function")
        elif was_tracing:
            settrace(_theirs())
        self._flush(forget=True)
        self.owner = owner
        if owner is not None:
            self.trace_threads()
            if gettrace() is None:
                _forget_stopped_tracer()
            settrace(self._beside(gettrace()))

    def also_watch(self, second: Callable[[FrameType], Trace | None]) -> None:
        """Add a watcher, which gets call events only while lines are followed."""
        first = self.watcher

        def both(frame: FrameType) -> Trace | None:
            trace = first(frame) if first else None
            return _joined(trace, second(frame)) if self.follows_lines else trace

        self.watcher = both

    def hide(self) -> None:
        """Replace `sys.gettrace` and `sys.settrace` with versions that see and set only theirs."""
        vars(sys).update(gettrace=_theirs, settrace=self._set_theirs)

    def _set_theirs(self, trace: Trace | None) -> None:
        settrace(self._beside(trace) if _is_ours(gettrace()) else trace)

    def trace_threads(self) -> None:
        """Trace new threads from now on, since a pool may outlive the test that started it."""
        if threading.gettrace() != self._start_thread:
            self._theirs_for_threads = threading.gettrace()
            threading.settrace(self._start_thread)

    def close(self) -> None:
        self.switch(None)
        self._data = {}
        vars(sys).update(gettrace=gettrace, settrace=settrace)
        if threading.gettrace() == self._start_thread:
            threading.settrace(self._theirs_for_threads)

    def _start_thread(self, frame: FrameType, event: str, arg: Any) -> Any:
        trace = self._beside(self._theirs_for_threads)
        settrace(trace)
        return trace(frame, event, arg)

    def _beside(self, theirs: Trace | None) -> Trace:
        """A trace function for calls, which runs ours and also theirs, if there is one."""
        by_filename, learn, libraries = self._by_filename, self._learn, self._libraries

        def alone(frame: FrameType, event: str, arg: Any) -> Trace | None:
            code = frame.f_code
            try:
                trace = by_filename[code.co_filename]
            except KeyError:
                trace = learn(code.co_filename)
            if trace is None or code.co_flags & _CO_OPTIMIZED:
                return trace
            # The body of a module runs for whichever test imports it first, unless it is a script.
            if frame.f_globals.get("__name__") == "__main__":
                return trace
            return self._bodies._learn(code.co_filename) if self._bodies else None

        def watching(frame: FrameType, event: str, arg: Any) -> Trace | None:
            # Most calls go from one library to another. A constructor's may make a test's object.
            code, caller = frame.f_code, frame.f_back
            if code.co_filename in libraries:
                is_inner = caller is None or caller.f_code.co_filename in libraries
                if is_inner and code.co_name != "__init__":
                    return None
            elif code.co_filename not in by_filename:
                learn(code.co_filename)
            lines = alone(frame, event, arg) if self.follows_lines else None
            outcome = self.watcher(frame) if self.watcher and self.owner else None
            if outcome is None:
                return lines
            if not lines and theirs is None:
                frame.f_trace_lines = False
            return _joined(lines, outcome)

        ours = watching if self.watcher else alone
        trace = ours if theirs is None else _both(ours, theirs)
        setattr(trace, _BESIDE, theirs)
        return trace

    def _learn(self, filename: str) -> Trace | None:
        """Make and keep the file's line tracer. None if it is not the project's."""
        name = self._paths.name_of(filename)
        seen: set[int] = set()

        def on_line(frame: FrameType, event: str, arg: Any) -> Trace:
            if frame.f_lineno not in seen and name:
                seen.add(frame.f_lineno)
                self._fresh.append((name, seen, frame.f_lineno))
                if self._pid() != self.home:
                    self._flush(forget=False)
            return on_line

        if filename in self._paths.loaded_elsewhere.values():
            self._journal.write("foreign", files=self._paths.loaded_elsewhere)
        if not name and not filename.startswith("<doctest "):
            self._libraries.add(filename)
        is_wanted = name and (not self.only_files or name in self.only_files)
        self._by_filename[filename] = on_line if is_wanted else None
        return self._by_filename[filename]

    def _flush(self, forget: bool) -> None:
        """Write the fresh lines. With `forget`, each of them is fresh again when it next runs."""
        fresh, self._fresh = self._fresh, []
        lines: dict[str, list[int]] = {}
        for name, seen, line in fresh:
            if line:
                lines.setdefault(name, []).append(line)
            self._written.append(seen)
        while forget and self._written:
            self._written.pop().clear()
        if lines and self.owner is not None:
            self._journal.write("lines", owner=self.owner, lines=lines)

    def watch(self, data: list[str]) -> None:
        """Note who opens these files, or names them in a command."""
        for name in data:
            self._data.setdefault(os.path.basename(name), set()).add(name)

        def audit(event: str, args: tuple[Any, ...], wanted: frozenset[str] = _OPENING) -> None:
            if event in wanted:
                self._note_opened(event, args)

        # Even `id(x)` and `frame.f_code` are audited, and for each Python looks up this attribute.
        # That is several times slower if it is missing, or if the hook is a method.
        vars(audit)["__cantrace__"] = False
        if data:
            sys.addaudithook(audit)

    def _note_opened(self, event: str, args: tuple[Any, ...]) -> None:
        paths = args[:1]
        if event == "subprocess.Popen":
            paths = tuple(args[1]) if isinstance(args[1], (list, tuple)) else args[1:2]
        for path in paths:
            if isinstance(path, (str, bytes, os.PathLike)):
                name = os.fsdecode(path)
                if not name.endswith(".py") or (event == "open" and not _is_being_loaded()):
                    self._note_reader(name)

    def _note_reader(self, path: str) -> None:
        """If it is a watched file, write down the project's frames that are opening it."""
        candidates = self._data.pop(os.path.basename(path), None)
        if candidates is None:
            return
        try:  # Popped meanwhile, since naming the file may open it again.
            name = self._paths.name_of(os.path.abspath(path))
        finally:
            self._data[os.path.basename(path)] = candidates
        if name in candidates:
            stack = []
            frame: FrameType | None = sys._getframe()
            while frame:
                if reader := self._paths.name_of(frame.f_code.co_filename):
                    stack.append((reader, frame.f_lineno))
                frame = frame.f_back
            self._journal.write("read", owner=self.owner, path=name, stack=stack)


def _is_being_loaded() -> bool:
    """Whether the source file that is being opened is about to be run, and not just read."""
    frame: FrameType | None = sys._getframe()
    while frame:
        # pytest itself may have been started by `runpy`, so only its reading counts.
        is_loader = str(frame.f_globals.get("__name__")).startswith(_LOADERS)
        if is_loader or frame.f_code.co_name == "_get_code_from_file":
            return True
        frame = frame.f_back
    return False


def _forget_stopped_tracer() -> None:
    """Clear the line tracers of the frames above us.

    A paused coverage.py stays on them, and when woken would remove any tracer.
    """
    frame: FrameType | None = sys._getframe()
    while frame:
        frame.f_trace, frame = None, frame.f_back


def _is_ours(trace: object) -> bool:
    return _BESIDE in getattr(trace, "__dict__", ())


def _theirs() -> Trace | None:
    """The trace function that this thread would have without us."""
    trace = gettrace()
    return vars(trace)[_BESIDE] if _is_ours(trace) else trace


def _both(ours: Trace, theirs: Trace) -> Trace:
    """A trace function that gives each event to both of these."""

    def on_call(frame: FrameType, event: str, arg: Any) -> Any:
        nonlocal theirs
        their_lines = theirs(frame, event, arg)
        current = gettrace()
        if current is not on_call and not _is_ours(current):
            # coverage.py puts itself back on every call, and starts a new tracer in each thread.
            theirs = current or theirs
            setattr(on_call, _BESIDE, theirs)
            settrace(on_call)
        return _joined(ours(frame, event, arg), their_lines)

    return on_call


def _joined(ours: Trace | None, other: Trace | None) -> Trace | None:
    """One frame's trace function, which gives each event to both of these."""
    if ours is None or other is None:
        return ours or other
    second = other

    def on_line(frame: FrameType, event: str, arg: Any) -> Trace:
        nonlocal second
        ours(frame, event, arg)
        second = second(frame, event, arg) or second
        return on_line

    return on_line
