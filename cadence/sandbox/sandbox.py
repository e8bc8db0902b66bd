"""Runs pytest or a command on a variant of the project: confined, limited, and from a clean start.

Each run gets the working copy put back as the snapshot has it, with the variant's files laid
over it, and a HOME and temp folder of its own. It may write nowhere else. When it ends, so do
all of its processes.
"""

import copy
import os
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.formats.results.journal import read_journal
from cadence.model.config import Config
from cadence.model.record import Denial
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.confinement import Confinement, confinement_for
from cadence.sandbox.copying.snapshot import Snapshot
from cadence.sandbox.copying.working_copy import WorkingCopy
from cadence.sandbox.cores import cores
from cadence.sandbox.home import Home, real_home
from cadence.sandbox.limits import Limits
from cadence.sandbox.process import Activity, ConfinedProcess
from cadence.sandbox.reset import RESET_SECONDS, Reset
from cadence.sandbox.variant import CommandRun, TestRun, Variant, services_among, with_denials
from cadence.workspace import processes
from cadence.workspace.processes import Progress
from cadence.workspace.runner import Runner, write_request

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest


@dataclass(frozen=True)
class ChangeFacts:
    """What the sandbox needs to know of the change."""

    deleted: Collection[str] = ()
    has_migration: bool = False


@dataclass(frozen=True)
class Launched:
    process: ConfinedProcess
    home: Home
    folder: Path
    """It takes the run's journal."""

    @property
    def reached_flag(self) -> Path:
        """A mutant makes this file when its own code runs."""
        return self.folder / "plan.json.reached"


class Sandbox:
    def __init__(
        self,
        snapshot: Snapshot,
        runner: Runner,
        plan: "RunRequest",
        config: Config,
        change: ChangeFacts,
    ) -> None:
        """`plan` is that of a run in the user's tree."""
        self.runner, self.confinement = runner, confinement_for(config)
        self._plan, self._change = plan, change
        self.reset = Reset(
            config.reset, runner, plan, self._run_reset if change.has_migration else None
        )
        # The base has a copy of its own, so that it can be collected while the control is.
        self._copy = WorkingCopy(snapshot, runner.new_folder() / "copy")
        self._base_copy = WorkingCopy(snapshot, runner.new_folder() / "copy")
        self.outputs = runner.new_folder()
        """A folder outside the copy for a command's reports. It is empty when a run starts."""
        self._granted = [
            (snapshot.real_root / os.path.expanduser(p)).resolve() for p in config.writable
        ]
        self.reachable: set[str] = set()
        """The servers that the unchanged code has reached."""
        self.written: set[str] = set()
        """The files that it has written or tried to write, from the top of the repository."""
        self._real_top = snapshot.real_top
        self.leaves_files_out = bool(snapshot.selection.left_out)
        self._is_blind = False
        self._has_seen_more = False
        """Some run was given the real HOME, or files that the copy leaves out."""
        self.has_met_chance = False
        """A test was flaky, or a run was stopped at a limit that a busy machine may cause."""
        self._copying: list[Future[None]] = []
        self.snapshot = snapshot
        self._is_beside = False

    def start_copying(self, pool: Executor) -> None:
        """Fill the working copies while the suite runs in the user's tree."""
        self._copying = [pool.submit(each.restore) for each in (self._copy, self._base_copy)]

    @property
    def is_repeatable(self) -> bool:
        """Whether the runs so far were seen to depend on nothing but what each of them is given."""
        has_outer_state = services_among(self.reachable) or self.reset.command
        return not (has_outer_state or self._is_blind or self._has_seen_more or self.has_met_chance)

    @property
    def spare_cores(self) -> int:
        """How many runs may go on beside another. Ask once some run has started.

        None may if runs share state, or if we could not stop one that tried to.
        """
        shares_state = services_among(self.reachable) or self.reset.command or self._granted
        return 0 if shares_state or self._is_blind else cores() - 1

    def beside(self, progress: Progress) -> "Sandbox":
        """A sandbox for another thread, with a working copy of its own. The base's copy is shared.

        Its runs are denied all that another run could meet: servers, fixed ports and shared memory.
        """
        other = copy.copy(self)
        other.runner, other.reachable = self.runner.telling(progress), set(self.reachable)
        other._copy = WorkingCopy(self.snapshot, self.runner.new_folder() / "copy")
        other._is_beside = True
        return other

    def copy_for(self, variant: Variant) -> WorkingCopy:
        for filling in self._copying:
            filling.result()
        return self._base_copy if variant.has_base_code else self._copy

    # Runs

    def pytest(
        self,
        plan: "RunRequest",
        variant: Variant,
        conditions: Conditions,
        limits: Limits,
        args: Sequence[str] = (),
    ) -> TestRun:
        self.prepare(variant, conditions)
        start = time.monotonic()
        with self.launch_pytest(plan, variant, conditions, args) as launched:
            _, exceeded = launched.process.wait(limits, self.runner.tick)
        self.has_met_chance |= bool(exceeded)
        activity = self.activity_of(launched.process, variant)
        run = self.test_run(launched, launched.folder, activity, start)
        record = replace(run.record, output=processes.tail(launched.process.log))
        return replace(run, record=record, exceeded=exceeded)

    def command(
        self, command: str, variant: Variant, conditions: Conditions, limits: Limits
    ) -> CommandRun:
        """What it wrote in the copy, or in `outputs`, stays until the next run."""
        if self.confinement is Confinement.GUARD:
            return CommandRun(
                None, "", self.copy_for(variant).root, denials=(Denial("start", command),)
            )
        self.prepare(variant, conditions)
        run = self._command(command, variant, conditions, limits)
        if variant.is_control:
            self.note_writes(run.denials)
        return run

    def note_writes(self, denials: Sequence[Denial]) -> None:
        """Add to `written`, right after a run of the unchanged code."""
        self.written |= self._copy.altered()
        for path in (Path(denial.target) for denial in denials if denial.action == "change"):
            if path.is_relative_to(self._real_top):
                self.written.add(path.relative_to(self._real_top).as_posix())

    def _command(
        self, command: str, variant: Variant, conditions: Conditions, limits: Limits
    ) -> CommandRun:
        processes.remove(self.outputs)
        self.outputs.mkdir()
        folder, start = self.runner.new_folder(), time.monotonic()
        began_ns, home = folder.stat().st_mtime_ns, Home(folder / "own", conditions)
        env = self.runner.environment(self._in_copy(self._plan, variant, home), folder)
        with self._launch(command, env, variant, home, folder, ()) as launched:
            status, exceeded = launched.process.wait(limits, self.runner.tick)
        activity = self.activity_of(launched.process, variant)
        return CommandRun(
            status,
            processes.tail(launched.process.log, lines=3),
            self.copy_for(variant).root,
            began_ns,
            time.monotonic() - start,
            activity.denials,
            services_among(activity.addresses),
            exceeded,
        )

    # The steps of a run, which the fork server takes in another order

    def prepare(self, variant: Variant, conditions: Conditions, reset: bool = True) -> None:
        if reset:
            self.reset.before(variant)
        self.copy_for(variant).prepare(variant.files, conditions)

    @contextmanager
    def launch_pytest(
        self, plan: "RunRequest", variant: Variant, conditions: Conditions, args: Sequence[str] = ()
    ) -> Iterator[Launched]:
        folder = self.runner.new_folder()
        home = Home(folder / "own", conditions)
        env = self.runner.pytest_environment(self._in_copy(plan, variant, home), folder)
        if variant.replay and variant.replay["hash_seed"]:
            env["PYTHONHASHSEED"] = str(variant.replay["hash_seed"])
        command = [*self.runner.pytest_command(home.folder), *args, f"--basetemp={home.temp}/t"]
        command.append("--tb=native")  # In any other style, each failure has its files parsed.
        with self._launch(command, env, variant, home, folder, plan["serve"]) as launched:
            yield launched

    def launch_again(self, launched: Launched, plan: "RunRequest", variant: Variant) -> None:
        """Leave its folder as a launch with this plan would find it."""
        conditions = launched.home.conditions
        processes.remove(launched.home.folder)
        home = Home(launched.home.folder, conditions)
        for journal in launched.folder.glob("*.jsonl"):
            journal.unlink()
        write_request(self._in_copy(plan, variant, home), launched.folder)
        self.set_policy(launched.process, variant, conditions)

    def new_process(self, folder: Path, working_copy: WorkingCopy) -> ConfinedProcess:
        """One that may write in `folder` and in that copy. It is not started yet."""
        writable = [working_copy.folder, self.outputs]
        return ConfinedProcess(self.confinement, folder, writable, self._granted)

    def absent_from(self, variant: Variant) -> set[str]:
        """The files that the variant must not import from anywhere."""
        absent = set(self._change.deleted) - variant.files.keys()
        return absent | {name for name, contents in variant.files.items() if contents is None}

    @contextmanager
    def _launch(
        self,
        command: Sequence[str] | str,
        env: dict[str, str],
        variant: Variant,
        home: Home,
        folder: Path,
        fds: Sequence[int],
    ) -> Iterator[Launched]:
        self._has_seen_more |= home.conditions.real_home or home.conditions.all_ignored
        process = self.new_process(folder, self.copy_for(variant))
        self.set_policy(process, variant, home.conditions)
        try:
            with process.started(command, self.copy_for(variant).root, home.environment(env), fds):
                self._is_blind |= not process.is_supervised
                yield Launched(process, home, folder)
            processes.check_space(folder.parent)
        finally:
            with suppress(OSError):
                processes.remove(home.folder)

    def _in_copy(self, plan: "RunRequest", variant: Variant, home: Home) -> "RunRequest":
        root = str(self.copy_for(variant).root)
        aliases = {root: self._plan["root"], **home.aliases}
        spared = {nodeid: list(keys) for nodeid, keys in variant.spared.items()}
        if variant.replay:
            plan = {**plan, "replay": variant.replay}
        return {
            **plan,
            "root": root,
            "scratch": True,
            "absent": sorted(self.absent_from(variant)),
            "aliases": aliases,
            "spared": spared,
        }

    def set_policy(
        self, process: ConfinedProcess, variant: Variant, conditions: Conditions
    ) -> None:
        reachable = set() if variant.replay else self.reachable
        is_free = variant.is_control and not self._is_beside
        process.allow(None if is_free else reachable, conditions.pretend, self._is_beside)

    def activity_of(self, process: ConfinedProcess, variant: Variant) -> Activity:
        activity = process.take_activity()
        if variant.is_control:
            self.reachable |= activity.addresses
        return activity

    def test_run(
        self, launched: Launched, journal: Path, activity: Activity, start: float
    ) -> TestRun:
        reached = launched.reached_flag.exists()
        launched.reached_flag.unlink(missing_ok=True)
        return TestRun(
            with_denials(read_journal(journal), activity.denials),
            time.monotonic() - start,
            activity.denials,
            services_among(activity.addresses),
            reached=reached,
        )

    def widened(self, conditions: Conditions, denials: Sequence[Denial]) -> Conditions | None:
        """Conditions in which these denied writes would land on stand-ins, if there are any."""
        wider = self._copy.widened(conditions, denials)
        if wider == conditions and conditions.real_home:
            written = (each.target for each in denials if each.action == "change")
            at_home = {path for path in written if Path(path).is_relative_to(real_home())}
            wider = replace(conditions, opened=conditions.opened | at_home)
        return None if wider == conditions else wider

    # State that outlives a run

    def unreset_state(self, services: Collection[str]) -> str:
        """What may carry state from run to run with nothing to reset it, or an empty string."""
        if self.reset.command:
            return ""
        if services:
            return min(services)
        # Native drivers are hidden from the guard, so a migration is the only sign of a database.
        return "a database" if self._is_blind and self._change.has_migration else ""

    @property
    def has_unreset_state(self) -> bool:
        """Whether some run of the unchanged code has met such state."""
        return bool(self.unreset_state(services_among(self.reachable)))

    def _run_reset(self, command: str, variant: Variant) -> CommandRun | None:
        """None where commands cannot be confined."""
        if self.confinement is Confinement.GUARD:
            return None
        conditions = Conditions(real_home=True)
        self.prepare(variant, conditions, reset=False)
        return self._command(command, variant, conditions, Limits(RESET_SECONDS))
