"""What a new Python process does before its own code runs."""

from __future__ import annotations

import os

from . import RECORD_VARIABLE
from . import plan as plans
from .journal import Journal
from .places import Places

PLAN = "CADENCE_PLAN"
OWNER = "CADENCE_OWNER"
"""The test or fixture that the process works for, if its lines matter."""
REDIRECT = "CADENCE_REDIRECT"
JOURNAL = "CADENCE_JOURNAL"
GUARD = "CADENCE_POLICY"
"""Names the sandbox's policy, where each Python process must enforce that itself."""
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
    if owner := os.environ.get(OWNER):
        from .tracer import Tracer

        journal = Journal(os.environ.get(JOURNAL, plan["journal"]))
        journal.write("child", owner=owner)
        tracer = Tracer(places, journal)
        tracer.home = None
        tracer.watch(plan["data"])
        _stop_before_shutdown()
        tracer.hide()
        tracer.switch(owner)


def prepare_pytest() -> None:
    """pytest reads its filters for warnings before it loads any plugin."""
    if RECORD_VARIABLE in os.environ and plans.load(os.environ[RECORD_VARIABLE])["lenient"]:
        from .absent import forgive_absent_warnings

        forgive_absent_warnings()


def _stop_before_shutdown() -> None:
    import atexit
    import sys

    # A trace function that outlives its module's globals prints errors on the way out.
    atexit.register(sys.settrace, None)


def with_boot(python_path: str | None) -> str:
    entries = [entry for entry in (python_path or "").split(os.pathsep) if entry and entry != BOOT]
    return os.pathsep.join([BOOT, *entries])
