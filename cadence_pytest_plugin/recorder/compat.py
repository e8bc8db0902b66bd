"""Every private name of pytest and of other plugins that we use, and all that goes by a version.

A name that is not where we expect it is added to `missing`. The recorder writes those down, and
the engine then answers `unknown`. So what these functions return in that case only lets the run
go on: no verdict rests on it.
"""

from __future__ import annotations

import ast
import functools
import inspect
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

import pytest

missing: set[str] = set()


def _required(holder: object, name: str, owner: str) -> Any:
    """The attribute, or None once its absence is noted."""
    if not hasattr(holder, name):
        missing.add(f"{owner}.{name}")
    return getattr(holder, name, None)


def _is_a(value: object, class_name: str) -> bool:
    """Like `isinstance`, by name, for classes that not every version exports."""
    return any(kind.__name__ == class_name for kind in type(value).__mro__)


# Options. Plugins document their flags, but not the names under which they keep the values.

_OPTIONS = {
    "_pytest.main": ("collectonly", "deselect", "file_or_dir", "ignore", "ignore_glob"),
    "_pytest.mark": ("keyword", "markexpr"),
    "_pytest.cacheprovider": ("lf",),
    "_pytest.debugging": ("usepdb", "trace"),
    "_pytest.junitxml": ("xmlpath",),
    "_pytest.setuponly": ("setuponly",),
    "_pytest.setupplan": ("setupplan",),
    "_pytest.stepwise": ("stepwise", "stepwise_skip"),
    "_hypothesis_pytestplugin": ("hypothesis_seed",),
    "pytest_cov.plugin": ("cov_source", "cov_fail_under"),
    "pytest_html.plugin": ("htmlpath",),
    "pytest_randomly": ("randomly_seed",),
    "pytest_rerunfailures": ("reruns",),
    "xdist.plugin": ("numprocesses",),
}
# Each plugin is known by its option, since its name depends on how it was loaded.
_REPEATABLE = {
    "numprocesses": ["-n0", "--dist=no"],  # Older xdist keeps `--dist` under `-n0`.
    "reruns": ["--reruns=0"],
    "randomly_seed": ["--randomly-seed=0"],
    "hypothesis_seed": ["--hypothesis-seed=0"],
}
# No flag takes these back once `addopts` has given them.
_FOR_THE_USER = (
    *("usepdb", "trace", "lf", "stepwise", "stepwise_skip", "stepwise_reset"),
    *("xmlpath", "htmlpath"),
)


def check_options(config: pytest.Config) -> None:
    """Note each option that a loaded plugin lacks. Below, an absent one means "not loaded"."""
    for plugin in config.pluginmanager.get_plugins():
        if inspect.ismodule(plugin):
            for option in _OPTIONS.get(plugin.__name__, ()):
                _required(config.option, option, plugin.__name__)
    _required(config.option, "inifilename", "_pytest.main")


def repeatable_flags(options: Namespace) -> list[str]:
    """What switches off the workers, reruns and shuffling of the plugins that are loaded."""
    flags = []
    for option, its_flags in _REPEATABLE.items():
        if hasattr(options, option):
            flags += its_flags
    return flags


def run_unattended(options: Namespace) -> None:
    """Nobody is there to debug, every test must run, and reports belong to the user's own runs."""
    for option in _FOR_THE_USER:
        if hasattr(options, option):
            setattr(options, option, None)


def switch_off_coverage(options: Namespace) -> None:
    """Give pytest-cov nothing to measure. With `--no-cov`, it would fail a test marked `no_cover`."""
    if hasattr(options, "cov_source"):
        options.cov_source = []


def lift_coverage_threshold(options: Namespace) -> None:
    if hasattr(options, "cov_fail_under"):
        options.cov_fail_under = 0


class Typed(NamedTuple):
    """What a command line asks for."""

    selects: bool
    runs_nothing: bool
    skips_files: bool
    paths: list[str]
    settings_file: str | None


def read_command_line(parser: pytest.Parser, args: Sequence[str]) -> Typed:
    options = vars(parser.parse_known_args(args))

    def has_any(*names: str) -> bool:
        return any(options.get(name) for name in names)

    return Typed(
        selects=has_any("keyword", "markexpr", "deselect", "lf", "stepwise"),
        runs_nothing=has_any("collectonly", "setuponly", "setupplan"),
        skips_files=has_any("lf", "ignore", "ignore_glob"),
        paths=options.get("file_or_dir") or [],
        settings_file=options.get("inifilename"),
    )


def replace_command_line(config: pytest.Config, args: Sequence[str]) -> None:
    """Set the arguments that xdist's workers are started with."""
    typed = config.invocation_params
    try:
        config.invocation_params = type(typed)(args=args, plugins=typed.plugins, dir=typed.dir)
    except (AttributeError, TypeError):
        missing.add("a Config.invocation_params that can be replaced")


# The session


def stop_capturing(config: pytest.Config) -> None:
    manager = config.pluginmanager.getplugin("capturemanager")  # None under `-p no:capture`.
    if not manager:
        return
    if stop := _required(manager, "stop_global_capturing", "CaptureManager"):
        stop()


def wrap_warning_lookup(wrap: Callable[[Callable[[str], Any]], Callable[[str], Any]]) -> None:
    """Wrap, for good, the function that finds the class which a warning filter names."""
    module: Any = sys.modules.get("_pytest.config")
    if resolve := _required(module, "_resolve_warning_category", "_pytest.config"):
        module._resolve_warning_category = wrap(resolve)


# Collecting examples


def typed_paths(config: pytest.Config) -> list[str]:
    """The paths and node ids on the command line, or in `addopts`."""
    return list(_required(config.option, "file_or_dir", "_pytest.main") or [])


def is_folder(node: object) -> bool:
    """Whether the collector stands for a folder, as only those of pytest 8 and later do."""
    return _is_a(node, "Directory")


def collect_folder(folder: pytest.Collector) -> None:
    """Have pytest list the folder and load its `conftest.py`, unless it has done so."""
    if collect := _required(folder.session, "_collect_one_node", "Session"):
        collect(folder)


def load_conftests(session: pytest.Session, folder: Path) -> None:
    """Before pytest 8, to ask for a path's hooks loads the conftests above it."""
    session.gethookproxy(folder / "conftest.py")


def share_conftests(config: pytest.Config, home: Path, folder: Path) -> None:
    """Have the tests in `folder` call the hooks of the conftests that those in `home` call."""
    loaded = _required(config.pluginmanager, "_dirpath2confmods", "PytestPluginManager") or {}
    nearest = next((place for place in (home, *home.parents) if place in loaded), None)
    if nearest:
        loaded[folder] = loaded[nearest]


def set_nodeid(item: Any, nodeid: str) -> None:
    if hasattr(item, "_nodeid"):  # Before pytest 9.2.
        item._nodeid = nodeid
    elif parse := _required(_required(item, "_id", "Node"), "parse", "NodeId"):
        item._id = parse(nodeid)


def compile_test(source: str, filename: str, config: pytest.Config) -> CodeType:
    """The code, with assertions that explain their failures as those of a test module do."""
    tree = ast.parse(source, filename)
    rewriter = import_module("_pytest.assertion.rewrite")
    if rewrite := _required(rewriter, "rewrite_asserts", rewriter.__name__):
        rewrite(tree, source.encode(), filename, config)
    return compile(tree, filename, "exec", dont_inherit=True)


def hypothesis_settings(function: Any) -> tuple[Any, bool]:
    """The settings of a `@given` test, and whether it has a `@settings` of its own."""
    settings = _required(function, "_hypothesis_internal_use_settings", "hypothesis")
    is_its_own = getattr(function, "_hypothesis_internal_settings_applied", False)
    return settings or sys.modules["hypothesis"].settings(), is_its_own


def set_hypothesis_settings(function: Any, settings: object) -> None:
    function._hypothesis_internal_use_settings = settings


# Fixtures


def is_autouse(name: str, request: pytest.FixtureRequest) -> bool:
    """Whether the test that is being set up gets this fixture without asking for it."""
    item = _required(request, "_pyfuncitem", "FixtureRequest")
    manager = _required(request.session, "_fixturemanager", "Session")
    autouse_names = _required(manager, "_getautousenames", "FixtureManager")
    if item is None or autouse_names is None:
        return False
    takes_an_id = "nodeid" in inspect.signature(autouse_names).parameters  # Before pytest 8.1.
    return name in autouse_names(item.nodeid if takes_an_id else item)


def give_none(fixturedef: Any, request: pytest.FixtureRequest) -> None:
    """Have pytest remember None as the value of a fixture that raised."""
    _required(fixturedef, "cached_result", "FixtureDef")
    if cache_key := _required(fixturedef, "cache_key", "FixtureDef"):
        fixturedef.cached_result = (None, cache_key(request), None)


# Tests


class ParameterSet(NamedTuple):
    """One parameter set of a test."""

    values: dict[str, object]
    marks: Sequence[pytest.Mark]


def parameter_set_of(item: pytest.Item) -> ParameterSet | None:
    """The item's parameter set, or None if it has no parameters."""
    if not hasattr(item, "callspec"):
        _check_for_callspec()
        return None
    values = _required(item.callspec, "params", "CallSpec")
    return ParameterSet(values or {}, _required(item.callspec, "marks", "CallSpec") or ())


@functools.cache
def _check_for_callspec() -> None:
    if "callspec" not in inspect.signature(pytest.Function.__init__).parameters:
        missing.add("Function.callspec")


def doctest_of(item: pytest.Item) -> Any:
    """The standard library's `DocTest`, if the item is one."""
    return _required(item, "dtest", "DoctestItem") if _is_a(item, "DoctestItem") else None


def without_hypothesis(function: Any) -> Any:
    """The function as it was written, if `@given` has wrapped it."""
    if not hasattr(function, "hypothesis"):
        return function
    return _required(function.hypothesis, "inner_test", "hypothesis") or function


def scenario_of(function: object) -> tuple[str, int] | None:
    """The feature file and the line, if pytest-bdd made this test function."""
    bdd = sys.modules.get("pytest_bdd.scenario")
    if bdd is None or not inspect.isfunction(function):
        return None
    if hasattr(function, "__scenario__"):  # Before pytest-bdd 8.2.
        scenario = function.__scenario__
    elif function.__globals__ is vars(bdd):
        registry = _required(bdd, "scenario_wrapper_template_registry", "pytest_bdd.scenario")
        scenario = registry.get(function) if registry else None
    else:
        return None
    filename = _required(_required(scenario, "feature", "Scenario"), "filename", "Feature")
    line = _required(scenario, "line_number", "Scenario")
    return (filename, line) if filename and line else None


# Reports and errors


def collection_error(report: pytest.CollectReport) -> BaseException | None:
    """What was raised, for a report that did not pass."""
    call = _required(report, "call", "CollectReport")
    return call.excinfo.value if call and call.excinfo else None


def is_subtest(report: pytest.TestReport) -> bool:
    """pytest 9 has its own class, and the plugin for earlier versions has another."""
    return _is_a(report, "SubtestReport") or _is_a(report, "SubTestReport")


def was_expected_to_fail(report: pytest.TestReport) -> bool:
    return hasattr(report, "wasxfail")


def wrapped_error(error: BaseException) -> BaseException | None:
    """The error inside one of pytest's own: of several doctest examples, or of a collection."""
    kind = type(error).__name__
    if kind == "MultipleDoctestFailures":
        return next(iter(_required(error, "failures", kind) or ()), None)
    return error.__cause__ if kind in ("CollectError", "ConftestImportFailure") else None
