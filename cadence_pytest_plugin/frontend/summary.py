"""`pytest --cadence`: has the engine say what to record and judge the run, and shows what it found."""

from __future__ import annotations

import gc
import json
import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import pytest

from cadence.engine.verify.pytest_run import PytestRun, UserSelection
from cadence.errors import CadenceError, NoDraftError
from cadence.formats.results.report import failure_data, report_data
from cadence.model.proof import Problem, Report
from cadence.views.progress import Ticker
from cadence.views.proof.report import report_lines, verdict_line
from cadence.views.text import printable
from cadence.workspace.files import write_text
from cadence_pytest_plugin.frontend.command_line import CommandLine, join_values
from cadence_pytest_plugin.recorder import compat
from cadence_pytest_plugin.recorder.hooks import Recorder


def start(config: pytest.Config, parser: pytest.Parser) -> None:
    options = config.known_args_namespace
    if getattr(options, "help", False) or getattr(options, "version", False):
        return
    if options.cadence_only:
        compat.lift_coverage_threshold(options)  # It is for the whole suite.
    join_values(config)
    summary = TerminalSummary(config, parser)
    try:
        summary.begin()
    except CadenceError as error:
        summary.fail(error)
        is_typed = any(str(arg).startswith("--cadence") for arg in config.invocation_params.args)
        if is_typed or not isinstance(error, NoDraftError):
            raise pytest.UsageError(printable(str(error))) from None
    config.pluginmanager.register(summary, "cadence-summary")


class TerminalSummary:
    """Records the user's run, has it judged as it ends, and sets pytest's output and status."""

    def __init__(self, config: pytest.Config, parser: pytest.Parser) -> None:
        self._parser = parser
        self._config, self._options = config, config.known_args_namespace
        self._json = self._path(self._options.cadence_json)
        self._session: PytestRun | None = None
        self._lines: list[str] = []
        """What is still to be shown. Empty only until there is a verdict or an error."""
        self._ok = False
        self._report: Report | None = None
        self._finished: tuple[pytest.Session, int] | None = None
        """pytest's session, and the exit status that we gave it."""

    def _path(self, typed: str | None) -> Path | None:
        return (self._config.invocation_params.dir / typed).resolve() if typed else None

    def _write(self, data: dict[str, Any]) -> None:
        if self._json:
            write_text(self._json, json.dumps(data, indent=2) + "\n")

    def fail(self, error: CadenceError) -> None:
        self._lines = str(error).splitlines()
        try:
            self._write(failure_data(error))
        except CadenceError as unwritable:
            self._lines += str(unwritable).splitlines()

    def begin(self) -> None:
        config, options = self._config, self._options
        # If this process is killed, an earlier run's report must not stand for this one.
        self._write(failure_data(CadenceError("pytest ended before it was judged.")))
        folder = tempfile.TemporaryDirectory(prefix="cadence-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        self._session = PytestRun(
            Path(folder.name),
            [config.invocation_params.dir, config.rootpath],
            self._path(options.cadence_draft),
            options.cadence_base,
            [self._json] if self._json else [],
        )
        config.add_cleanup(self._session.close)
        if options.cadence_full:
            self._session.take_snapshot()
        self._recorder = Recorder(str(self._session.write_request(options.cadence_only)))
        self._recorder.attach(config)
        self._guard_exit()

    def _guard_exit(self) -> None:
        """Judge the run even at `os._exit(0)` in a test, which would otherwise pass for green."""
        real_exit, pid = os._exit, os.getpid()

        def _exit(status: int) -> NoReturn:
            try:
                if os.getpid() == pid and not self._lines:
                    status = status or 1
                    compat.stop_capturing(self._config)
                    self._judge(status)
                    self._show()
            finally:
                real_exit(status)

        patch = pytest.MonkeyPatch()
        patch.setattr(os, "_exit", _exit)
        self._config.add_cleanup(patch.undo)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        yield
        if self._session:
            session.exitstatus = self._judge(int(session.exitstatus))
            self._finished = (session, session.exitstatus)

    def _judge(self, status: int) -> int:
        """Judge the run and write its report. Returns the exit status to use instead of pytest's."""
        assert self._session
        self._recorder.stop()
        root = self._session.project.root
        typed = CommandLine(self._config, self._parser, root)
        scope = UserSelection(typed.selects, typed.paths, typed.runs_nothing)
        full = self._options.cadence_full and not typed.runs_nothing
        reporter = self._config.pluginmanager.getplugin("terminalreporter")
        if full and reporter:
            reporter.line("")  # Progress goes to stderr, which may share the screen.
            reporter.flush()
        try:
            with Ticker() as progress, _collector_paused():
                report = self._session.judge(scope, full, typed.repeated(), progress)
                self._report, self._ok = report, self._session.accepts(report)
            if status in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
                if not self._ok:
                    status = 1
                elif self._options.cadence_only:
                    status = 0  # It is no error that no test was linked, if the engine accepts.
            verdict = f"\n{verdict_line(report, self._ok)}"
            self._lines = [*report_lines(report), *self._warnings(root), verdict]
            if self._json:
                self._write(report_data(report, ok=status == 0))
        except CadenceError as error:
            self.fail(error)
            return status or 1
        except KeyboardInterrupt:
            self.fail(CadenceError("Interrupted."))
            return pytest.ExitCode.INTERRUPTED
        return status

    def _warnings(self, root: Path) -> Iterator[str]:
        """A warning if pytest chose its rootdir by the value of one of our options."""
        rootdir = self._config.rootpath.resolve()
        if self._config.inipath or rootdir.is_relative_to(root):
            return
        for name in ("draft", "json"):
            path = self._path(getattr(self._options, f"cadence_{name}"))
            if path and path.is_relative_to(rootdir) and not path.is_relative_to(root):
                yield f"\nWarning: pytest took {path} for a test, and looked there for its settings."
                yield f"  Next: write --cadence-{name}=PATH, with the equals sign."

    def pytest_terminal_summary(self) -> None:
        self._show()

    def pytest_unconfigure(self) -> None:
        self._show()  # pytest gives no summary after some errors, or with `--no-summary`.
        if self._finished:
            session, judged = self._finished
            if judged:
                session.exitstatus = session.exitstatus or judged  # No later hook may clear it.
            elif session.exitstatus:
                self._take_back(int(session.exitstatus))

    def _take_back(self, status: int) -> None:
        """Turn an accepted run into a refused one, since pytest has failed it after all.

        pytest counts warnings against `max_warnings` only after its summary, and so after ours.
        """
        assert self._report
        problem = Problem(f"pytest then exited with status {status}.", "Fix what pytest reports.")
        self._ok, self._lines = False, [f"Refused after all. {problem.message}"]
        errors = (*self._report.errors, problem)
        try:
            self._write(report_data(replace(self._report, errors=errors), ok=False))
        except CadenceError as error:
            self.fail(error)
        self._show()

    def _show(self) -> None:
        reporter = self._config.pluginmanager.getplugin("terminalreporter")
        if reporter and any(self._lines):
            *lines, last = printable("\n".join(self._lines)).split("\n")
            reporter.write_sep("=", "cadence")
            for line in lines:
                reporter.write_line(line)
            reporter.write_line(last, bold=True, green=self._ok, red=not self._ok)
            reporter.flush()
            self._lines = [""]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Switch off the garbage collector for a while.

    Judging keeps what it builds, and each collection would walk all of pytest's objects too.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
