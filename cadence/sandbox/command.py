"""A shell command in the sandbox: first as it is, to learn what it needs, and then on variants."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from cadence.sandbox.conditions import MOST_WIDENINGS, Attempt, Conditions, best_attempt
from cadence.sandbox.limits import Limits
from cadence.sandbox.sandbox import Sandbox
from cadence.sandbox.variant import CONTROL, CommandRun, Variant, unusual

T = TypeVar("T")


@dataclass(frozen=True)
class Reading(Generic[T]):
    """A run, with what its caller read from the files that it wrote."""

    run: CommandRun
    result: T
    passes: int
    is_whole: bool
    """All passed that pass in the user's tree."""


class SandboxedCommand(Generic[T]):
    def __init__(
        self,
        sandbox: Sandbox,
        command: str,
        seconds: float,
        read: Callable[[CommandRun], Reading[T]],
        unchanged: Variant = CONTROL,
    ) -> None:
        self._sandbox, self._command, self._read = sandbox, command, read
        self._most_seconds, self._unchanged = seconds, unchanged
        self._best: Attempt[Reading[T]] | None = None
        self._latest: Reading[T] | None = None

    @property
    def first_control(self) -> Reading[T]:
        """A failure of a variant means something only where this passes."""
        return self._settled().result

    def control(self) -> Reading[T]:
        """A run of the unchanged code whose files can still be read."""
        is_first = self._best is None
        best = self._settled()
        if is_first and self._latest is best.result:
            return best.result
        return self._attempt(best.conditions).result

    def variant(self, variant: Variant) -> Reading[T]:
        """Its denials are those that the control did not meet."""
        best = self._settled()
        reading = self._on(variant, best)
        # The base may have to build what the control found ready, in a linked folder.
        for _ in range(MOST_WIDENINGS):
            wider = self._sandbox.widened(best.conditions, reading.run.denials)
            if reading.is_whole or wider is None:
                break
            if (attempt := self._attempt(wider)).passes < best.passes:
                return self._on(variant, best)  # Again, since the caller may read its files.
            self._best = best = attempt
            reading = self._on(variant, best)
        return reading

    def _settled(self) -> Attempt[Reading[T]]:
        self._best = self._best or best_attempt(self._attempt, self._sandbox.widened)
        return self._best

    def _attempt(self, conditions: Conditions) -> Attempt[Reading[T]]:
        limits = Limits(self._most_seconds)
        run = self._sandbox.command(self._command, self._unchanged, conditions, limits)
        self._latest = reading = self._read(run)
        return Attempt(conditions, reading, reading.passes, reading.is_whole, run.denials)

    def _on(self, variant: Variant, control: Attempt[Reading[T]]) -> Reading[T]:
        limits = Limits(min(self._most_seconds, 120 + 20 * control.result.run.seconds))
        run = self._sandbox.command(self._command, variant, control.conditions, limits)
        usual = control.denials if control.passes else ()
        # Output that the control had too blames nothing.
        said = "" if run.output == control.result.run.output else run.output
        return self._read(replace(run, denials=unusual(run.denials, usual, said)))


def plain_command(sandbox: Sandbox, command: str, seconds: float) -> SandboxedCommand[CommandRun]:
    """One that is judged by its exit status."""

    def read(run: CommandRun) -> Reading[CommandRun]:
        return Reading(run, run, int(run.status == 0), run.status == 0)

    return SandboxedCommand(sandbox, command, seconds, read)
