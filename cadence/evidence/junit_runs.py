"""Runs of `junit.command`: on today's files, and with some of the base's put back."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import Literal
from weakref import WeakKeyDictionary, proxy

from cadence.errors import FormatError
from cadence.evidence.commands import ending
from cadence.evidence.lab import Files, Lab
from cadence.formats.junit_results import Result, parse_results
from cadence.hookspecs import Ran
from cadence.model.config import JunitSettings
from cadence.model.proof import Problem
from cadence.workspace.files import MAX_BYTES, read_text

PLACEHOLDER = "{report}"
_NO_REPORT = (
    f"Have `junit.command` write JUnit XML to {PLACEHOLDER}, or name its files in `junit.reports`."
)


@dataclass(frozen=True)
class Run:
    tests: Mapping[str, Result] = field(default_factory=dict)
    fault: Problem | None = None
    """Why its results cannot be taken for the whole truth."""

    @property
    def has_failure(self) -> bool:
        return any(each.outcome == "failed" for each in self.tests.values())

    def passed(self, name: str) -> bool:
        return name in self.tests and self.tests[name].outcome == "passed"


class Runs:
    """Each is made once, when it is first asked for."""

    def __init__(self, lab: Lab, settings: JunitSettings) -> None:
        self._lab, self._settings, self.change = lab, settings, lab.change

    @cached_property
    def now(self) -> Run:
        return self._run("tree", {})

    @cached_property
    def control(self) -> Run:
        """A failure in the copy means something only if this run passes."""
        return self._run("copy", {})

    @cached_property
    def on_base_product(self) -> Run:
        return self._run("copy", self.change.base_product())

    @cached_property
    def base(self) -> Run:
        if not self.change.tests:
            return self.on_base_product
        return self._run("copy", {path: file.old for path, file in self.change.files.items()})

    @cached_property
    def old_tests(self) -> Run:
        """The base's tests on today's product code."""
        if all(file.old is None for file in self.change.tests):
            return self.now
        return self._run("copy", self.change.base_tests())

    def _run(self, where: Literal["tree", "copy"], files: Files) -> Run:
        folder = self._lab.runner.new_folder()
        report, began = folder / "report.xml", folder.stat().st_mtime_ns
        command = self._settings.command.replace(PLACEHOLDER, _quoted(report))
        with ExitStack() as stack:
            if where == "copy":
                stack.enter_context(self._lab.holding({**self._rewritten, **files}))
            ran = stack.enter_context(self._lab.command(command, where))
            named = (
                glob(each, root_dir=ran.folder, recursive=True) for each in self._settings.reports
            )
            found = (ran.folder / name for names in named for name in names)
            # A file that an earlier run left says nothing of this one.
            fresh = {p for p in (report, *found) if p.is_file() and p.stat().st_mtime_ns >= began}
            return _read(ran, sorted(fresh))

    @cached_property
    def _rewritten(self) -> Files:
        """Written anew for each run, or a build that goes by dates would reuse the last one."""
        files = ((self.change.root / file.path, file) for file in self.change.product)
        return {f.path: f.new for path, f in files if f.new and path.stat().st_size <= MAX_BYTES}


_made: WeakKeyDictionary[Lab, Runs] = WeakKeyDictionary()


def runs_in(lab: Lab, settings: JunitSettings) -> Runs:
    if lab not in _made:
        _made[lab] = Runs(proxy(lab), settings)
    return _made[lab]


def _quoted(path: Path) -> str:
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def _read(ran: Ran, reports: list[Path]) -> Run:
    ended = f"`junit.command` {ending(ran)}"
    try:
        texts = ((read_text(path), path.name) for path in reports)
        results = [each for text, name in texts if text for each in parse_results(text, name)]
    except FormatError as error:
        return Run(fault=Problem(f"{ended}, and {error.message}", error.next_step))
    run = Run(dict(_named(results, ran.folder)))
    if not results:
        return Run(fault=Problem(f"{ended}, and reports no test", _NO_REPORT))
    if ran.status is None or (ran.status and not run.has_failure):
        step = "Run it, and mend what fails."
        return replace(run, fault=Problem(f"{ended}, for a reason that its report omits", step))
    return run


def _named(results: list[Result], folder: Path) -> Iterator[tuple[str, Result]]:
    """Names that are the same in the tree and in its copy, and that no two tests share."""
    seen: Counter[str] = Counter()
    for each in results:
        titles = tuple(title.replace(f"{folder}{os.sep}", "") for title in each.titles)
        name = "::".join(titles)
        seen[name] += 1
        yield (f"{name}[{seen[name]}]" if seen[name] > 1 else name), replace(each, titles=titles)
