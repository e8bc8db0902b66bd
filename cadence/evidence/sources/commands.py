"""The evidence source for criteria that have no tests: `run:` and `kind: manual`."""

from typing import TYPE_CHECKING

from cadence.base.redact import redacted
from cadence.evidence.checks import doubts
from cadence.evidence.runs.executor import Executor
from cadence.hookspecs import Ran, hookimpl
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, YES, Check, CriterionProof

if TYPE_CHECKING:
    from cadence.sandbox.variant import CommandRun

_SLOW_SECONDS = 30


class CommandSource:
    """A `run:` command must exit 0 today and fail on the base. A person attests a manual one."""

    def __init__(self, executor: Executor) -> None:
        self._executor = executor

    @hookimpl(tryfirst=True)
    def cadence_evidence(self, criterion: Criterion) -> CriterionProof | None:
        if criterion.kind == "manual":
            checks = dict.fromkeys(CHECKS, Check("n/a", "a person attests it"))
            step = f"At settle, add `--ac {criterion.id}=pass:NOTE`."
            checks["passed"] = Check("not-run", "a person attests it", step)
            return CriterionProof(criterion, checks, evidence="manual")
        if criterion.run:
            checks = dict.fromkeys(CHECKS, Check("n/a", "command-only evidence"))
            checks["passed"], checks["failed_before"] = self._passed_and_failed_before(criterion)
            return CriterionProof(criterion, checks, evidence="command-only")
        return None

    def _passed_and_failed_before(self, criterion: Criterion) -> tuple[Check, Check]:
        if not self._executor.full:
            later = Check("not-run", "settle and --full run its command")
            return later, later
        with self._executor.command(criterion.run, "tree") as now:
            if now.status != 0:
                step = f"Make `{criterion.run}` exit 0."
                failed = Check("no", f"its command {ending(now)}", step)
                return failed, Check("not-run", "the command fails now")
        return YES, self._failed_before(criterion)

    def _failed_before(self, criterion: Criterion) -> Check:
        """A failure on the base counts if it repeats, and the control passes before and after."""
        # Late, since a four-check run has no sandbox.
        from cadence.sandbox.variant import Variant, VariantKind

        executor = self._executor
        executor.runner.announce(f"Running `{criterion.run}` in a copy of the project")
        runs = executor.sandboxed(criterion.run)
        control = runs.first_control.run
        state = executor.sandbox.unreset_state(control.services)
        if doubt := _why_control_failed(control, state) or executor.change.base_doubt:
            return doubt
        executor.runner.announce(f"Running `{criterion.run}` on the base")
        base = Variant(VariantKind.BASE, executor.change.base_product())
        before = runs.variant(base).run
        if before.status == 0:
            return self._passes_on_base(criterion, state)
        if before.denials:
            return doubts.denied_on_base(before.denials[0])
        if any(runs.variant(base).is_whole for _ in range(repeats_of(before))):
            what = "its command failed on the base, and not when that was repeated"
            return doubts.flaky(what, state)
        if not runs.control().is_whole:
            return doubts.leaked(state)
        if criterion.kind == "keep":
            why = f"a `keep` command must exit 0 on the base, and it {ending(before)}"
            return Check("no", why, "Make this a criterion of kind `change`.")
        # A success is committed, and needs none of the output.
        why = f"on the base its command {ending(before, quoting=False)}"
        return Check("yes", why, how="exception")

    def _passes_on_base(self, criterion: Criterion, state: str) -> Check:
        if criterion.kind == "keep":
            return Check("n/a", "its command exits 0 on the base too, as `keep` requires")
        if state and self._executor.has_migration:
            return doubts.migrated(state)
        step = "Use a command that fails until the work is done."
        return Check("no", "its command exits 0 without the change", step, "passed")


def _why_control_failed(control: "CommandRun", state: str) -> Check | None:
    if control.status == 0:
        return None
    if control.status is None and not control.exceeded:
        return doubts.denied(control.denials[0], "it cannot be run on the base")
    return doubts.failed_control(f"its command {ending(control)}", control.denials, state)


def repeats_of(run: "CommandRun") -> int:
    """How often a failure on the base must come again: twice, or once for a slow command."""
    return 2 if run.seconds < _SLOW_SECONDS else 1


def ending(ran: "Ran | CommandRun", quoting: bool = True) -> str:
    """How a command ended, such as `exits 2 (no such file)`, with its last line if `quoting`."""
    stopped = getattr(ran, "exceeded", "") or "ran out of time"
    how = stopped if ran.status is None else f"exits {ran.status}"
    lines = redacted(ran.output).splitlines() if quoting else []
    return f"{how} ({lines[-1][:160]})" if lines else how
