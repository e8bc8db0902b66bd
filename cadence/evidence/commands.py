"""The evidence sources for criteria that have no tests: `run:` and `kind: manual`."""

from cadence.hookspecs import Ran, Workbench, hookimpl
from cadence.model.draft import Criterion
from cadence.model.proof import CHECKS, YES, Check, CriterionProof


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
    return {"passed": YES, "failed_before": _on_base(criterion, workbench)}


def _on_base(criterion: Criterion, workbench: Workbench) -> Check:
    with workbench.command(criterion.run, "base") as before:
        pass
    if before.status == 0:
        if criterion.kind == "keep":
            return Check("n/a", "its command exits 0 on the base too, as `keep` requires")
        step = "Use a command that fails until the work is done."
        return Check("no", "its command exits 0 without the change", step, "passed")
    with workbench.command(criterion.run, "copy") as control:
        if control.status != 0:
            why = f"in a copy of the project, its command {ending(control)}"
            return Check("unknown", why, "Free it of fixed paths.")
    if criterion.kind == "keep":
        why = f"a `keep` command must exit 0 on the base, and it {ending(before)}"
        return Check("no", why, "Make this a criterion of kind `change`.")
    return Check("yes", f"on the base its command {ending(before)}", how="exception")


def ending(ran: Ran) -> str:
    how = "ran out of time" if ran.status is None else f"exits {ran.status}"
    return f"{how} ({ran.output.splitlines()[-1][:160]})" if ran.output else how
