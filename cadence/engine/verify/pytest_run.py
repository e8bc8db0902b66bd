"""A user's own `pytest --cadence`: planned before its tests are collected, judged after."""

import sys
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.engine.state.phases import active_phase, base_of, phase_at
from cadence.engine.verify.examples import request_with_examples
from cadence.engine.verify.pipeline import judge_draft, project_snapshot, remember
from cadence.evidence.change.diff import Change
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.runs.executor import open_executor
from cadence.formats.results.journal import read_journal
from cadence.model.proof import Report
from cadence.workspace.bytecode import drop_stale_bytecode
from cadence.workspace.processes import Progress
from cadence.workspace.project import existing_project, likely_project
from cadence.workspace.runner import SuiteRun, write_request

if TYPE_CHECKING:
    from cadence.sandbox.copying.snapshot import Snapshot
    from cadence_pytest_plugin.protocol.request import RunRequest

__all__ = ["PytestRun", "UserSelection"]


class PytestRun:
    """The engine's side of a pytest process that Cadence did not start."""

    def __init__(
        self,
        folder: Path,
        places: Sequence[Path],
        draft_path: Path | None,
        base_ref: str | None,
        outputs: Collection[Path],
    ) -> None:
        """`folder` takes the journal. `places` are where to look for the project, in order."""
        known = next(filter(None, map(existing_project, places)), None)
        self.project = known or likely_project(places[0])
        phase = phase_at(draft_path) if draft_path else active_phase(self.project)
        self._folder, self._draft = folder, phase.draft()
        self._change = Change(self.project, base_of(self.project, phase, base_ref), outputs)
        self._request = request_with_examples(self._change, phase, self._draft)
        self._stack = ExitStack()
        self._snapshot: Snapshot | None = None
        drop_stale_bytecode(self.project.root)

    def take_snapshot(self) -> None:
        """Prepares for all the checks. It must come before the tests, which may change the tree."""
        self._snapshot = self._stack.enter_context(project_snapshot(self.project))

    def close(self) -> None:
        """Removes the snapshot, if one was taken."""
        self._stack.close()

    def write_request(self, only: bool) -> Path:
        """The file that tells the recorder what to follow. With `only`, no other test runs."""
        return write_request({**self._request, "only": only}, self._folder)

    def judge(
        self, selection: UserSelection, full: bool, args: Sequence[str], progress: Progress
    ) -> Report:
        """The report on the run that just ended. `args` make another run of pytest like it."""
        record = read_journal(self._folder)
        config = self.project.config
        with open_executor(
            self._change, self._request, config, sys.executable, args, progress
        ) as executor:
            if full and self._snapshot:
                executor.open_sandbox(self._snapshot)
            if selection == UserSelection():  # The user has not narrowed the run to some tests.
                request: RunRequest = {**executor.request, "only": True}
                record = executor.with_node_tests(SuiteRun(record, 0), request).record
            return judge_draft(self.project, self._draft, record, selection, executor)

    def accepts(self, report: Report) -> bool:
        """Whether the report meets the project's floor. It is stored for the hooks either way."""
        ok = report.meets(self.project.config.floor)
        remember(self.project, report, ok)
        return ok
