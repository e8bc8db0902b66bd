"""The `TestRunner` for `junit.command`."""

import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.evidence.checks import doubts
from cadence.evidence.checks.wording import Wording
from cadence.evidence.runs.executor import COMMAND_SECONDS, Executor
from cadence.evidence.runs.protocol import TestRunner
from cadence.evidence.sources.commands import repeats_of
from cadence.evidence.sources.junit.records import PLACEHOLDER, passed, read_record
from cadence.model.record import Record, RunFault
from cadence.workspace.files import MAX_BYTES

# The sandbox is imported late, since a four-check run has no use for it.
if TYPE_CHECKING:
    from cadence.sandbox.command import Reading, SandboxedCommand
    from cadence.sandbox.variant import CommandRun, Variant

_REPORT = "report.xml"


def junit_wording(draft_id: str) -> Wording:
    """Tests go by their titles, and a title is linked by an id in it."""
    return Wording(
        quote="`",
        expected_failure="mark",
        not_found="is not in the JUnit report",
        how_to_name="Copy the test's title.",
        how_to_link="Put `{criterion}` in the title of a test.",
        how_to_link_old=(
            f"Write a test for this work, or put `{draft_id}/{{criterion}}` in that one's title."
        ),
    )


class JunitRunner(TestRunner):
    """Runs the project's own command, and reads the JUnit XML that it writes.

    The command cannot be told which tests to run, so each run is of the whole suite. That is why
    the runs that several checks need are kept here. Each is made when it is first asked for.
    """

    def __init__(self, executor: Executor) -> None:
        self.change = executor.change
        self._executor = executor
        self._settings = executor.config.junit

    def run(self, variant: "Variant", tests: Sequence[str] = ("",)) -> Record:
        if variant.is_control:
            return self.control
        command = self._sandboxed
        self._executor.runner.announce("Running `junit.command` with files of the base")
        return command.variant(replace(variant, files={**self._rewritten, **variant.files})).result

    @property
    def state(self) -> str:
        return self._executor.sandbox.unreset_state(self._sandboxed.first_control.run.services)

    @property
    def todays_schema_in(self) -> str:
        """A database in which the base may meet today's migration, or an empty string."""
        return self.state if self._executor.has_migration else ""

    @cached_property
    def now(self) -> Record:
        """The run in the user's tree."""
        folder = self._executor.runner.new_folder()
        began_ns = folder.stat().st_mtime_ns
        with self._executor.command(self._command(folder), "tree") as ran:
            return read_record(ran, self._reports(folder, ran.folder, began_ns))

    @cached_property
    def control(self) -> Record:
        """The run in an unchanged copy. A failure of a variant means something only if this passes."""
        return self._sandboxed.first_control.result

    @cached_property
    def control_again(self) -> Record:
        """Ask for it after the base: it shows whether that left a state which fails the tests."""
        return self._sandboxed.control().result

    @cached_property
    def on_base_product(self) -> Record:
        """Today's tests on the base's product code."""
        return self._on_base(self.change.base_product())

    @cached_property
    def on_base_product_again(self) -> list[Record]:
        """Repeats of that, to tell a real failure from a flaky one."""
        count = repeats_of(self._sandboxed.first_control.run)
        return [self._on_base(self.change.base_product()) for _ in range(count)]

    @cached_property
    def base(self) -> Record:
        """The base's tests on the base's code."""
        if not self.change.tests:
            return self.on_base_product
        return self._on_base(self.change.base_files())

    @cached_property
    def old_tests(self) -> Record:
        """The base's tests on today's product code."""
        from cadence.sandbox.variant import Variant, VariantKind

        if all(file.old is None for file in self.change.tests):
            return self.now
        return self.run(Variant(VariantKind.REVERT, self.change.base_tests()))

    def _on_base(self, files: Mapping[str, bytes | None]) -> Record:
        from cadence.sandbox.variant import Variant, VariantKind

        return self.run(Variant(VariantKind.BASE, files))

    def _command(self, folder: Path) -> str:
        return self._settings.command.replace(PLACEHOLDER, _quoted(folder / _REPORT))

    def _reports(self, folder: Path, root: Path, began_ns: int) -> list[Path]:
        """The reports of this run. A file that an earlier run left says nothing of this one."""
        paths = {folder / _REPORT}
        for pattern in self._settings.reports:
            paths.update(root / name for name in glob(pattern, root_dir=root, recursive=True))
        return [p for p in sorted(paths) if p.is_file() and p.stat().st_mtime_ns >= began_ns]

    @cached_property
    def _sandboxed(self) -> "SandboxedCommand[Record]":
        from cadence.sandbox.command import SandboxedCommand
        from cadence.sandbox.variant import Variant, VariantKind

        sandbox = self._executor.sandbox
        wanted = [name for name in self.now.tests if passed(self.now, name)]
        self._executor.runner.announce("Running `junit.command` in a copy of the project")
        return SandboxedCommand(
            sandbox,
            self._command(sandbox.outputs),
            COMMAND_SECONDS,
            lambda ran: self._read_sandboxed(ran, wanted),
            Variant(VariantKind.CONTROL, self._rewritten),
        )

    def _read_sandboxed(self, ran: "CommandRun", wanted: list[str]) -> "Reading[Record]":
        """The run's record, and how many of the tests that pass in the user's tree passed."""
        from cadence.sandbox.command import Reading

        if ran.status is None and not ran.exceeded:
            doubt = doubts.denied(ran.denials[0], "`junit.command` was not run in a copy")
            record = Record(fault=RunFault(doubt.reason, doubt.next_step))
        else:
            outputs = self._executor.sandbox.outputs
            record = read_record(ran, self._reports(outputs, ran.folder, ran.began_ns))
        # A report does not tell which test a denial befell, so each test gets them all.
        denials = tuple(ran.denials)
        tests = {name: replace(test, denials=denials) for name, test in record.tests.items()}
        passes = sum(passed(record, name) for name in wanted)
        is_whole = passes == len(wanted) and not record.fault
        return Reading(ran, replace(record, tests=tests, denials=denials), passes, is_whole)

    @cached_property
    def _rewritten(self) -> Mapping[str, bytes | None]:
        """The changed product files, as they are. Each run writes them anew.

        A build tool goes by their times, and would take a build of the base's code for fresh.
        """
        files = {}
        for file in self.change.product:
            if file.new and (self.change.root / file.path).stat().st_size <= MAX_BYTES:
                files[file.path] = file.new
        return files


def _quoted(path: Path) -> str:
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))
