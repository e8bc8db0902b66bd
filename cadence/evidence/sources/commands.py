"""The evidence sources for criteria that have no tests: `run:` and `kind: manual`."""

from typing import TYPE_CHECKING, cast

from cadence.base.redact import redacted
from cadence.evidence.checks import doubts
from cadence.evidence.runs.executor import Executor
from cadence.hookspecs import Ran, Workbench, hookimpl
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, YES, Check, CriterionProof

if TYPE_CHECKING:
    from cadence.sandbox.variant import CommandRun

_SLOW_SECONDS = 30


@hookimpl(tryfirst=True)
def cadence_evidence(criterion: Criterion, workbench: Workbench) -> CriterionProof | None:
    if criterion.kind == "manual":
        step = f"At settle, add `--ac {criterion.id}=pass:NOTE`."
        waiting = Check("not-run", "a person attests it", step)
        checks = dict.fromkeys(CHECKS, Check("n/a", "a person attests it")) | {"passed": waiting}
        return CriterionProof(criterion, checks, evidence="manual")
    if criterion.run:
        checks = dict.fromkeys(CHECKS, Check("n/a", "command-only evidence"))
        checks |= _of_command(criterion, workbench)
        return CriterionProof(criterion, checks, evidence="command-only")
    return None


def _of_command(criterion: Criterion, workbench: Workbench) -> dict[str, Check]:
    if not workbench.full:
        later = Check("not-run", "settle and --full run its command")
        return {"passed": later, "failed_before": later}
    with workbench.command(criterion.run, "tree") as now:
        if now.status != 0:
            failed = Check("no", f"its command {ending(now)}", f"Make `{criterion.run}` exit 0.")
            return {"passed": failed, "failed_before": Check("not-run", "the command fails now")}
    return {"passed": YES, "failed_before": _on_base(criterion, cast(Executor, workbench))}


def _on_base(criterion: Criterion, executor: Executor) -> Check:
    from cadence.sandbox.variant import (  # Late, since a four-check run has no sandbox.
        Variant,
        VariantKind,
    )

    executor.runner.announce(f"Running `{criterion.run}` in a copy of the project")
    runs = executor.sandboxed(criterion.run)
    control = runs.first_control.run
    state = executor.sandbox.unreset_state(control.services)
    if control.status != 0:
        if control.status is None and not control.exceeded:
            return doubts.denied(control.denials[0], "it cannot be run on the base")
        what = f"its command {ending(control)}"
        return doubts.failed_control(what, control.denials, state)
    if executor.change.base_doubt:
        return executor.change.base_doubt
    executor.runner.announce(f"Running `{criterion.run}` on the base")
    base = Variant(VariantKind.BASE, executor.change.base_product())
    before = runs.variant(base).run
    if before.status == 0:
        if criterion.kind == "keep":
            return Check("n/a", "its command exits 0 on the base too, as `keep` requires")
        if state and executor.has_migration:
            return doubts.migrated(state)
        step = "Use a command that fails until the work is done."
        return Check("no", "its command exits 0 without the change", step, "passed")
    if before.denials:
        return doubts.denied_on_base(before.denials[0])
    if any(runs.variant(base).is_whole for _ in range(repeats_of(before))):
        return doubts.flaky("its command failed on the base, and not when that was repeated", state)
    if not runs.control().is_whole:
        return doubts.leaked(state)
    if criterion.kind == "keep":
        why = f"a `keep` command must exit 0 on the base, and it {ending(before)}"
        return Check("no", why, "Make this a criterion of kind `change`.")
    # A success is committed, and needs none of the output.
    return Check("yes", f"on the base its command {ending(before, quoting=False)}", how="exception")


def repeats_of(run: "CommandRun") -> int:
    """How often a failure on the base must come again. A slow command gets one more run."""
    return 2 if run.seconds < _SLOW_SECONDS else 1


def ending(ran: "Ran | CommandRun", quoting: bool = True) -> str:
    stopped = getattr(ran, "exceeded", "") or "ran out of time"
    how = stopped if ran.status is None else f"exits {ran.status}"
    lines = redacted(ran.output).splitlines() if quoting else []
    return f"{how} ({lines[-1][:160]})" if lines else how
