"""What a new Python process does before its own code runs."""

from __future__ import annotations

import os
import sys

from cadence_pytest_plugin.protocol import request as requests
from cadence_pytest_plugin.protocol.environment import GUARD, HANDOVER, JOURNAL, OWNER, REQUEST
from cadence_pytest_plugin.protocol.journal import OUTSIDE_TESTS, Journal
from cadence_pytest_plugin.runtime.paths import PathMapper

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence_pytest_plugin.runtime.tracer import Tracer


def start() -> None:
    """Guard, redirect and trace this process, as far as its environment asks for each."""
    if not os.path.isfile(os.environ.get(REQUEST, "")):
        return  # The run that started our parent is over.
    if GUARD in os.environ:
        from cadence_pytest_plugin.runtime.guard import install

        install()
    request = requests.load(os.environ[REQUEST])
    paths = PathMapper(request)
    if request["redirect"]:
        paths.redirect()
    recorder = _ChildRecorder(request, paths)
    recorder.switch_owner()
    if is_fork_server():
        sys.addaudithook(recorder.notice_handover)


def is_fork_server() -> bool:
    """Whether this is multiprocessing's server, whose workers each work for another test."""
    return any("multiprocessing.forkserver" in argument for argument in sys.orig_argv)


class _ChildRecorder:
    """Credits this process's lines to the owner that its environment names."""

    def __init__(self, request: requests.RunRequest, paths: PathMapper) -> None:
        self._request, self._paths = request, paths
        self._journal = Journal(request["journal"])
        self._tracer: Tracer | None = None

    def switch_owner(self) -> None:
        owner = os.environ.get(OWNER)
        if owner:
            self._journal.folder = os.environ.get(JOURNAL, self._request["journal"])
            self._journal.write("child", owner=owner)
            self._tracer = self._tracer or self._new_tracer()
        if self._tracer:
            self._tracer.switch(owner)

    def notice_handover(self, event: str, args: tuple[str, ...]) -> None:
        """An audit hook that gives a new worker of the fork server its real owner.

        A worker starts with the environment of whichever test started the server.
        """
        if event != HANDOVER:
            return
        for name, value in zip((OWNER, JOURNAL), args, strict=True):
            if value:
                os.environ[name] = value
            else:
                os.environ.pop(name, None)
        self.switch_owner()

    def _new_tracer(self) -> Tracer:
        from cadence_pytest_plugin.runtime.tracer import Tracer

        tracer = Tracer(self._paths, self._journal)
        tracer.home = None
        if self._request.get("all_lines"):
            tracer.follow_bodies(OUTSIDE_TESTS)
        tracer.watch(self._request["data"])
        _stop_before_shutdown()
        tracer.hide()
        return tracer


def _stop_before_shutdown() -> None:
    import atexit

    # A trace function that outlives its module's globals prints errors on the way out.
    atexit.register(sys.settrace, None)
