"""Where tests and commands run: in the user's tree, or in the sandbox."""

import gc
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cadence.errors import CadenceError
from cadence.evidence.change.diff import Change, ChangedFile
from cadence.evidence.runs.merging import merged_records, merged_runs
from cadence.hookspecs import Ran
from cadence.model.config import Config
from cadence.model.record import Record, Test
from cadence.workspace import processes
from cadence.workspace.processes import Progress
from cadence.workspace.runner import Runner, SuiteRun
from cadence_pytest_plugin.protocol.nodeid import file_of
from cadence_pytest_plugin.protocol.request import drafts_of

if TYPE_CHECKING:
    from cadence.evidence.runs.node.runner import NodeRunner
    from cadence.sandbox.command import SandboxedCommand
    from cadence.sandbox.conditions import Conditions
    from cadence.sandbox.copying.snapshot import Snapshot
    from cadence.sandbox.limits import Limits
    from cadence.sandbox.sandbox import Sandbox
    from cadence.sandbox.variant import CommandRun, TestRun, Variant
    from cadence_pytest_plugin.protocol.request import RunRequest

COMMAND_SECONDS = 1800
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_MIGRATION = re.compile(r"(^|/)(migrations?|migrate|alembic)/|\.sql$", re.IGNORECASE)
_SCHEMA = re.compile(rb"(?i)\b(?:create|alter|drop) table\b.*")


def is_migration(file: ChangedFile) -> bool:
    """Whether the file may change a database's schema.

    It goes by the folders that Django, Alembic, Rails and Flyway use, as in
    `shop/migrations/0002_price.py`, or else by a changed `CREATE TABLE` or the like in any file.
    """
    has_new_schema = _SCHEMA.findall(file.old or b"") != _SCHEMA.findall(file.new or b"")
    return has_new_schema or bool(_MIGRATION.search(file.path))


class Executor:
    """Holds what all the runs of one command share. A plugin sees it as a `Workbench`.

    It starts with the user's tree alone, which is enough for four checks. `open_sandbox` makes it
    `full`. The sandbox is imported late, since a four-check run has no use for it.
    """

    sandbox: "Sandbox"
    snapshot: "Snapshot"
    """Both only once it is `full`."""

    def __init__(
        self,
        change: Change,
        request: "RunRequest",
        config: Config,
        runner: Runner,
        stack: ExitStack,
    ) -> None:
        self.change = change
        self.config = config
        self.runner = runner
        self.request: RunRequest = {**request, "redirect": True}
        """What the recorder is asked in every run. A run adds the tests that it wants."""
        self.full = False
        self.may_reuse = False
        """Whether an earlier command's findings may stand. What CI relies on never sets it."""
        self.records_all_lines = False
        """Whether the suite's run is to record every line, for `--coverage-data`."""
        self.commands_in_tree: list[str] = []
        """The shell commands that ran in the user's tree, and so may have written there."""
        self._stack = stack
        self._commands: dict[str, SandboxedCommand[CommandRun]] = {}

    @cached_property
    def has_migration(self) -> bool:
        """Whether the work may change a database, so that the base could meet today's schema."""
        return any(is_migration(file) for file in self.change.product)

    @property
    def watching(self) -> "RunRequest":
        """The request, with each test's calls recorded too, and whether it reads changed source."""
        sources = [file.path for file in self.change.product if file.is_python]
        return {
            **self.request,
            "test_files": self._test_files,
            "data": [*self.change.data, *sources],
        }

    @contextmanager
    def looking_closely(
        self, lists_values: bool, replay_targets: dict[str, dict[str, list[int]]]
    ) -> Iterator[None]:
        """Runs that start meanwhile note more of their traced tests' calls, which is slow."""
        self.request |= {"lists_values": lists_values, "replay_targets": replay_targets}
        try:
            yield
        finally:
            self.request |= {"lists_values": False, "replay_targets": {}}

    @cached_property
    def _test_files(self) -> list[str]:
        python = [path for path in self.change.layout.files if path.endswith(".py")]
        # Calls are recorded only if the list has something, and doctests need no file of tests.
        tests = [path for path in python if self.change.is_test_side(path)]
        return [*tests, *drafts_of(self.request)] or ["<doctest>"]

    def open_sandbox(self, snapshot: "Snapshot") -> None:
        """Starts to copy the snapshot in the background, while the suite runs in the tree."""
        self.sandbox = self._new_sandbox(snapshot)
        if self._has_pytest:
            self.sandbox.start_copying(self._stack.enter_context(ThreadPoolExecutor(1)))
        self.snapshot, self.full = snapshot, True
        # Records hold many objects and no cycles, so the usual searches for garbage are wasted.
        self._stack.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    def _new_sandbox(self, snapshot: "Snapshot") -> "Sandbox":
        from cadence.sandbox.sandbox import ChangeFacts, Sandbox

        deleted = [name for name, file in self.change.files.items() if file.new is None]
        facts = ChangeFacts(deleted, self.has_migration)
        return Sandbox(snapshot, self.runner, self.request, self.config, facts)

    # Tests, each on its own runner

    @cached_property
    def node(self) -> "NodeRunner | None":
        """None for a project with neither Vitest nor Jest."""
        if not self.change.node.packages:
            return None
        from cadence.evidence.runs.node.runner import NodeRunner

        return NodeRunner(self, self._stack)

    def sandbox_for_node(self) -> "Sandbox":
        """Only a copy is instrumented, so Node's tests need one even for four checks."""
        if self.full:
            return self.sandbox
        from cadence.sandbox.copying.snapshot import snapshot_of

        sandbox = self._new_sandbox(self._stack.enter_context(snapshot_of(self.change.root)))
        self._stack.callback(sandbox.reset.for_user)
        return sandbox

    def is_on_node(self, nodeid: str) -> bool:
        return self.change.runs_on_node(file_of(nodeid))

    def by_runner(self, tests: Sequence[Test]) -> list[list[Test]]:
        """pytest's tests, and then Node's. An empty group is left out."""
        on_node = [test for test in tests if self.is_on_node(test.nodeid)]
        others = [test for test in tests if not self.is_on_node(test.nodeid)]
        return list(filter(None, (others, on_node)))

    def run_in_tree(
        self, request: "RunRequest", meanwhile: Callable[[], None] | None = None
    ) -> SuiteRun:
        """One record of all that the request asks for. `meanwhile` is work to do while tests run."""
        run = SuiteRun(Record(status=0), 0)
        if self._asks_pytest(request):
            run = self.runner.pytest(request, meanwhile=meanwhile)
        return self.with_node_tests(run, request)

    def with_node_tests(self, run: SuiteRun, request: "RunRequest") -> SuiteRun:
        """pytest's run, with that of the request's other tests."""
        others = self.node and self.node.run_in_tree(request)
        if not others:
            return run
        return SuiteRun(merged_records([run.record, others.record]), run.seconds + others.seconds)

    def run_in_copy(
        self,
        request: "RunRequest",
        variant: "Variant",
        conditions: "Conditions",
        limits: "Limits",
        args: Sequence[str] = (),
        sandbox: "Sandbox | None" = None,
    ) -> "TestRun":
        """The same on a variant. `args`, and another `sandbox` than the usual one, are for pytest."""
        runs = self.node.run_in_copy(request, variant, conditions, limits) if self.node else []
        if self._asks_pytest(request) or not runs:
            runs.insert(
                0, (sandbox or self.sandbox).pytest(request, variant, conditions, limits, args)
            )
        return merged_runs(runs)

    @property
    def _has_pytest(self) -> bool:
        return self.change.is_for_pytest or "examples" in self.request

    def _asks_pytest(self, request: "RunRequest") -> bool:
        files = request["files"]
        return self._has_pytest and not (files and all(map(self.is_on_node, files)))

    # Commands

    def reset_for_user(self) -> None:
        """Clears what runs in the sandbox left in a service, before the user's own tests meet it."""
        if self.full:
            self.sandbox.reset.for_user()

    def sandboxed(self, command: str) -> "SandboxedCommand[CommandRun]":
        """The command's runs in the sandbox. It is kept, so that its control runs only once."""
        from cadence.sandbox.command import plain_command

        if command not in self._commands:
            self._commands[command] = plain_command(self.sandbox, command, COMMAND_SECONDS)
        return self._commands[command]

    @contextmanager
    def command(self, command: str, where: Literal["tree", "copy", "base"]) -> Iterator[Ran]:
        """Runs a shell command, as `Workbench.command` describes."""
        self.runner.announce(f"Running `{command}` ({where})")
        if where == "tree":
            self.reset_for_user()
            self.commands_in_tree.append(command)
            status, output = self.runner.command(command, self.request, COMMAND_SECONDS)
            yield Ran(status, output, Path(self.request["root"]))
            return
        from cadence.sandbox import variant

        runs = self.sandboxed(command)
        if where == "base":
            run = runs.variant(
                variant.Variant(variant.VariantKind.BASE, self.change.base_product())
            ).run
        else:
            run = runs.control().run
        yield Ran(run.status, run.output, run.folder, str(run.denials[0]) if run.denials else "")


@contextmanager
def open_executor(
    change: Change,
    request: "RunRequest",
    config: Config,
    python: str,
    args: Sequence[str],
    progress: Progress,
) -> Iterator[Executor]:
    """An executor with a temporary folder. On leaving, services are reset, even after an error."""
    with processes.temporary_folder() as folder, ExitStack() as stack:
        executor = Executor(change, request, config, Runner(python, args, folder, progress), stack)
        try:
            yield executor
        except BaseException as error:
            executor.runner.stop_announcing()
            try:
                executor.reset_for_user()
            except CadenceError as second:
                error.add_note(second.message)
            raise
        executor.reset_for_user()
