"""One event in one project, with the facts that several decisions share."""

from __future__ import annotations

import os

from cadence.hook_policy.checkout import Checkout
from cadence.hook_policy.events import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from cadence.base.shell import Command
    from cadence.hook_policy.session import Session
    from cadence.model.hooks import Snapshot


class Turn:
    def __init__(self, checkout: Checkout, snapshot: Snapshot, event: Event) -> None:
        self.checkout, self.snapshot, self.event = checkout, snapshot, event.copy()
        """Our copy of the event has its paths from this project's root."""
        self.rewritten: list[str] = []
        """The snapshot's sources that changed since the last event."""
        self.recalled = Answer()
        """What project memory adds to the answer."""
        self._session: Session | None = None
        self._named_files: list[str] | None = None
        self.paths = list(dict.fromkeys(map(self.resolved, event.paths)))
        """The files that the event's paths lead to."""
        self.event.paths = tuple(self._with_links(event.paths))

    def resolved(self, typed: str) -> str:
        return self.checkout.relative(os.path.realpath(self._absolute(typed)))

    def _absolute(self, typed: str) -> str:
        return os.path.join(self.event.cwd, os.path.expanduser(typed))

    def _with_links(self, typed: Sequence[str]) -> list[str]:
        """A rule judges a link by its own name as well as by the file that it leads to."""
        return list(dict.fromkeys([*map(self.resolved, typed), *map(self._link_itself, typed)]))

    def _link_itself(self, typed: str) -> str:
        folder, name = os.path.split(self._absolute(typed))
        whole = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        return self.checkout.relative(whole)

    def record(self, kind: str, **facts: object) -> None:
        self.checkout.record(self.snapshot["draft"], kind, session=self.event.session, **facts)

    @property
    def session(self) -> Session:
        if self._session is None:
            from cadence.hook_policy.session import Session

            self._session = Session(self.checkout, self.event)
        return self._session

    def close(self) -> None:
        if self._session:
            self._session.save()

    def commands(self) -> list[Command]:
        """All that a shell would run of the line. It raises if that is too much to read."""
        from cadence.base import shell

        try:
            return shell.commands(self.event.command)
        except shell.Unparsable as error:
            if error.is_too_large:
                raise
            return error.found

    def named_files(self) -> list[str]:
        """The files that the shell command names, from the root."""
        if self._named_files is None:
            from cadence.hook_policy import operands

            paths = self._with_links(operands.named_files(self.commands(), self.event.cwd))
            self._named_files = [path for path in paths if path != self.checkout.root]
        return self._named_files
