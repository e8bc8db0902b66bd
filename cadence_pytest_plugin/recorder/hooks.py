"""Writes down what each test did. It judges nothing."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pytest

from cadence_pytest_plugin.protocol import request as requests
from cadence_pytest_plugin.protocol.environment import RECORD_VARIABLE
from cadence_pytest_plugin.protocol.journal import ON_IMPORT, OUTSIDE_TESTS, Journal
from cadence_pytest_plugin.recorder import compat, describe
from cadence_pytest_plugin.recorder.collection import Catalog, Wrapper
from cadence_pytest_plugin.recorder.subprocesses import Subprocesses
from cadence_pytest_plugin.runtime.paths import PathMapper
from cadence_pytest_plugin.runtime.tracer import Tracer

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.replay import Plan
    from cadence_pytest_plugin.runtime.calls import CallWatcher
    from cadence_pytest_plugin.runtime.replay.replayer import Replayer
    from cadence_pytest_plugin.runtime.replay.seeds import SeedCollector
    from cadence_pytest_plugin.runtime.sightings import ValueLister


class Recorder:
    """The pytest hooks that write each test's lines, exceptions and reports to the journal.

    Lines belong to an owner: one stage of a traced test, or the setup of a fixture that tests
    share. A test's "stage" event lists the owners of its shared fixtures, so the engine can credit
    their lines to every test that uses them, and not just to the first.
    """

    def __init__(self, request_path: str) -> None:
        self._request_path = request_path
        self.request = requests.load(request_path)
        self.journal = Journal(self.request["journal"])
        self.paths = PathMapper(self.request)
        self.tracer = Tracer(self.paths, self.journal)
        self.subprocesses = Subprocesses(request_path, self.request["redirect"], self.journal)
        self.catalog = Catalog(self.request, self.paths, self.journal)
        self._running: pytest.Item | None = None
        self._live_fixtures: dict[object, tuple[str, str]] = {}
        """The name and the owner of each shared fixture that is set up now."""
        self._owners = 0
        self._interrupted = False
        self._session: pytest.Session | None = None
        self._clock = time.monotonic  # A test may freeze the module's.
        self._began = self._clock()
        if self.request["stub_missing_names"]:
            self.tracer.home = None  # The base's code may hang or crash the interpreter.
        self.tracer.only_files = frozenset(self.request["only_lines_of"])
        self.calls: CallWatcher | None = None
        self._listers: dict[str, ValueLister | SeedCollector] = {}
        """What else is noted of a traced test's calls, by the name of its event."""
        self._replayer: Replayer | None = None
        if self.request["test_files"] and "replay" not in self.request:
            self._watch_calls()
        self.tracer.watch(self.request["data"])
        self.tracer.trace_threads()
        self.tracer.hide()
        self._between_tests = OUTSIDE_TESTS if self.request.get("all_lines") else None
        """The owner of the lines that run outside any test. Without one, they are not traced."""
        if self._between_tests:
            self.tracer.follow_bodies(OUTSIDE_TESTS)
        if owner := ON_IMPORT if self.request["trace_imports"] else self._between_tests:
            self.tracer.switch(owner)

    def _watch_calls(self) -> None:
        """Each part is imported late, since most runs need none."""
        from cadence_pytest_plugin.runtime.calls import CallWatcher

        calls = self.calls = CallWatcher(self.request, self.paths)
        self.tracer.watcher = calls.on_call
        if self.request["lists_values"]:
            from cadence_pytest_plugin.runtime.sightings import ValueLister

            self._listers["sightings"] = ValueLister(calls.sides, calls.describer)
        if self.request["replay_targets"]:
            from cadence_pytest_plugin.runtime.replay.seeds import SeedCollector

            seeds = SeedCollector(self.request, self.paths, calls.sides, calls.describer)
            self._listers["seeds"] = seeds
        for lister in self._listers.values():
            self.tracer.also_watch(lister.on_call)

    def start_replay(self, plan: Plan) -> None:
        """Make the calls that need no test. The others wait for theirs."""
        from cadence_pytest_plugin.runtime.replay.replayer import Replayer

        self._replayer = Replayer(plan, self.request, self.paths, self.journal)
        self._replayer.run_plain_calls()

    def attach(self, config: pytest.Config) -> None:
        config.pluginmanager.register(self, "cadence-recorder")
        config.pluginmanager.register(self.catalog, "cadence-catalog")
        config.add_cleanup(self.stop)
        if examples := self.request.get("examples"):
            from cadence_pytest_plugin.recorder.examples import ExampleCollection

            wanted = frozenset(self.request["files"])
            files = [file for file in examples["files"] if requests.is_among(file["path"], wanted)]
            root, is_users_run = self.request["root"], not self.request["redirect"]
            collection = ExampleCollection(
                root,
                {**examples, "files": files},
                is_users_run,
                shrinks=not self.request["scratch"],
            )
            config.pluginmanager.register(collection, "cadence-examples")

    def pytest_configure(self, config: pytest.Config) -> None:
        compat.check_options(config)

    def stop(self) -> None:
        self.tracer.close()
        self.subprocesses.close()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, config: pytest.Config) -> None:
        patch = pytest.MonkeyPatch()
        patch.setenv(RECORD_VARIABLE, self._request_path)
        config.add_cleanup(patch.undo)

    # Lines

    def pytest_collectstart(self) -> None:
        self.tracer.trace_threads()

    def pytest_collection_finish(self) -> None:
        if self.tracer.owner == ON_IMPORT:
            self.tracer.switch(self._between_tests)
        if "replay" in self.request:
            self.start_replay(self.request["replay"])

    @contextmanager
    def _tracing_for(self, owner: str) -> Iterator[None]:
        outer = self.tracer.owner
        self.subprocesses.work_for(owner)
        self.tracer.switch(owner)
        try:
            yield
        finally:
            self.tracer.switch(outer)
            self.subprocesses.work_for(None if outer == OUTSIDE_TESTS else outer)

    def stop_tracing(self) -> None:
        self.catalog.traced.clear()
        self.catalog.fixtures.clear()
        if not self.calls:
            self.tracer.close()

    @contextmanager
    def _watching_only(self) -> Iterator[None]:
        """Record a test's calls, and not its lines, which would slow it far more."""
        self.tracer.follows_lines = False
        self.tracer.switch(self._new_owner())
        try:
            yield
        finally:
            self.tracer.switch(None)
            self.tracer.follows_lines = True

    def _new_owner(self) -> str:
        self._owners += 1
        return f"{os.getpid()}.{self._owners}"

    def _stage(self, item: pytest.Item, stage: str) -> Wrapper:
        """Wrap a test's setup, call or teardown: trace it if asked, and note what it raised."""
        nodeid = self.catalog.ids.get(id(item), "")
        if self.calls and stage == "setup":
            self.calls.start_test(self.request["spared"].get(nodeid, ()))
        for lister in self._listers.values() if stage == "setup" else ():
            lister.start_test()
        if self._replayer:
            with self._replayer.during(nodeid):
                result = yield
        elif id(item) in self.catalog.traced:
            owner = self._new_owner()
            names = getattr(item, "fixturenames", ())
            live = self._live_fixtures.values() if stage == "call" else ()
            shared = [its_owner for name, its_owner in live if name in names]
            self.journal.write("stage", id=nodeid, stage=stage, owner=owner, uses=shared)
            with self._tracing_for(owner):
                result = yield
        elif self.request.get("all_lines"):
            # Not as a "stage", so that the checks see the same with and without these lines.
            owner = self._new_owner()
            self.journal.write("other-stage", id=nodeid, owner=owner)
            with self._tracing_for(owner):
                result = yield
        elif self.calls:
            with self._watching_only():
                result = yield
        else:
            result = yield
        if self.calls and (calls := self.calls.take()):
            self.journal.write("calls", id=nodeid, calls=calls)
        for event, lister in self._listers.items():
            if found := lister.take():
                self.journal.write(event, id=nodeid, **{event: found})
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
        wanted = fixturedef.argname in self.catalog.fixtures
        if wanted and fixturedef.scope != "function":
            owner = self._new_owner()
            self._live_fixtures[fixturedef] = (fixturedef.argname, owner)
            with self._tracing_for(owner):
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
        if test := self.catalog.described.get(id(item)):
            self.journal.write(
                "raised", id=test["id"], failure=describe.describe(error, self.paths)
            )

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
        self._running = self.catalog.by_nodeid[item.nodeid] = item
        yield
        self._running = None

    def _reported(self, nodeid: str) -> str | None:
        """Our id for the test that a report is of, or None if its outcome does not matter.

        Tests outside pytest's rootdir may share a node id, and hooks may reword a report's.
        """
        item = self.catalog.by_nodeid.get(nodeid, self._running)
        return self.catalog.described.get(id(item), {}).get("id")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if ours := self._reported(nodeid):
            self._note_missing()  # Now too, since the test may end the process.
            self.journal.write("start", id=ours, at=self._clock())

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        nodeid = self._reported(report.nodeid)
        if nodeid is None or (report.passed and report.when == "setup"):
            return
        outcome: str = report.outcome
        if compat.was_expected_to_fail(report):
            outcome = "xpassed" if report.passed else "xfailed"
        stage = "subtest" if compat.is_subtest(report) else report.when
        if stage != "subtest" or outcome != "passed":
            reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
            ending = {"at": self._clock()} if stage == "teardown" else {}
            self.journal.write(
                "report", id=nodeid, stage=stage, outcome=outcome, reason=reason, **ending
            )

    def pytest_keyboard_interrupt(self) -> None:
        self._interrupted = True  # Also by `pytest.exit`, whatever status it asks for.

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if hasattr(session.config, "workerinput"):
            self._note_imports()
        else:
            self._session = session
            status = pytest.ExitCode.INTERRUPTED if self._interrupted else exitstatus
            self.note_end(int(status), stopped=bool(session.shouldfail or session.shouldstop))

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        """Write the final status, which pytest or a plugin may change until now."""
        if self._session:
            self.journal.write("exit", status=int(self._session.exitstatus))

    def note_end(self, status: int, stopped: bool) -> None:
        self._note_imports()
        cpu, seconds = sum(os.times()[:4]), self._clock() - self._began
        self.journal.write("end", status=status, stopped=stopped, cpu=cpu, seconds=seconds)

    def _note_imports(self) -> None:
        self.paths.look_at_imports()
        self.journal.write("foreign", files=self.paths.loaded_elsewhere)
        self._note_missing()

    def _note_missing(self) -> None:
        if compat.missing:
            self.journal.write("missing", names=sorted(compat.missing))
