"""Collects the examples of DRAFTs as pytest's own test functions."""

from __future__ import annotations

import functools
import linecache
import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from cadence_pytest_plugin.recorder import compat, example_inputs, example_support

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.examples import ExampleCode, ExampleFile, Examples

Node = pytest.Item | pytest.Collector
Wrapper = Generator[None, Any, None]


class ExampleCollection:
    """The pytest hooks that add the DRAFTs to a run.

    Each example is a module of its own, which hangs below the project's folder of tests. So it has
    the fixtures of that folder's `conftest.py`, and shares a session's with the other tests.
    """

    def __init__(
        self, root: str, examples: Examples, is_users_run: bool, shrinks: bool = True
    ) -> None:
        """In the user's own run, the command line may narrow the tests and choose the seed.

        `shrinks` has Hypothesis look for the simplest input that fails, which a mutant has no time for.
        """
        self._shrinks = shrinks
        self._root, self._is_users_run = Path(root), is_users_run
        self._files = {self._root / file["path"]: file for file in examples["files"]}
        self._home, self._seed = self._root / examples["home"], examples["seed"]
        self._named: set[Path] = set()
        self._folders: dict[Path, pytest.Collector] = {}

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> DraftFile | None:
        """A DRAFT that the command line names."""
        path = file_path.resolve()
        if path not in self._files or not parent.session.isinitpath(file_path):
            return None
        self._named.add(path)
        return self._draft(parent, file_path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        outcome = yield
        report = None if outcome.excinfo else outcome.get_result()
        if report is None or not report.passed:
            return
        for node in filter(compat.is_folder, report.result):
            for folder in filter(compat.is_folder, node.listchain()):
                self._folders.setdefault(folder.path.resolve(), folder)
        if collector is collector.session and not self._is_narrowed(collector.config):
            # As arguments they would be dropped, where another argument is a folder above them.
            waiting = [path for path in self._files if path not in self._named]
            report.result += [self._draft(collector, path) for path in waiting]

    def _is_narrowed(self, config: pytest.Config) -> bool:
        """Whether the user typed paths, of which none is a DRAFT's folder or the whole suite."""
        typed = compat.typed_paths(config) if self._is_users_run else []
        for argument in typed:
            place = (config.invocation_params.dir / argument).resolve()
            if self._home.is_relative_to(place) or place == self._root / ".cadence":
                return False
        return bool(typed)

    def _draft(self, parent: pytest.Collector, path: Path) -> DraftFile:
        draft: DraftFile = DraftFile.from_parent(parent, path=path)
        draft.file, draft.find_home = self._files[path.resolve()], self._home_node
        return draft

    def _home_node(self, draft: DraftFile) -> tuple[pytest.Collector, str]:
        """The collector to hang examples below, and the node id of the folder of tests."""
        # pytest would put these on the path for a test module there, but none may be collected.
        for folder in (_import_root(self._home), self._root):
            if str(folder) not in sys.path:
                sys.path.append(str(folder))
        compat.load_conftests(draft.session, self._home)
        for folder in (*reversed(self._home.parents), self._home):
            if folder in self._folders:
                compat.collect_folder(self._folders[folder])  # This brings those inside it.
        compat.share_conftests(draft.config, self._home, draft.path.parent)
        rootdir = draft.config.rootpath.resolve()
        inside = self._home.relative_to(rootdir) if self._home.is_relative_to(rootdir) else Path()
        return self._folders.get(self._home, draft), inside.as_posix()

    @pytest.hookimpl(tryfirst=True)
    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if module := item.getparent(ExampleModule):
            compat.set_nodeid(item, f"{module.draft.nodeid}::{item.nodeid.partition('::')[2]}")
            example_inputs.use_seed(item, self._seed_for(item.config), self._shrinks)

    def _seed_for(self, config: pytest.Config) -> int:
        typed = str(config.getoption("hypothesis_seed", None)) if self._is_users_run else ""
        return int(typed) if typed.isdigit() else self._seed

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Wrapper:
        outcome = yield
        module = pyfuncitem.getparent(ExampleModule)
        if module and outcome.excinfo and example_inputs.is_generated(pyfuncitem):
            nodeid = f"{module.draft.file['path']}::{pyfuncitem.nodeid.partition('::')[2]}"
            seed = self._seed_for(pyfuncitem.config)
            example_inputs.say_how_to_repeat(outcome.excinfo[1], nodeid, seed)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if not _is_retired(item)]


def _is_retired(item: pytest.Item) -> bool:
    """Whether it is a replaced method or parameter set, of an example that otherwise still runs."""
    module = item.getparent(ExampleModule)
    if module is None:
        return False
    name = item.nodeid.partition("::")[2]
    return not {name, name.partition("[")[0]}.isdisjoint(module.draft.file["retired"])


def _import_root(folder: Path) -> Path:
    while (folder / "__init__.py").exists() and folder != folder.parent:
        folder = folder.parent
    return folder


class DraftFile(pytest.File):
    """A DRAFT. Its children are the tests of all its examples."""

    file: ExampleFile
    find_home: Callable[[DraftFile], tuple[pytest.Collector, str]]

    def collect(self) -> Iterator[Node]:
        parent, folder = self.find_home(self)
        source, filename = self.file["source"], str(self.path)
        # Tracebacks and Hypothesis read a test's source from here. Without a time, the entry stays.
        lines = [f"{line}\n" for line in source.split("\n")]
        linecache.cache[filename] = (len(source), None, lines, filename)
        for example in self.file["examples"]:
            # Some versions of pytest find a test's fixtures by the start of its module's node id.
            name = f"{self.file['path'].replace('/', '-')}-{example['first']}"
            nodeid = name if folder == "." else f"{folder}/{name}"
            module = ExampleModule.from_parent(parent, path=self.path, nodeid=nodeid)
            module.draft, module.example, module.name = self, example, self.path.name
            module.add_marker(pytest.mark.ac(example["claim"]))
            module.extra_keyword_matches.add(example["claim"])
            self.ihook.pytest_collectstart(collector=module)
            yield from module.tests()


class ExampleModule(pytest.Module):
    """One example, with names of its own."""

    draft: DraftFile
    example: ExampleCode
    _error: BaseException | None = None

    def tests(self) -> list[Node]:
        """Its tests. If it cannot be loaded they fail, since an error here would stop the run."""
        try:
            return list(self.collect())
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # `pytest.skip` and `sys.exit` raise no Exception.
            self._error = error
        self.obj = self._getobj()
        return list(self.collect())

    def funcnamefilter(self, name: str) -> bool:
        return name in self.example["tests"]

    def classnamefilter(self, name: str) -> bool:
        return name in self.example["tests"]

    def _getobj(self) -> ModuleType:
        example, filename = self.example, str(self.path)
        claim = "".join(filter(str.isalnum, example["claim"]))
        module = ModuleType(f"cadence_example_{claim}_{example['first']}")
        module.__file__ = filename
        sys.modules[module.__name__] = module
        names, margin = vars(module), "\n" * (example["first"] - 1)
        if self._error:
            names["_error"] = self._error
            for name in example["tests"]:
                exec(compile(f"{margin}def {name}(): raise _error", filename, "exec"), names)
            return module
        names.update(example_support.FIXTURES)
        lines = self.draft.file["source"].split("\n")[example["first"] - 1 : example["last"]]
        exec(compat.compile_test(margin + "\n".join(lines), filename, self.config), names)
        if example["awaits"]:
            names.update({name: _run_in_a_loop(names[name]) for name in example["tests"]})
        return module


def _run_in_a_loop(test: Callable[..., Any]) -> Callable[..., None]:
    import asyncio

    @functools.wraps(test)
    def run(**fixtures: object) -> None:
        loop = asyncio.new_event_loop()  # `asyncio.run` would unset the loop of later tests.
        try:
            loop.run_until_complete(test(**fixtures))
        finally:
            loop.close()

    return run
