"""Runs the tests of a project's Node packages: in the user's tree, and on variants in the sandbox."""

import posixpath
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Protocol

from cadence.evidence.change.diff import Change
from cadence.evidence.javascript.source import Source
from cadence.evidence.language.units import UnitKind
from cadence.evidence.runs.merging import merged_records, merged_runs
from cadence.evidence.runs.node.failures import Failures
from cadence.evidence.runs.node.journal import Journal, key_of
from cadence.evidence.runs.node.probes import Probes
from cadence.evidence.runs.node.records import RecordReader
from cadence.evidence.runs.node.selection import NO_TEST, NodeSelection
from cadence.evidence.runs.requests import only_these
from cadence.model.record import Frame, Read, Record, RunFault, Test
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.limits import Limits
from cadence.sandbox.node_server import JobRun, NodeServer
from cadence.sandbox.sandbox import Sandbox
from cadence.sandbox.variant import CONTROL, TestRun, Variant, with_denials
from cadence.workspace import processes
from cadence.workspace.node.launch import Job, Mailbox, results_in
from cadence.workspace.node.packages import MANIFEST, NodePackage
from cadence.workspace.node.scripts import TestCommand
from cadence.workspace.runner import Runner, SuiteRun
from cadence_pytest_plugin.protocol.nodeid import prefixes

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest


class Bench(Protocol):
    """What the runner needs of the `Executor` that holds it."""

    change: Change
    runner: Runner
    request: "RunRequest"
    full: bool

    @property
    def watching(self) -> "RunRequest": ...
    def sandbox_for_node(self) -> Sandbox: ...


class NodeRunner:
    """Answers the same requests as pytest's recorder, for the tests that are not pytest's.

    Nothing in the user's tree is instrumented, so a run there gives only outcomes. Lines come from
    a second run, in the sandbox, of just the tests whose lines are needed.
    """

    def __init__(self, bench: Bench, stack: ExitStack) -> None:
        self._bench, self._change, self._runner = bench, bench.change, bench.runner
        self._stack, self._sandbox = stack, cache(bench.sandbox_for_node)
        self.selection = NodeSelection(bench.change)
        self.probes = Probes(bench.change)
        self._server = cache(self._new_server)
        self._known: dict[str, Test] = {}
        """Every test that some run has named."""
        self._whole: Record | None = None
        """The run of every test that may meet a changed script, once it was needed."""

    # In the user's tree

    def run_in_tree(self, request: "RunRequest") -> SuiteRun | None:
        """None if the request asks for none of these tests."""
        start, jobs = time.monotonic(), self.selection.jobs(request, self._known)
        if not jobs:
            return None
        record = merged_records([self._in_tree(package, job) for package, job in jobs.items()])
        seconds = time.monotonic() - start
        # "" asks for the lines of all, which `following_the_change` gets once they are needed.
        selectors, traced = set(request["selectors"]) - {""}, set()
        for nodeid, test in record.tests.items():
            is_claimed = request["draft"] and test.claims and not self._bench.full
            if test.outcome == "passed" and (is_claimed or _is_selected(nodeid, selectors)):
                traced.add(test.path)
        if traced:
            record = _with_lines(record, self._followed(self._bench.watching, traced, record))
        return SuiteRun(record, seconds)

    def following_the_change(self, suite: Record) -> Record:
        """The suite's record, with the lines of the changed scripts that each test runs."""
        change = self._change
        paths = {
            each.unit.path for each in change.measured_units if change.is_script(each.unit.path)
        }
        files = {test.path for test in suite.tests.values() if change.runs_on_node(test.path)}
        if not (paths and files):
            return suite
        if self._whole is None:
            users = [change.javascript.imports.users_of([path], files) for path in paths]
            # If no test seems to import a file, our guess may be wrong, and so all get their turn.
            wanted = set().union(*users) if all(users) else files
            self._whole = self._followed(self._bench.request, wanted, suite)
        lost = self._whole if self._whole.ended_early else suite
        return replace(_with_lines(suite, self._whole), status=lost.status)

    def _followed(self, request: "RunRequest", files: Collection[str], suite: Record) -> Record:
        self._runner.announce("Following the tests' lines in a copy of the project")
        limits, request = Limits(60 + 20 * suite.seconds), only_these(request, sorted(files))
        return merged_runs(
            self.run_in_copy(request, CONTROL, Conditions(real_home=True), limits)
        ).record

    def _get_ready(self, package: NodePackage) -> None:
        """While the suite runs: starts the sandbox's runner, and instruments the changed tests."""
        tests = [file.path for file in self._change.tests if self._change.is_script(file.path)]
        if self._bench.full and package in map(self._change.node.home_of, tests):
            self._server(package).start(self._command(package, {}))
            self.probes.follow(tests)
            self.probes.laid_over(CONTROL)

    def _in_tree(self, package: NodePackage, job: Job) -> Record:
        root, start = self._change.root, time.monotonic()
        mailbox = Mailbox(self._runner.new_folder(), root, package, self._command(package, {}))
        journal, log = mailbox.post(job), mailbox.folder / "log"
        words, env = mailbox.command_line(is_copy=False), mailbox.environment(is_copy=False)
        with processes.started(words, mailbox.working_folder, env, log) as process:
            self._get_ready(package)
            processes.wait(process, None, self._runner.tick)
        results = results_in(journal)
        if results is None:
            return _ended_early(package, processes.tail(log))
        reader = RecordReader(
            root, self._sources_of({}), Failures(self._change, root, is_base=False)
        )
        return self._finished(reader.record(results, package.title), job, time.monotonic() - start)

    # In the sandbox

    def run_in_copy(
        self, request: "RunRequest", variant: Variant, conditions: Conditions, limits: Limits
    ) -> list[TestRun]:
        """A run for each package that has some of the request's tests."""
        runs = []
        for package, job in self.selection.jobs(request, self._known).items():
            job = self._with_details(job, request, variant)
            laid = self._with_stubs(variant) if request["stub_missing_names"] else variant
            is_watched = bool(request["test_files"] or request["selectors"])
            if request["test_files"]:
                self.probes.follow(filter(self._change.is_script, job.files or ()))
            laid = self.probes.laid_over(laid) if is_watched else laid
            server, command = self._server(package), self._command(package, variant.files)
            ran = server.run(job, laid, command, conditions, limits)
            runs.append(self._read(package, job, variant, ran, request))
        return runs

    def _new_server(self, package: NodePackage) -> NodeServer:
        return NodeServer(self._sandbox(), package, self._stack)

    def _with_details(self, job: Job, request: "RunRequest", variant: Variant) -> Job:
        spared = {
            key_of(self._known[n]): keys for n, keys in variant.spared.items() if n in self._known
        }
        return replace(
            job,
            records_calls=bool(request["test_files"]),
            lists_values=request["lists_values"],
            spared=spared,
            seconds=request["cpu_seconds"],
        )

    def _with_stubs(self, variant: Variant) -> Variant:
        """A new script is empty on the base, so that a file which imports it still loads.

        One that a deleted script's imports may lead to, as `cart.ts` for `cart/index.ts`, stays away.
        """
        change, files = self._change, dict(variant.files)
        gone = [path for path, file in change.files.items() if file.new is None]
        stems = {posixpath.splitext(path)[0].removesuffix("/index") for path in gone}
        for path, contents in variant.files.items():
            is_new = contents is None and change.is_script(path) and change.is_product(path)
            if is_new and posixpath.splitext(path)[0].removesuffix("/index") not in stems:
                files[path] = b""
        return replace(variant, files=files)

    def _read(
        self, package: NodePackage, job: Job, variant: Variant, ran: JobRun, request: "RunRequest"
    ) -> TestRun:
        if ran.journal is None:
            return TestRun(_ended_early(package, str(ran.denials[0])), 0, ran.denials)
        root = self._server(package).root
        failures = Failures(self._change, root, variant.has_base_code)
        journal = Journal(ran.journal, self.probes, failures)
        selectors = {*request["selectors"], *request["run_untraced"]}
        if (results := results_in(ran.journal)) is None:
            tests = self._when_it_died(journal, selectors, package)
            record = replace(_ended_early(package, ran.output), tests=tests)
        else:
            reader = RecordReader(root, self._sources_of(variant.files), failures, journal)
            record = self._finished(
                reader.record(results, package.title), job, ran.seconds, selectors
            )
        # A result of another version than the variant's says nothing of the variant.
        stale = dict.fromkeys(journal.stale, f"{package.title}'s cache")
        record = with_denials(replace(record, loaded_elsewhere=stale), ran.denials)
        is_reached = journal.reached and not stale
        return TestRun(record, ran.seconds, ran.denials, ran.services, ran.exceeded, is_reached)

    def _when_it_died(
        self, journal: Journal, selectors: Collection[str], package: NodePackage
    ) -> dict[str, Test]:
        """The test that was running has crashed. Nothing is known of the others."""
        tests = {}
        for nodeid, known in self._known.items():
            if package.holds(known.path) and _is_selected(nodeid, selectors):
                test = Test(nodeid, path=known.path, name=known.name, titles=known.titles)
                has_crashed = journal.has_ended(test) is False
                tests[nodeid] = replace(test, outcome="crashed") if has_crashed else test
        return tests

    @property
    def has_run(self) -> bool:
        return bool(self._known)

    # Both

    def _command(self, package: NodePackage, files: Mapping[str, bytes | None]) -> TestCommand:
        manifest = posixpath.join(package.folder, MANIFEST)
        return package.command(files.get(manifest) or self._change.contents(manifest))

    def _sources_of(self, files: Mapping[str, bytes | None]) -> Callable[[str], Source | None]:
        def source_of(path: str) -> Source | None:
            data = files[path] if path in files else self._change.contents(path)
            return (
                self._change.javascript.parsed(path, data) if self._change.is_script(path) else None
            )

        return source_of

    def _finished(
        self, record: Record, job: Job, seconds: float, selectors: Collection[str] = ("",)
    ) -> Record:
        """The record, less the tests that the job's pattern skipped, and with what each one reads."""
        tests = {}
        for nodeid, test in record.tests.items():
            if job.pattern == NO_TEST:
                tests[nodeid] = replace(test, outcome="not-run")
            elif not job.pattern or test.outcome != "skipped" or _is_selected(nodeid, selectors):
                tests[nodeid] = replace(test, reads=self._data_read_by(test.path))
        self._known |= tests
        # The product imports them, so to search their text is not all that a test does.
        reads = tuple(Read(path, (Frame(path, 0),)) for path in self._data)
        return replace(record, tests=tests, reads=reads, seconds=seconds, cpu_seconds=seconds)

    @cached_property
    def _data(self) -> frozenset[str]:
        """The changed files that are no scripts, and that one may import: JSON, or a component."""
        units = (changed.unit for changed in self._change.measured_units)
        paths = (unit.path for unit in units if unit.kind is UnitKind.DATA_FILE)
        return frozenset(filter(self._change.javascript.is_imported, paths))

    @cached_property
    def _data_read_by(self) -> Callable[[str], frozenset[str]]:
        imports, data = self._change.javascript.imports, self._data
        return cache(lambda path: data.intersection(imports.reached_from([path])) if data else data)


def _with_lines(suite: Record, followed: Record) -> Record:
    tests = dict(suite.tests)
    for nodeid in tests.keys() & followed.tests.keys():
        copied = followed.tests[nodeid]
        is_alike = copied.outcome == tests[nodeid].outcome
        gap = (
            ""
            if is_alike
            else "it does not pass in a copy of the project, where lines are followed"
        )
        tests[nodeid] = replace(
            tests[nodeid], lines=copied.lines, own_lines=copied.own_lines, trace_gap=gap
        )
    return replace(suite, tests=tests)


def _is_selected(nodeid: str, selectors: Collection[str]) -> bool:
    return any(selector in selectors for selector in prefixes(nodeid))


def _ended_early(package: NodePackage, output: str) -> Record:
    said = " / ".join(filter(None, map(str.strip, output.splitlines()[-3:]))) or "it gave no reason"
    step = "Run the package's own tests, and fix what stops them: a run that dies proves nothing."
    fault = RunFault(f"{package.title} ended early ({said})", step)
    return Record(fault=fault, output=output, runner=package.title)
