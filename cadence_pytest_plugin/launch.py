"""Sets up a pytest process that was handed a plan."""

from __future__ import annotations

import gc
from pathlib import Path

import pytest

from .plan import prefixes
from .recorder import Recorder, Wrapper

# What each plugin is told in a scratch run, which should be short and repeatable.
_QUIET = {"xdist": ["-n0"], "rerunfailures": ["--reruns=0"], "randomly": ["--randomly-seed=0"]}


class Launch:
    def __init__(self, plan_path: str) -> None:
        self._recorder = Recorder(plan_path)
        files = self._recorder.plan["files"]
        self._wanted = {prefix for file in files for prefix in prefixes(file)}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Wrapper:
        recorder = self._recorder
        recorder.attach(early_config)
        plan, plugins = recorder.plan, early_config.pluginmanager
        options = early_config.known_args_namespace
        if plan["redirect"] and hasattr(options, "no_cov"):
            # The engine's runs must not leave coverage reports in the user's tree.
            options.no_cov = True
            args.append("--no-cov")
        if plan["scratch"]:
            args += [arg for name in _QUIET if plugins.has_plugin(name) for arg in _QUIET[name]]
        if plan["lenient"]:
            from .absent import AutouseFixtures, tolerate_absent_names

            plugins.register(AutouseFixtures(), "cadence-autouse")
            tolerate_absent_names(recorder.places, plan["edited"])
        if plan["cpu_seconds"]:
            from .mutant import limit

            limit(plan["cpu_seconds"])
        if plan["serve"]:
            from .forks import ForkServer

            plugins.register(ForkServer(recorder), "cadence-forks")
        if error := (yield).excinfo:
            recorder.note_uncollected("", error[1])

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if self._recorder.plan["redirect"]:
            # Nobody is there to debug, and reports belong to the user's own runs.
            vars(config.option).update(usepdb=False, xmlpath=None, htmlpath=None)

    def pytest_sessionfinish(self) -> None:
        gc.freeze()  # pytest and Python would each search every object for garbage before exiting.

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Narrower than naming the files, which would collect those that the project ignores."""
        root = self._recorder.plan["root"]
        if self._wanted and collection_path.is_relative_to(root):
            name = collection_path.relative_to(root).as_posix()
            if name not in self._wanted and collection_path.name not in ("__init__.py", ""):
                return name != "." or None
        return None
