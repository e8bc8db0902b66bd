"""Sets up a pytest process that was handed a plan."""

from __future__ import annotations

import gc
from pathlib import Path

import pytest

from .catalog import Wrapper
from .plan import prefixes
from .recorder import Recorder

# What plugins are told in a scratch run, which should be short and repeatable. Each is known by
# its option, since its name depends on how it was loaded. Older xdist keeps `--dist` under `-n0`.
_QUIET = {
    "numprocesses": ["-n0", "--dist=no"],
    "reruns": ["--reruns=0"],
    "randomly_seed": ["--randomly-seed=0"],
    "hypothesis_seed": ["--hypothesis-seed=0"],
}
# Nobody is there to debug, every test must run, and reports belong to the user's own runs.
_OFF = (
    *("usepdb", "trace", "lf", "stepwise", "stepwise_skip", "stepwise_reset"),
    *("xmlpath", "htmlpath"),
)


class Launch:
    def __init__(self, plan_path: str) -> None:
        self._recorder = Recorder(plan_path)
        files = self._recorder.plan["files"]
        self._wanted = {prefix for file in files for prefix in prefixes(file)}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(
        self, early_config: pytest.Config, parser: pytest.Parser, args: list[str]
    ) -> Wrapper:
        recorder = self._recorder
        recorder.attach(early_config)
        plan, plugins = recorder.plan, early_config.pluginmanager
        options = early_config.known_args_namespace
        if plan["redirect"]:
            options.cov_source = []  # With `--no-cov`, pytest-cov fails a test marked `no_cover`.
            if plugins.is_blocked("cacheprovider"):
                parser.addini("cache_dir", "")  # The engine sets it, and pytest may be strict.
        if plan["scratch"]:
            args += [arg for name in _QUIET if hasattr(options, name) for arg in _QUIET[name]]
        if plan["lenient"]:
            from .absent import Leniency

            plugins.register(Leniency(recorder.places, plan["edited"]), "cadence-leniency")
        if plan["cpu_seconds"]:
            from .mutant import limit

            limit(plan["cpu_seconds"])
        if plan["serve"]:
            from .forks import ForkServer

            plugins.register(ForkServer(recorder), "cadence-forks")
        if error := (yield).excinfo:
            recorder.catalog.note_uncollected("", error[1])

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if self._recorder.plan["redirect"]:
            vars(config.option).update(dict.fromkeys(_OFF))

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
