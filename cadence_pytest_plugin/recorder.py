"""Writes down what each test did. It judges nothing."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import pytest

from . import RECORD_VARIABLE, facts
from . import plan as plans
from .journal import Journal
from .places import Places
from .spawning import Spawning
from .tracer import Tracer

Wrapper = Generator[None, Any, None]


class Recorder:
    def __init__(self, plan_path: str) -> None:
        self._plan_path = plan_path
        self.plan = plans.load(plan_path)
        self.journal = Journal(self.plan["journal"])
        self.places = Places(self.plan)
        self.tracer = Tracer(self.places, self.journal)
        self.spawning = Spawning(plan_path, self.plan["redirect"], self.journal)
        self.ids: dict[pytest.Item, str] = {}
        self.described: dict[pytest.Item, dict[str, Any]] = {}
        self._collected: list[tuple[pytest.Item, str]] = []
        self._by_nodeid: dict[str, pytest.Item] = {}
        self._running: pytest.Item | None = None
        self._followed: set[pytest.Item] = set()
        self._wanted_fixtures: set[str] = set()
        self._live_fixtures: dict[object, tuple[str, str]] = {}
        self._windows = 0
        self._interrupted = False
        if self.plan["lenient"]:
            self.tracer.home = None  # The base's code may hang or crash the interpreter.
        self.tracer.watch(self.plan["data"])
        self.tracer.follow_threads()
        self.tracer.hide()

    def attach(self, config: pytest.Config) -> None:
        config.pluginmanager.register(self, "cadence-recorder")
        config.add_cleanup(self.stop)

    def stop(self) -> None:
        self.tracer.close()
        self.spawning.close()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, config: pytest.Config) -> None:
        patch = pytest.MonkeyPatch()
        patch.setenv(RECORD_VARIABLE, self._plan_path)
        config.add_cleanup(patch.undo)

    # Collection

    def _identify(self, node: pytest.Item | pytest.Collector) -> str:
        """The node id from the project's root, the same in a scratch copy and under xdist."""
        path = self.places.name_of(str(node.path))
        file, separator, rest = node.nodeid.partition("::")
        if self.plan["scratch"]:
            rest = rest.replace(self.plan["root"], self.plan["mirrors"][0])
        return f"{file if path is None else path}{separator}{rest}"

    def pytest_collectstart(self) -> None:
        self.tracer.follow_threads()

    @pytest.hookimpl(tryfirst=True)
    def pytest_itemcollected(self, item: pytest.Item) -> None:
        # Not in a dict yet: xdist and others change an item's node id, and so its hash.
        self._collected.append((item, self._identify(item)))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        result = yield
        report = None if result.excinfo else result.get_result()
        error = getattr(getattr(report, "call", None), "excinfo", None)
        if report is not None and not report.passed and error:
            self.note_uncollected(self._identify(collector), error.value, report.skipped)

    def note_uncollected(self, where: str, error: BaseException, skipped: bool = False) -> None:
        failure = facts.describe(error, self.places)
        self.journal.write("uncollected", id=where, skipped=skipped, failure=failure)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Wrapper:
        yield
        self.ids = dict(self._collected)
        for item in items:
            if item not in self.ids:
                self.ids[item] = self._identify(item)
        self._describe(set(items))
        self.places.look_at_imports()  # Now, before a test can mock the file system.
        if getattr(config, "workerinput", {}).get("workerid", "gw0") == "gw0":
            self.journal.write("collected", tests=list(self.described.values()))
        if self.plan["only"]:
            also = set(self.plan["also"])
            keep = {
                item
                for item in items
                if item in self._followed or also.intersection(plans.prefixes(self.ids[item]))
            }
            config.hook.pytest_deselected(items=[item for item in items if item not in keep])
            items[:] = [item for item in items if item in keep]

    def _describe(self, selected: set[pytest.Item]) -> None:
        selectors, edited = set(self.plan["selectors"]), set(self.plan["edited"])
        # A function may have thousands of rows, so what they share is worked out once.
        for (file, names), group in groupby(self.ids.items(), lambda row: _function(row[1])):
            rows = list(group)
            first = rows[0][0]
            written = facts.written_claims(first, names)
            scenario = facts.scenario_of(first, self.places)
            names_all = not selectors.isdisjoint(plans.prefixes(f"{file}::{names}"))
            names_all = names_all or bool(scenario and scenario[0] in selectors)
            for item, nodeid in rows:
                claims, named = (
                    facts.marked_claims(item) + written,
                    names_all or nodeid in selectors,
                )
                if claims or named or self.plan["suite"]:
                    test = {"id": nodeid, "selected": item in selected, "claims": claims}
                    test |= {"scenario": scenario} if scenario else {}
                    self._add(item, test, named, edited)

    def _add(self, item: pytest.Item, test: dict[str, Any], named: bool, edited: set[str]) -> None:
        test |= facts.definition_of(item, self.places)
        touched = not edited.isdisjoint([test["id"].partition("::")[0], test.get("path")])
        if touched and hasattr(item, "callspec"):
            test["row"] = facts.digest_of_row(item.callspec.params, self.plan["root"])
        if named or any(self._may_count(name, touched, item) for name, _ in test["claims"]):
            self._followed.add(item)
            self._wanted_fixtures.update(getattr(item, "fixturenames", ()))
        self._by_nodeid[item.nodeid] = item
        self.described[item] = test

    def _may_count(self, claim: str, touched: bool, item: pytest.Item) -> bool:
        draft, _, _ = claim.rpartition("/")
        if not self.plan["draft"] or not draft:
            # Rows may come from a data file, so they can be new in a module that is not.
            return bool(self.plan["draft"]) and (touched or hasattr(item, "callspec"))
        return self.plan["draft"] in (draft, "*")

    # Lines

    @contextmanager
    def _window(self, owner: str) -> Iterator[None]:
        outer = self.tracer.owner
        self.spawning.work_for(owner)
        self.tracer.switch(owner)
        try:
            yield
        finally:
            self.tracer.switch(outer)
            self.spawning.work_for(outer)

    def stop_tracing(self) -> None:
        self._followed.clear()
        self._wanted_fixtures.clear()
        self.tracer.close()

    def _new_owner(self) -> str:
        self._windows += 1
        return f"{os.getpid()}.{self._windows}"

    def _stage(self, item: pytest.Item, stage: str) -> Wrapper:
        if item in self._followed:
            owner = self._new_owner()
            names = getattr(item, "fixturenames", ())
            live = self._live_fixtures.values() if stage == "call" else ()
            shared = [fixture for name, fixture in live if name in names]
            self.journal.write("stage", id=self.ids[item], stage=stage, owner=owner, uses=shared)
            with self._window(owner):
                result = yield
        else:
            result = yield
        self._note_error(item, result)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Wrapper:
        return (yield from self._stage(item, "setup"))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Wrapper:
        return (yield from self._stage(item, "call"))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        return (yield from self._stage(item, "teardown"))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Wrapper:
        wanted = fixturedef.argname in self._wanted_fixtures
        if wanted and fixturedef.scope != "function":
            owner = self._new_owner()
            self._live_fixtures[fixturedef] = (fixturedef.argname, owner)
            with self._window(owner):
                yield
        else:
            yield

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        self._live_fixtures.pop(fixturedef, None)

    # Outcomes. Exceptions are noted below every other hook, and reports above them, so that the
    # engine can tell when something in between turned a failure into a pass.

    def _note_error(self, item: pytest.Item, result: Any) -> None:
        if result.excinfo:
            self._note_raised(item, result.excinfo[1])

    def _note_raised(self, item: pytest.Item, error: BaseException) -> None:
        if item in self.described:
            failure = facts.describe(error, self.places)
            self.journal.write("raised", id=self.ids[item], failure=failure)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Item) -> Wrapper:
        self._note_error(pyfuncitem, (yield))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        yield
        if call.excinfo:  # unittest's failures and subtests' are first seen here.
            self._note_raised(item, call.excinfo.value)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._running = self._by_nodeid[item.nodeid] = item
        yield
        self._running = None

    def _reported(self, nodeid: str) -> str | None:
        """Tests outside pytest's rootdir may share a node id, and hooks may reword a report's."""
        item = self._by_nodeid.get(nodeid, self._running)
        return self.ids[item] if item in self.described else None

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if ours := self._reported(nodeid):
            self.journal.write("start", id=ours)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        nodeid = self._reported(report.nodeid)
        if nodeid is None or (report.passed and report.when == "setup"):
            return
        outcome: str = report.outcome
        if hasattr(report, "wasxfail"):
            outcome = "xpassed" if report.passed else "xfailed"
        stage = "subtest" if hasattr(report, "context") else report.when
        if stage != "subtest" or outcome != "passed":
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
            self.journal.write("report", id=nodeid, stage=stage, outcome=outcome, reason=reason)

    def pytest_keyboard_interrupt(self) -> None:
        self._interrupted = True  # Also by `pytest.exit`, whatever status it asks for.

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if hasattr(session.config, "workerinput"):
            self._note_imports()
        else:
            status = pytest.ExitCode.INTERRUPTED if self._interrupted else exitstatus
            self.note_end(int(status), stopped=bool(session.shouldfail or session.shouldstop))

    def note_end(self, status: int, stopped: bool) -> None:
        self._note_imports()
        self.journal.write("end", status=status, stopped=stopped, cpu=sum(os.times()[:4]))

    def _note_imports(self) -> None:
        self.places.look_at_imports()
        self.journal.write("foreign", files=self.places.foreign)


def _function(nodeid: str) -> tuple[str, str]:
    """The file and the names in a node id, without the row."""
    file, _, rest = nodeid.partition("::")
    return file, rest.partition("[")[0]
