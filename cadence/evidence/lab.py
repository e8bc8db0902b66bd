"""Where tests and commands run: in the user's tree, or in a copy with some files replaced."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from cadence.evidence.change import Change
from cadence.hookspecs import Ran
from cadence.workspace.processes import Progress, temporary_folder
from cadence.workspace.runner import Forks, Run, Runner, forks
from cadence.workspace.scratch import Scratch

if TYPE_CHECKING:
    from cadence_pytest_plugin.plan import Plan

Files = Mapping[str, bytes | None]
COMMAND_SECONDS = 1800


class Lab:
    def __init__(
        self, change: Change, plan: "Plan", runner: Runner, folder: Path, pool: ThreadPoolExecutor
    ) -> None:
        self.change, self.runner = change, runner
        self.plan: Plan = {**plan, "redirect": True}
        self.full = False
        self._folder, self._pool = folder, pool

    def prepare_copy(self) -> None:
        """Start copying, which goes on while the tests run in the user's tree."""
        self.full = True
        self._copy = Scratch(self.change.root, self._folder / "copy")
        self._filled = self._pool.submit(self._copy.fill)

    @cached_property
    def _scratch(self) -> Scratch:
        self._filled.result()
        return self._copy

    def holding(self, files: Files) -> AbstractContextManager[None]:
        return self._scratch.holding(files)

    def _in_copy(self, plan: "Plan", files: Files) -> "Plan":
        gone = {name for name, file in self.change.files.items() if file.new is None}
        gone = gone - files.keys() | {name for name in files if files[name] is None}
        return {**plan, "root": str(self._scratch.root), "scratch": True, "absent": sorted(gone)}

    def pytest(
        self, plan: "Plan", files: Files, seconds: float | None, args: Sequence[str] = ()
    ) -> Run:
        """Run in the copy, with these files replaced."""
        with self.holding(files):
            return self.runner.pytest(self._in_copy(plan, files), seconds, args)

    def forks(self, plan: "Plan") -> AbstractContextManager[Forks | None]:
        return forks(self.runner, self._in_copy(plan, {}))

    @contextmanager
    def command(self, command: str, where: Literal["tree", "copy", "base"]) -> Iterator[Ran]:
        self.runner.announce(f"Running `{command}` ({where})")
        plan = self.plan
        with ExitStack() as stack:
            if where != "tree":
                files = self.change.base_product() if where == "base" else {}
                stack.enter_context(self.holding(files))
                plan = self._in_copy(plan, files)
            yield Ran(*self.runner.command(command, plan, COMMAND_SECONDS), Path(plan["root"]))


@contextmanager
def open_lab(
    change: Change, plan: "Plan", python: str, args: Sequence[str], progress: Progress
) -> Iterator[Lab]:
    with temporary_folder() as folder, ThreadPoolExecutor(1) as pool:
        yield Lab(change, plan, Runner(python, args, folder, progress), folder, pool)
