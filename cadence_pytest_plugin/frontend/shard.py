"""`pytest --cadence-shard`: records this run for `cadence verify --shards`, and judges nothing."""

from __future__ import annotations

import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from cadence.engine.verify.shards import Recording
from cadence.errors import CadenceError
from cadence.views.text import printable
from cadence_pytest_plugin.frontend.shard_split import parse
from cadence_pytest_plugin.recorder.hooks import Recorder

_NEED_A_VERDICT = ("cadence_draft", "cadence_full", "cadence_json")


def start(config: pytest.Config) -> None:
    options = config.known_args_namespace
    if not options.cadence_shard:
        raise pytest.UsageError("--cadence-presplit needs --cadence-shard=K/N.")
    for name in _NEED_A_VERDICT:
        if getattr(options, name):
            raise pytest.UsageError(
                f"One shard gives no verdict, so --{name.replace('_', '-')} does not apply to it.\n"
                "Next: merge the shards with `cadence verify coverage --shards DIR`."
            )
    if options.cadence_base and options.cadence_only:
        raise pytest.UsageError(
            "A shard with --cadence-base stands for the whole suite.\n"
            "Next: leave out --cadence-only."
        )
    try:
        config.pluginmanager.register(ShardRun(config), "cadence-shard")
    except CadenceError as error:
        raise pytest.UsageError(printable(str(error))) from None


class ShardRun:
    """Records one machine's share of the tests, and writes its shard when they end."""

    def __init__(self, config: pytest.Config) -> None:
        options = config.known_args_namespace
        folder = tempfile.TemporaryDirectory(prefix="cadence-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        places = [config.invocation_params.dir, config.rootpath]
        number, count = parse(options.cadence_shard)
        self._recording = Recording(Path(folder.name), places, number, count, options.cadence_base)
        self._recorder = Recorder(str(self._recording.write_request(options.cadence_only)))
        self._recorder.attach(config)
        self._outcome = ""

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        yield
        self._recorder.stop()
        try:
            self._recording.finish()
        except CadenceError as error:
            self._outcome, session.exitstatus = str(error), session.exitstatus or 1
            return
        self._outcome = f"Recorded {self._recording.path}. Nothing is judged until the merge."
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK  # There are more shards than files.

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_sep("=", "cadence")
        terminalreporter.write_line(printable(self._outcome))
