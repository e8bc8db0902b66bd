"""Collects once, then runs each job in a fork: the tests as they are, or against one mutant."""

from __future__ import annotations

import gc
import json
import os
import socket
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import TYPE_CHECKING

import pytest

from cadence_pytest_plugin.protocol.nodeid import function_of
from cadence_pytest_plugin.protocol.request import PLUGINS_OWN, READY, READY_IN_A_FORK, START_AGAIN
from cadence_pytest_plugin.recorder import template
from cadence_pytest_plugin.runtime import mutant_support
from cadence_pytest_plugin.runtime.forking import fork

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import Job
    from cadence_pytest_plugin.recorder.collection import Wrapper
    from cadence_pytest_plugin.recorder.hooks import Recorder


class ForkServer:
    """Takes the place of pytest's loop over the tests, so that many runs share one start-up.

    The engine writes each job as a line of JSON to one pipe. We write one byte to another when we
    are ready, and one after each job. A job's results go to its own journal.
    """

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._functions: dict[str, list[FunctionType]] = {}
        self._filenames: dict[str, set[str]] = {}
        """The files of those functions, by their base names."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        jobs, answers = self._recorder.request["serve"]
        for descriptor in (jobs, answers):
            os.set_inheritable(descriptor, False)
        if any(map(_may_serve_tests, threading.enumerate())):
            return True  # A fork would lose those threads; the engine starts processes instead.
        if not self._recorder.request["stub_missing_names"]:  # The base gets no mutants.
            self._find_functions()
        _list_what_plugins_keep(self._recorder.request["journal"])
        gc.freeze()
        cwd = os.getcwd()
        os.write(answers, READY_IN_A_FORK if template.is_in_a_fork else READY)
        with open(jobs, "rb") as lines:
            for line in lines:
                if line == START_AGAIN:
                    template.start_again()
                pid = fork()
                if pid == 0:
                    try:
                        os.setsid()
                        os.close(answers)  # Or the engine would not notice if we died.
                        # An earlier job may have removed it, and the engine made it anew.
                        os.chdir(cwd)
                        self._work(session, json.loads(line))
                    finally:
                        os._exit(0)
                os.waitpid(pid, 0)
                os.write(answers, READY)
        return True

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self) -> Wrapper:
        """Leave the frames out of a failure's report. Nobody reads it, and they are slow to format."""
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "tracebacklimit", 0, raising=False)
            yield

    def _find_functions(self) -> None:
        """Index every live function by its file, since a decorator or a table may hide one."""
        for value in gc.get_objects():
            if type(value) is FunctionType:
                filename = value.__code__.co_filename
                self._functions.setdefault(filename, []).append(value)
                self._filenames.setdefault(os.path.basename(filename), set()).add(filename)

    def _work(self, session: pytest.Session, job: Job) -> None:
        """Run one job, in the fork."""
        recorder = self._recorder
        recorder.journal.folder = job["journal"]
        recorder.journal.hold_open()
        if recorder.tracer.home is not None:
            recorder.tracer.home = os.getpid()
        recorder.request["spared"] = job["spared"]
        if not job["calls"]:
            recorder.calls = None
        if not job["trace"]:
            recorder.stop_tracing()
        if job["swap"]:
            self._swap(job["swap"])
        if job["cpu_seconds"]:
            mutant_support.limit(job["cpu_seconds"])
        if job["replay"]:
            recorder.start_replay(job["replay"])
        wanted = set(job["tests"])
        items = []
        for item in session.items:
            nodeid = recorder.catalog.ids[id(item)]
            if nodeid in wanted or function_of(nodeid) in wanted:
                items.append(item)
        tests = [recorder.catalog.described[id(item)] for item in items]
        recorder.journal.write("collected", tests=tests)
        for item, following in zip(items, [*items[1:], None], strict=False):
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
        recorder.note_end(0, stopped=False)

    def _swap(self, name: str) -> None:
        """Give the functions that are already loaded the code that the file now holds."""
        path = os.path.join(self._recorder.request["root"], name)
        with open(path, "rb") as file:
            source = file.read()
        for filename in self._filenames.get(os.path.basename(name), ()):
            if self._recorder.paths.name_of(filename) != name:
                continue
            codes: dict[tuple[object, ...], list[CodeType]] = {}
            for code in _nested(compile(source, filename, "exec", dont_inherit=True)):
                codes.setdefault(_key(code), []).append(code)
            for function in self._functions[filename]:
                # Two lambdas on one line cannot be told apart; a mutant there is never reached.
                matches = codes.get(_key(function.__code__), [])
                if len(matches) == 1:
                    function.__code__ = matches[0]


def _may_serve_tests(thread: threading.Thread) -> bool:
    """Whether a test may need this thread. pytest's plugins keep some that none needs."""
    module = getattr(getattr(thread, "_target", None), "__module__", None) or ""
    return thread is not threading.main_thread() and not module.startswith("pytest_")


def _list_what_plugins_keep(folder: str) -> None:
    """Tell the engine which threads and sockets are not the project's, and so hinder no fork.

    pytest-rerunfailures listens on a port for xdist's workers, even if there are none.
    """
    threads = [each for each in threading.enumerate() if each is not threading.main_thread()]
    sockets = []
    for thread in threads:
        owner = getattr(getattr(thread, "_target", None), "__self__", None)
        for value in getattr(owner, "__dict__", {}).values():
            if isinstance(value, socket.socket):
                sockets.append(value.fileno())
    with open(os.path.join(folder, PLUGINS_OWN), "w") as file:
        json.dump({"threads": len(threads), "sockets": sockets}, file)


def _key(code: CodeType) -> tuple[object, ...]:
    """What a function's code and its mutant's have in common, since a mutant moves no line."""
    return code.co_name, code.co_firstlineno, code.co_freevars


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
