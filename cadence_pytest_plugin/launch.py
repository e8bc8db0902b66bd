"""Sets up a pytest process that was handed a plan."""

from __future__ import annotations

import pytest

from .recorder import Recorder, Wrapper

# What each plugin is told in a scratch run, which should be short and repeatable.
_QUIET = {"xdist": ["-n0"], "rerunfailures": ["--reruns=0"], "randomly": ["--randomly-seed=0"]}


class Launch:
    def __init__(self, plan_path: str) -> None:
        self._plan_path = plan_path

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, args: list[str]
    ) -> Wrapper:
        recorder = Recorder(self._plan_path)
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
            from .absent import tolerate_absent_names

            tolerate_absent_names(recorder.places, plan["edited"])
        if plan["cpu_seconds"]:
            from .mutant import limit

            limit(plan["cpu_seconds"])
        if plan["serve"]:
            from .forks import ForkServer

            plugins.register(ForkServer(recorder), "cadence-forks")
        if error := (yield).excinfo:
            recorder.note_uncollected("", error[1])
