"""What a new Python process does before its own code runs."""

from __future__ import annotations

import os
import sys

from . import RECORD_VARIABLE
from . import plan as plans
from .journal import Journal
from .places import Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .tracer import Tracer

PLAN = "CADENCE_PLAN"
OWNER = "CADENCE_OWNER"
"""The test or fixture that the process works for, if its lines matter."""
REDIRECT = "CADENCE_REDIRECT"
JOURNAL = "CADENCE_JOURNAL"
GUARD = "CADENCE_POLICY"
"""Names the sandbox's policy, where each Python process must enforce that itself."""
HANDOVER = "cadence.handover"
"""The audit event by which a new worker of multiprocessing's fork server learns its owner."""
BOOT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "boot")


def start() -> None:
    if not os.path.isfile(os.environ.get(PLAN, "")):
        return  # The run that started our parent is over.
    if GUARD in os.environ:
        from .guard import install

        install()
    plan = plans.load(os.environ[PLAN])
    places = Places(plan)
    if plan["redirect"]:
        places.redirect()
    follower = _Follower(plan, places)
    follower.follow()
    if is_fork_server():
        sys.addaudithook(follower.notice_handover)


def is_fork_server() -> bool:
    return any("multiprocessing.forkserver" in argument for argument in sys.orig_argv)


class _Follower:
    """Credits this process's lines to the owner that its environment names."""

    def __init__(self, plan: plans.Plan, places: Places) -> None:
        self._plan, self._places = plan, places
        self._journal = Journal(plan["journal"])
        self._tracer: Tracer | None = None

    def follow(self) -> None:
        owner = os.environ.get(OWNER)
        if owner:
            self._journal.folder = os.environ.get(JOURNAL, self._plan["journal"])
            self._journal.write("child", owner=owner)
            self._tracer = self._tracer or self._new_tracer()
        if self._tracer:
            self._tracer.switch(owner)

    def notice_handover(self, event: str, args: tuple[str, ...]) -> None:
        """A worker starts with the environment of whichever test started the server."""
        if event != HANDOVER:
            return
        for name, value in zip((OWNER, JOURNAL), args, strict=True):
            if value:
                os.environ[name] = value
            else:
                os.environ.pop(name, None)
        self.follow()

    def _new_tracer(self) -> Tracer:
        from .tracer import Tracer

        tracer = Tracer(self._places, self._journal)
        tracer.home = None
        tracer.watch(self._plan["data"])
        _stop_before_shutdown()
        tracer.hide()
        return tracer


def prepare_pytest() -> None:
    """pytest reads its filters for warnings before it loads any plugin."""
    if RECORD_VARIABLE in os.environ and plans.load(os.environ[RECORD_VARIABLE])["lenient"]:
        from .absent import forgive_absent_warnings

        forgive_absent_warnings()


def _stop_before_shutdown() -> None:
    import atexit

    # A trace function that outlives its module's globals prints errors on the way out.
    atexit.register(sys.settrace, None)


def with_boot(python_path: str | None) -> str:
    entries = [entry for entry in (python_path or "").split(os.pathsep) if entry and entry != BOOT]
    return os.pathsep.join([BOOT, *entries])
