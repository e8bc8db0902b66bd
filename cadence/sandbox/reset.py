"""The user's `reset` command, which empties what outlives a run, such as a database."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from cadence.errors import CadenceError
from cadence.sandbox.variant import CONTROL, CommandRun, Variant
from cadence.workspace.runner import Runner

if TYPE_CHECKING:
    from cadence_pytest_plugin.protocol.request import RunRequest

RESET_SECONDS = 600
RunConfined = Callable[[str, Variant], CommandRun | None]


class Reset:
    """It runs in the user's tree, on today's code.

    But it may apply migrations, and the base must then get its own. So if the change has one,
    the base's reset runs in the sandbox on the base's code, provided that it works there.
    """

    def __init__(
        self, command: str, runner: Runner, plan: "RunRequest", run_confined: RunConfined | None
    ) -> None:
        """`run_confined` is given only if the change has a migration."""
        self.command, self._runner, self._plan = command, runner, plan
        self._run_confined = run_confined
        self._is_owed = False

    def before(self, variant: Variant) -> None:
        if not self.command:
            return
        self._is_owed = True
        if not (variant.has_base_code and self._can_be_confined and self._works_on(variant)):
            self._run_in_tree()

    def for_user(self) -> None:
        """After the last variant, and before anything else runs in the user's tree."""
        if self._is_owed:
            self._is_owed = False
            self._run_in_tree()

    @cached_property
    def _can_be_confined(self) -> bool:
        """This run also tells the sandbox which servers the command needs."""
        return self._works_on(CONTROL)

    def _works_on(self, variant: Variant) -> bool:
        run = self._run_confined(self.command, variant) if self._run_confined else None
        return run is not None and run.status == 0 and not run.denials

    def _run_in_tree(self) -> None:
        status, output = self._runner.command(self.command, self._plan, RESET_SECONDS)
        if status != 0:
            self._is_owed = False
            how = "ran out of time" if status is None else f"exits {status}"
            raise CadenceError(
                f"The `reset` command {how}" + (f":\n{output}" if output else "."),
                "Correct it in .cadence/config.toml. It must succeed when there is nothing to reset.",
            )
