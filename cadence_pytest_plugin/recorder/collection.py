"""The tests that were collected: their ids, what they claim, and which of them to trace."""

from __future__ import annotations

from collections.abc import Generator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import pytest

from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import prefixes
from cadence_pytest_plugin.protocol.request import is_among
from cadence_pytest_plugin.recorder import compat, describe

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.journal import Journal
    from cadence_pytest_plugin.protocol.request import RunRequest
    from cadence_pytest_plugin.runtime.paths import PathMapper

Wrapper = Generator[None, Any, None]


class Catalog:
    """The pytest hooks of collection. They describe the tests, and deselect those not asked for.

    Items are keyed by `id()`: xdist and others reword a node id, which changes the item's hash.
    """

    def __init__(self, request: RunRequest, paths: PathMapper, journal: Journal) -> None:
        self._request, self._paths, self._journal = request, paths, journal
        self._selectors, self._edited = set(request["selectors"]), set(request["edited"])
        self._aliases = request["aliases"]
        # pytest also collects every file that `testpaths` or an argument names, wanted or not.
        self._files = frozenset(request["files"])
        self._items: list[pytest.Item] = []
        self._renamed: set[int] = set()
        self.ids: dict[int, str] = {}
        """Our node id for every item."""
        self.described: dict[int, dict[str, Any]] = {}
        """The tests whose outcomes matter."""
        self.traced: set[int] = set()
        """Those whose lines matter too."""
        self.fixtures: set[str] = set()
        """The names of the fixtures that the traced tests use."""
        self.by_nodeid: dict[str, pytest.Item] = {}

    def _identify(self, node: pytest.Item | pytest.Collector) -> str:
        """The node id from the project's root, the same in a scratch copy and under xdist."""
        path = self._paths.name_of(str(node.path))
        file, separator, rest = node.nodeid.partition("::")
        for ours, real in self._aliases.items():
            rest = rest.replace(ours, real)
        return f"{file if path is None else path}{separator}{rest}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if id(item) not in self.ids:
            self._items.append(item)
            self.ids[id(item)] = self._identify(item)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        result = yield
        report = None if result.excinfo else result.get_result()
        if report is None or report.passed:
            return
        if error := compat.collection_error(report):
            self.note_uncollected(self._identify(collector), error, report.skipped)

    def note_uncollected(self, where: str, error: BaseException, skipped: bool = False) -> None:
        failure = describe.describe(error, self._paths)
        self._journal.write("uncollected", id=where, skipped=skipped, failure=failure)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Wrapper:
        yield
        for item in items:
            self.pytest_itemcollected(item)  # A hook may have added it.
        selected = set(map(id, items))
        self._restore_known_ids()
        for (file, names), of_function in groupby(self._items, self._function_of):
            if is_among(file, self._files):
                self._describe(file, names, list(of_function), selected)
        self._paths.look_at_imports()  # Now, before a test can mock the file system.
        # Each of xdist's workers collects the same tests, so only the first writes them down.
        if getattr(config, "workerinput", {}).get("workerid", "gw0") == "gw0":
            self._journal.write("collected", tests=list(self.described.values()))
        if self._request["only"]:
            self._deselect_the_rest(config, items)

    def _deselect_the_rest(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        untraced = set(self._request["run_untraced"])
        kept: list[pytest.Item] = []
        dropped: list[pytest.Item] = []
        for item in items:
            if id(item) in self.traced or not untraced.isdisjoint(prefixes(self.ids[id(item)])):
                kept.append(item)
            else:
                dropped.append(item)
        config.hook.pytest_deselected(items=dropped)
        items[:] = kept

    def _function_of(self, item: pytest.Item) -> tuple[str, str]:
        """The item's file, and the rest of its id without the parameter set."""
        file, _, rest = self.ids[id(item)].partition("::")
        return file, rest.partition("[")[0]

    def _restore_known_ids(self) -> None:
        """Give parameter sets with new ids, in order, the ids that an earlier run had and this lacks.

        An id that is made from a random value or the time differs at each collection.
        """
        known_ids = self._request.get("rows", {})
        if not known_ids:
            return
        keys_by_function: dict[str, list[int]] = {}
        for item in self._items:
            function = "::".join(self._function_of(item))
            if function in known_ids:
                keys_by_function.setdefault(function, []).append(id(item))
        for function, keys in keys_by_function.items():
            known, found = set(known_ids[function]), {self.ids[key] for key in keys}
            lacking = [nodeid for nodeid in known_ids[function] if nodeid not in found]
            unknown = [key for key in keys if self.ids[key] not in known]
            if len(lacking) == len(unknown):
                self.ids.update(zip(unknown, lacking, strict=True))
                self._renamed.update(unknown)

    def _describe(
        self, file: str, names: str, items: list[pytest.Item], selected: set[int]
    ) -> None:
        """Describe one function's items. There may be thousands, so what they share is read once."""
        # An example belongs to the criterion that it stands under, whatever its name.
        written = [] if is_draft(file) else describe.written_claims(items[0], names)
        scenario = describe.scenario_of(items[0], self._paths)
        selectors = [*prefixes(f"{file}::{names}"), *(scenario or ())[:1]]
        all_named = not self._selectors.isdisjoint(selectors)
        first_set = compat.parameter_set_of(items[0])
        shared: dict[str, Any] = {"scenario": scenario} if scenario else {}
        if first_set and describe.has_indirect_parameters(items[0], first_set):
            shared["indirect_row"] = True
        for item in items:
            nodeid, claims = self.ids[id(item)], describe.marked_claims(item) + written
            named = all_named or nodeid in self._selectors
            if claims or named or self._request["suite"]:
                test = {"id": nodeid, "selected": id(item) in selected, "claims": claims}
                self._add(item, test | shared, named)

    def _add(self, item: pytest.Item, test: dict[str, Any], named: bool) -> None:
        """Keep its description, and trace it if the request names it or a claim of its may count."""
        test |= describe.definition_of(item, self._paths)
        is_edited = not self._edited.isdisjoint([test["id"].partition("::")[0], test.get("path")])
        parameter_set = compat.parameter_set_of(item) if is_edited else None
        if parameter_set:
            test["row"] = describe.digest_of_parameters(parameter_set.values, self._request)
        if id(item) in self._renamed:
            test["renamed"] = True
        if named or any(self._may_count(name, is_edited, item) for name, _ in test["claims"]):
            self.traced.add(id(item))
            self.fixtures.update(getattr(item, "fixturenames", ()))
        self.by_nodeid[item.nodeid] = item
        self.described[id(item)] = test

    def _may_count(self, claim: str, is_edited: bool, item: pytest.Item) -> bool:
        """Whether the engine may link the test to the DRAFT by this claim."""
        wanted, claimed = self._request["draft"], claim.rpartition("/")[0]
        if not wanted:
            return False
        if claimed:
            return wanted in (claimed, "*")
        # A bare id counts only on a new test. Parameter sets may come from a data file, so they
        # can be new in a module that is not.
        return is_edited or compat.parameter_set_of(item) is not None
