"""Sets up a pytest process that was handed a request."""

from __future__ import annotations

import gc
from pathlib import Path

import pytest

from cadence_pytest_plugin.protocol.nodeid import prefixes
from cadence_pytest_plugin.protocol.request import drafts_of, is_among
from cadence_pytest_plugin.recorder import compat
from cadence_pytest_plugin.recorder.collection import Wrapper
from cadence_pytest_plugin.recorder.hooks import Recorder


class Launch:
    """Attaches the recorder before any conftest loads, with the parts that the request asks for."""

    def __init__(self, request_path: str) -> None:
        self._recorder = Recorder(request_path)
        self._files = frozenset(self._recorder.request["files"])
        self._on_the_way: set[str] = set()
        """The files to collect, and the folders that lead to them."""
        for file in self._files:
            self._on_the_way.update(prefixes(file))
        examples = self._recorder.request.get("examples")
        if examples and not self._files.isdisjoint(drafts_of(self._recorder.request)):
            self._on_the_way.update(prefixes(examples["home"]))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, parser: pytest.Parser, args: list[str]
    ) -> Wrapper:
        recorder = self._recorder
        recorder.attach(early_config)
        request, plugins = recorder.request, early_config.pluginmanager
        options = early_config.known_args_namespace
        if request["redirect"]:
            compat.switch_off_coverage(options)
            if plugins.is_blocked("cacheprovider"):
                parser.addini("cache_dir", "")  # The engine sets it, and pytest may be strict.
        if request["scratch"]:
            args += compat.repeatable_flags(options)
        if request["stub_missing_names"]:
            from cadence_pytest_plugin.recorder.missing_names import MissingNameStubs

            edited = [*request["edited"], *drafts_of(request)]
            plugins.register(MissingNameStubs(recorder.paths, edited), "cadence-stubs")
        if request["cpu_seconds"]:
            from cadence_pytest_plugin.runtime.mutant_support import limit

            limit(request["cpu_seconds"])
        if request["serve"]:
            from cadence_pytest_plugin.recorder.fork_server import ForkServer

            plugins.register(ForkServer(recorder), "cadence-forks")
        if error := (yield).excinfo:
            recorder.catalog.note_uncollected("", error[1])

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if self._recorder.request["redirect"]:
            compat.run_unattended(config.option)

    def pytest_sessionfinish(self) -> None:
        gc.freeze()  # pytest and Python would each search every object for garbage before exiting.

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """True for a path that the request does not need, and None to leave it to pytest.

        To name the files as arguments instead would collect those that the project ignores.
        """
        root = self._recorder.request["root"]
        if not self._files or not collection_path.is_relative_to(root):
            return None
        name = collection_path.relative_to(root).as_posix()
        if name == "." or collection_path.name in ("__init__.py", ""):
            return None
        if name in self._on_the_way or is_among(name, self._files):
            return None
        return True
