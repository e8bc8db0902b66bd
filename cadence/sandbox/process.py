"""One confined command with all of its processes: starting, watching and ending them."""

import glob
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cadence.model.record import Denial
from cadence.sandbox import seatbelt
from cadence.sandbox.confinement import Confinement
from cadence.sandbox.limits import Limits, Watch
from cadence.workspace import processes
from cadence_pytest_plugin.protocol import environment, policy
from cadence_pytest_plugin.protocol.policy import Policy

_MARK = "CADENCE_SANDBOX"
"""Where orphans cannot be adopted, this variable tells a run's processes from all others."""
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "dtracehelper")
_GRAPHICS_CARDS = ("dri", "kfd", "nvidia*")
_DENIALS = ("change", "reach", "signal", "start")
_SWEEP_SECONDS = 5


@dataclass(frozen=True)
class Activity:
    """What a run did at the sandbox's edge."""

    denials: tuple[Denial, ...] = ()
    addresses: frozenset[str] = frozenset()
    """The servers that it reached, other than its own."""


class ConfinedProcess:
    def __init__(
        self,
        confinement: Confinement,
        folder: Path,
        writable: Sequence[Path],
        granted: Sequence[Path],
    ) -> None:
        """`folder` takes our own files, and is writable too."""
        self._confinement, self._folder = confinement, folder
        self._policy_file, self._events = folder / "policy.json", folder / "events"
        self.log = folder / "log"
        patterns = (f"/dev/{name}" for name in (*_DEVICES, *_GRAPHICS_CARDS))
        self._rules = {
            "log": str(self._events),
            "alone": confinement is Confinement.GUARD,
            "writable": [str(path) for path in (folder, *writable)],
            "granted": [str(path) for path in granted if path.exists()],
            "devices": [os.path.realpath(os.devnull), *(d for p in patterns for d in glob.glob(p))],
        }
        self._events.touch()
        self._read_so_far = 0
        self._shared_memory: set[str] = set()
        self.pid = 0
        self.is_supervised = False
        """Whether we see what native code and other programs do, as well as Python code."""

    def allow(
        self, addresses: Collection[str] | None, pretend: bool = False, beside: bool = False
    ) -> None:
        """The servers that it may reach from now on. None allows any.

        A run `beside` another may take no name that the whole machine shares, such as a port.
        """
        reachable = None if addresses is None else sorted(addresses)
        self._policy_file.write_text(
            json.dumps(
                {**self._rules, "reachable": reachable, "pretend": pretend, "beside": beside}
            )
        )

    @contextmanager
    def started(
        self, command: Sequence[str] | str, cwd: Path, env: Mapping[str, str], fds: Sequence[int]
    ) -> Iterator[None]:
        """A string is a shell command. Call `allow` first."""
        env = {**env, _MARK: str(self._folder)}
        if self._confinement is not Confinement.OFF:
            env[environment.GUARD] = str(self._policy_file)
        if isinstance(command, str) and sys.platform != "win32":
            command = ["/bin/sh", "-c", command]
        rules = Policy(str(self._policy_file))
        with ExitStack() as stack:
            stack.callback(self._free_shared_memory)
            if sys.platform == "linux":
                from cadence.sandbox.linux.launch import kept

                enforced = rules if self._confinement is Confinement.LANDLOCK else None
                found = stack.enter_context(kept(command, cwd, env, self.log, fds, enforced))
                self._process, self.pid = found.keeper, found.pid
                self.is_supervised = found.is_supervised
            else:
                if self._confinement is Confinement.SEATBELT:
                    command = seatbelt.confined(
                        command, [*rules.writable, *rules.granted], rules.devices
                    )
                stack.callback(self.end_processes)
                self._process = stack.enter_context(
                    processes.started(command, cwd, env, self.log, fds)
                )
                self.pid = self._process.pid
            yield

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def members(self) -> list[psutil.Process]:
        """Every process of the run."""
        found: set[psutil.Process] = set()
        with suppress(psutil.NoSuchProcess):
            if self._process.returncode is None:
                first = psutil.Process(self._process.pid)
                found.update(first.children(recursive=True))
                found.update([first] if first.pid == self.pid else [])
        if sys.platform != "linux":
            found.update(marked_processes(str(self._folder)))
        return list(found)

    def end_processes(self, but: Collection[int] = ()) -> None:
        """Kill them until none is left, since one may start another meanwhile."""
        deadline = time.monotonic() + _SWEEP_SECONDS
        while time.monotonic() < deadline:
            living = [each for each in self.members() if each.pid not in but and _is_alive(each)]
            if not living:
                return
            for each in living:
                with suppress(psutil.Error):
                    each.kill()
            time.sleep(0.002)

    def wait(self, limits: Limits, tick: Callable[[], None]) -> tuple[int | None, str]:
        """The exit status. If that is None, also what the run did to pass a limit."""
        watch = Watch(limits, self.members)
        while not (exceeded := watch.exceeded()):
            tick()
            with suppress(subprocess.TimeoutExpired):
                # Short, since `wait` looks ever more seldom.
                return self._process.wait(processes.TICK / 20), ""
        return None, exceeded

    def take_activity(self) -> Activity:
        """What has happened since this was last asked."""
        events = []
        with suppress(FileNotFoundError), self._events.open("rb") as file:
            file.seek(self._read_so_far)
            for line in file:
                with suppress(ValueError):  # It was cut short when its writer was killed.
                    events.append(json.loads(line))
            self._read_so_far = file.tell()
        self._shared_memory.update(target for event, target, _ in events if event == "memory")
        return Activity(
            tuple(Denial(*each) for each in events if each[0] in _DENIALS),
            frozenset(target for event, target, _ in events if event == "reached"),
        )

    def _free_shared_memory(self) -> None:
        """A killed process leaves its locks there. The caller still gets the last events."""
        read_so_far = self._read_so_far
        self.take_activity()
        self._read_so_far = read_so_far
        for name in self._shared_memory:
            with suppress(OSError):
                processes.remove(Path(policy.SHARED_MEMORY, name))


def marked_processes(mark: str) -> Iterator[psutil.Process]:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(_MARK) == mark:
                yield process


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
