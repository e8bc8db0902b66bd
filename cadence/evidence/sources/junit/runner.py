"""Runs of `junit.command`: on today's files, and with some of the base's put back."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, proxy

from cadence.base.redact import redacted
from cadence.errors import FormatError
from cadence.evidence.checks import doubts
from cadence.evidence.runs.executor import COMMAND_SECONDS, Executor
from cadence.evidence.sources.commands import ending, repeats_of
from cadence.formats.external.junit_results import Result, parse_results
from cadence.hookspecs import Ran
from cadence.model.config import JunitSettings
from cadence.model.proof import Problem
from cadence.model.record import Denial
from cadence.workspace.files import MAX_BYTES

if TYPE_CHECKING:
    from cadence.sandbox.command import SandboxedCommand
    from cadence.sandbox.variant import CommandRun

PLACEHOLDER = "{report}"
_REPORT = "report.xml"
_LONGEST_MESSAGE = 160
_NO_REPORT = (
    f"Have `junit.command` write JUnit XML to {PLACEHOLDER}, or name its files in `junit.reports`."
)


@dataclass(frozen=True)
class Run:
    tests: Mapping[str, Result] = field(default_factory=dict)
    fault: Problem | None = None
    """Why its results cannot be taken for the whole truth."""
    denials: Sequence[Denial] = ()
    """A report does not tell which of its tests these befell."""

    @property
    def has_failure(self) -> bool:
        return bool(self._failed())

    def fails_more_than(self, other: "Run") -> bool:
        """Whether it has a failure that the other run has not."""
        return bool(self._failed() - other._failed())

    def _failed(self) -> set[str]:
        return {name for name, test in self.tests.items() if test.outcome == "failed"}

    def passed(self, name: str) -> bool:
        return name in self.tests and self.tests[name].outcome == "passed"


class Runs:
    """Each is made once, when it is first asked for."""

    def __init__(self, executor: Executor, settings: JunitSettings) -> None:
        self._executor, self._settings, self.change = executor, settings, executor.change

    @cached_property
    def now(self) -> Run:
        folder = self._executor.runner.new_folder()
        began_ns = folder.stat().st_mtime_ns
        with self._executor.command(self._command(folder), "tree") as ran:
            return _read(ran, self._reports(folder, ran.folder, began_ns))

    @cached_property
    def control(self) -> Run:
        """A failure in the copy means something only if this run passes."""
        return self._sandboxed.first_control.result

    @cached_property
    def control_again(self) -> Run:
        """To be asked for after the base."""
        return self._sandboxed.control().result

    @cached_property
    def on_base_product(self) -> Run:
        return self._variant(self.change.base_product(), has_base_code=True)

    @cached_property
    def on_base_product_again(self) -> list[Run]:
        files, count = self.change.base_product(), repeats_of(self._sandboxed.first_control.run)
        return [self._variant(files, has_base_code=True) for _ in range(count)]

    @cached_property
    def base(self) -> Run:
        if not self.change.tests:
            return self.on_base_product
        return self._variant(self.change.base_files(), has_base_code=True)

    @cached_property
    def old_tests(self) -> Run:
        """The base's tests on today's product code."""
        if all(file.old is None for file in self.change.tests):
            return self.now
        return self._variant(self.change.base_tests(), has_base_code=False)

    @property
    def state(self) -> str:
        """What may carry state from run to run with nothing to reset it, or an empty string."""
        return self._executor.sandbox.unreset_state(self._sandboxed.first_control.run.services)

    @property
    def may_meet_todays_schema(self) -> bool:
        return bool(self._executor.has_migration and self.state)

    def _command(self, folder: Path) -> str:
        return self._settings.command.replace(PLACEHOLDER, _quoted(folder / _REPORT))

    def _reports(self, folder: Path, root: Path, began_ns: int) -> list[Path]:
        named = (glob(each, root_dir=root, recursive=True) for each in self._settings.reports)
        found = [folder / _REPORT, *(root / name for names in named for name in names)]
        # A file that an earlier run left says nothing of this one.
        return sorted({p for p in found if p.is_file() and p.stat().st_mtime_ns >= began_ns})

    @cached_property
    def _sandboxed(self) -> "SandboxedCommand[Run]":
        from cadence.sandbox.command import Reading, SandboxedCommand
        from cadence.sandbox.variant import Variant, VariantKind

        sandbox, wanted = self._executor.sandbox, list(filter(self.now.passed, self.now.tests))

        def read(ran: "CommandRun") -> Reading[Run]:
            if ran.status is None and not ran.exceeded:
                doubt = doubts.denied(ran.denials[0], "`junit.command` was not run in a copy")
                run = Run(fault=Problem(doubt.reason, doubt.next_step))
            else:
                run = _read(ran, self._reports(sandbox.outputs, ran.folder, ran.began_ns))
            passes = sum(map(run.passed, wanted))
            is_whole = passes == len(wanted) and not run.fault
            return Reading(ran, replace(run, denials=ran.denials), passes, is_whole)

        self._executor.runner.announce("Running `junit.command` in a copy of the project")
        unchanged = Variant(VariantKind.CONTROL, self._rewritten)
        command = self._command(sandbox.outputs)
        return SandboxedCommand(sandbox, command, COMMAND_SECONDS, read, unchanged)

    def _variant(self, files: Mapping[str, bytes | None], has_base_code: bool) -> Run:
        from cadence.sandbox.variant import Variant, VariantKind

        runs = self._sandboxed
        self._executor.runner.announce("Running `junit.command` with files of the base")
        variant = Variant(
            VariantKind.BASE if has_base_code else VariantKind.REVERT, {**self._rewritten, **files}
        )
        return runs.variant(variant).result

    @cached_property
    def _rewritten(self) -> Mapping[str, bytes | None]:
        """Written anew for each run, or a build kept outside the copy would be taken for fresh."""
        files = ((self.change.root / file.path, file) for file in self.change.product)
        return {f.path: f.new for path, f in files if f.new and path.stat().st_size <= MAX_BYTES}


_made: WeakKeyDictionary[Executor, Runs] = WeakKeyDictionary()


def runs_in(executor: Executor, settings: JunitSettings) -> Runs:
    if executor not in _made:
        _made[executor] = Runs(proxy(executor), settings)
    return _made[executor]


def _quoted(path: Path) -> str:
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def _read(ran: "Ran | CommandRun", reports: list[Path]) -> Run:
    ended = f"`junit.command` {ending(ran)}"
    try:
        results = [result for path in reports for result in _results_in(path)]
    except FormatError as error:
        return Run(fault=Problem(f"{ended}, and {error.message}", error.next_step))
    run = Run(dict(_named(results, ran.folder)))
    if not results:
        return Run(fault=Problem(f"{ended}, and reports no test", _NO_REPORT))
    if ran.status is None or (ran.status and not run.has_failure):
        step = "Run it, and mend what fails."
        return replace(run, fault=Problem(f"{ended}, for a reason that its report omits", step))
    return run


def _results_in(report: Path) -> list[Result]:
    try:
        if report.stat().st_size > MAX_BYTES:
            step = "Have the runner leave the tests' output out of it, or write several reports."
            raise FormatError(report.name, None, f"is over the limit of {MAX_BYTES:,} bytes", step)
        content = report.read_bytes()
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
        raise FormatError(report.name, None, problem, _NO_REPORT) from error
    return parse_results(content, report.name) if content else []


def _named(results: list[Result], folder: Path) -> Iterator[tuple[str, Result]]:
    """Each result under a name that no other has. Both read the same in the tree and its copy."""
    seen: Counter[str] = Counter()
    prefix = f"{folder}{os.sep}"
    for result in results:
        titles = tuple(title.replace(prefix, "") for title in result.titles)
        message = redacted(result.message.replace(prefix, ""))[:_LONGEST_MESSAGE]
        name = "::".join(titles)
        seen[name] += 1
        unique = f"{name}[{seen[name]}]" if seen[name] > 1 else name
        yield unique, replace(result, titles=titles, message=message)
