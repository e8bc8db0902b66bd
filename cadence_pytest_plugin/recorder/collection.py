"""The tests that were collected: their ids, what they claim, and which of them to follow."""

from __future__ import annotations

from collections.abc import Generator
from itertools import groupby
from typing import TYPE_CHECKING, Any

import pytest

from cadence_pytest_plugin.protocol.nodeid import prefixes
from cadence_pytest_plugin.protocol.request import is_among
from cadence_pytest_plugin.recorder import compat, describe

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.journal import Journal
    from cadence_pytest_plugin.protocol.request import RunRequest
    from cadence_pytest_plugin.runtime.paths import PathMapper

Wrapper = Generator[None, Any, None]


class Catalog:
    """Items go by `id()`: xdist and others reword a node id, which changes the item's hash."""

    def __init__(self, request: RunRequest, places: PathMapper, journal: Journal) -> None:
        self._request, self._places, self._journal = request, places, journal
        self._selectors, self._edited = set(request["selectors"]), set(request["edited"])
        self._aliases = request["aliases"]
        # pytest also collects every file that `testpaths` or an argument names, wanted or not.
        self._files = frozenset(request["files"])
        self._items: list[pytest.Item] = []
        self._renamed: set[int] = set()
        self.ids: dict[int, str] = {}
        self.described: dict[int, dict[str, Any]] = {}
        """The tests whose outcomes matter."""
        self.traced: set[int] = set()
        """Those whose lines matter too."""
        self.fixtures: set[str] = set()
        """What the followed ones use."""
        self.by_nodeid: dict[str, pytest.Item] = {}

    def _identify(self, node: pytest.Item | pytest.Collector) -> str:
        """The node id from the project's root, the same in a scratch copy and under xdist."""
        path = self._places.name_of(str(node.path))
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
        if report is not None and not report.passed and (error := compat.collection_error(report)):
            self.note_uncollected(self._identify(collector), error, report.skipped)

    def note_uncollected(self, where: str, error: BaseException, skipped: bool = False) -> None:
        failure = describe.describe(error, self._places)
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
        for (file, names), rows in groupby(self._items, self._function_of):
            if is_among(file, self._files):
                self._describe(file, names, list(rows), selected)
        self._places.look_at_imports()  # Now, before a test can mock the file system.
        if getattr(config, "workerinput", {}).get("workerid", "gw0") == "gw0":
            self._journal.write("collected", tests=list(self.described.values()))
        if self._request["only"]:
            also = set(self._request["run_untraced"])
            kept = self.traced | {k for k in selected if also.intersection(prefixes(self.ids[k]))}
            config.hook.pytest_deselected(items=[item for item in items if id(item) not in kept])
            items[:] = [item for item in items if id(item) in kept]

    def _function_of(self, item: pytest.Item) -> tuple[str, str]:
        file, _, rest = self.ids[id(item)].partition("::")
        return file, rest.partition("[")[0]

    def _restore_known_ids(self) -> None:
        """Rows whose ids are new take, in order, the ids that an earlier run had and this lacks."""
        known_rows = self._request.get("rows", {})
        rows: dict[str, list[int]] = {function: [] for function in known_rows}
        for item in self._items if rows else ():
            rows.get("::".join(self._function_of(item)), []).append(id(item))
        for function, keys in rows.items():
            known, found = set(known_rows[function]), {self.ids[key] for key in keys}
            lacking = [nodeid for nodeid in known_rows[function] if nodeid not in found]
            strangers = [key for key in keys if self.ids[key] not in known]
            if len(lacking) == len(strangers):
                self.ids.update(zip(strangers, lacking, strict=True))
                self._renamed.update(strangers)

    def _describe(self, file: str, names: str, rows: list[pytest.Item], selected: set[int]) -> None:
        """A function may have thousands of rows, so what they share is worked out once."""
        written = describe.written_claims(rows[0], names)
        scenario = describe.scenario_of(rows[0], self._places)
        selectors = [*prefixes(f"{file}::{names}"), *(scenario or ())[:1]]
        all_named = not self._selectors.isdisjoint(selectors)
        first_row = compat.row_of(rows[0])
        shared: dict[str, Any] = {"scenario": scenario} if scenario else {}
        if first_row and describe.has_indirect_row(rows[0], first_row):
            shared["indirect_row"] = True
        for item in rows:
            nodeid, claims = self.ids[id(item)], describe.marked_claims(item) + written
            named = all_named or nodeid in self._selectors
            if claims or named or self._request["suite"]:
                test = {"id": nodeid, "selected": id(item) in selected, "claims": claims}
                self._add(item, test | shared, named)

    def _add(self, item: pytest.Item, test: dict[str, Any], named: bool) -> None:
        test |= describe.definition_of(item, self._places)
        touched = not self._edited.isdisjoint([test["id"].partition("::")[0], test.get("path")])
        if touched and (row := compat.row_of(item)):
            test["row"] = describe.digest_of_row(row.values, self._request)
        if id(item) in self._renamed:
            test["renamed"] = True
        if named or any(self._may_count(name, touched, item) for name, _ in test["claims"]):
            self.traced.add(id(item))
            self.fixtures.update(getattr(item, "fixturenames", ()))
        self.by_nodeid[item.nodeid] = item
        self.described[id(item)] = test

    def _may_count(self, claim: str, touched: bool, item: pytest.Item) -> bool:
        draft, _, _ = claim.rpartition("/")
        if not self._request["draft"] or not draft:
            # Rows may come from a data file, so they can be new in a module that is not.
            return bool(self._request["draft"]) and (touched or compat.row_of(item) is not None)
        return self._request["draft"] in (draft, "*")
