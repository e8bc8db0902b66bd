"""Passing the recorder on to the Python processes that tests start."""

from __future__ import annotations

import functools
import multiprocessing.spawn
import os
import subprocess
import sys
from typing import TYPE_CHECKING, Any

import pytest

from cadence_pytest_plugin.protocol import environment

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.journal import Journal


class _Handover:
    """Tells the process that unpickles it whom it works for.

    It goes by an audit event, which does no harm in a process that cannot import us.
    """

    def __init__(self, owner: str, journal: str) -> None:
        self._event = (environment.HANDOVER, owner, journal)

    def __reduce__(self) -> tuple[Any, ...]:
        return sys.audit, self._event


class Subprocesses:
    """Keeps our variables in the environment, and in any that a test builds for itself."""

    def __init__(self, request_path: str, redirect: bool, journal: Journal) -> None:
        self._journal = journal
        self._variables = {environment.REQUEST: request_path}
        if redirect:
            self._variables[environment.REDIRECT] = "1"
        if environment.GUARD in os.environ:
            self._variables[environment.GUARD] = os.environ[environment.GUARD]
        self._environ = os.environ
        self._patch = pytest.MonkeyPatch()
        self._patch.setenv("PYTHONPATH", environment.with_boot(os.environ.get("PYTHONPATH")))
        self._patch.setenv(environment.REQUEST, request_path)
        for name in (environment.OWNER, environment.JOURNAL):
            self._patch.delenv(name, raising=False)
        self._patch.setattr(subprocess.Popen, "__init__", self._wrap(subprocess.Popen.__init__))
        prepare = self._with_handover(multiprocessing.spawn.get_preparation_data)
        self._patch.setattr(multiprocessing.spawn, "get_preparation_data", prepare)

    def close(self) -> None:
        self._patch.undo()

    def work_for(self, owner: str | None) -> None:
        """Credit the processes that start from now on to this owner, or to none."""
        ours = {environment.OWNER: owner, environment.JOURNAL: self._journal.folder}
        for name, value in ours.items():
            if owner and value:
                self._variables[name] = self._environ[name] = value
            else:
                self._variables.pop(name, None)
                self._environ.pop(name, None)

    def _with_handover(self, original: Any) -> Any:
        """Add the owner to the data that multiprocessing sends a worker, which ignores our key."""

        @functools.wraps(original)
        def get_preparation_data(*args: Any, **options: Any) -> Any:
            owner = self._variables.get(environment.OWNER, "")
            if owner:
                self._journal.write("spawn", owner=owner)
            handover = _Handover(owner, self._variables.get(environment.JOURNAL, ""))
            return {**original(*args, **options), "cadence": handover}

        return get_preparation_data

    def _wrap(self, original: Any) -> Any:
        """Wrap `Popen.__init__`, to pass our variables on and to note what was started."""

        @functools.wraps(original)
        def __init__(process: Any, args: Any, *more: Any, **options: Any) -> None:
            owner = self._variables.get(environment.OWNER)
            if (owner or environment.REDIRECT in self._variables) and _may_be_python(args):
                options["env"] = self._extended(options.get("env"))
                if owner:
                    self._journal.write("spawn", owner=owner)
            original(process, args, *more, **options)
            if options.get("start_new_session") or options.get("process_group") == 0:
                self._journal.write("group", pid=process.pid)

        return __init__

    def _extended(self, env: Any) -> Any:
        """The environment that a test chose for a child, with our variables added."""
        env = os.environ if env is None else env
        request = self._variables[environment.REQUEST]
        if env.get(environment.REQUEST, request) != request or any(
            isinstance(name, bytes) for name in env
        ):
            return env  # The test is itself running Cadence, or spells its environment in bytes.
        python_path = environment.with_boot(os.fspath(env.get("PYTHONPATH", "")))
        return {**env, **self._variables, "PYTHONPATH": python_path}


def _may_be_python(args: object) -> bool:
    """Whether the command is an interpreter, a `.py` file, or a script of this virtual environment."""
    words = args if isinstance(args, (list, tuple)) else [args]
    command = str(words[0]).strip("'\" ") if words else ""
    program = os.path.basename(command if words is args else command.partition(" ")[0])
    script = os.path.join(os.path.dirname(sys.executable), program)
    return (
        "python" in program
        or sys.executable in command
        or program.endswith(".py")
        or (os.path.isfile(script) and sys.prefix != sys.base_prefix)
    )
