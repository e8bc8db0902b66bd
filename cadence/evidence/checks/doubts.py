"""The answer `unknown`, for each way in which the sandbox can fail to show what a test does."""

from collections.abc import Sequence

from cadence.evidence.results import obstacles
from cadence.model.proof import Check
from cadence.model.record import Denial
from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import file_of

SET_RESET = (
    "Set `reset` in .cadence/config.toml to a command that empties that database or service."
)
IF_A_SERVICE = (
    "If it uses a database or another service, have `reset` in .cadence/config.toml empty it."
)
_AFTER_DENIAL = {
    "change": "Have it write in a temporary folder, or list its folder under `writable` in "
    ".cadence/config.toml.",
    "reach": "Have the test start the server that it needs, or replace the call.",
    "signal": "Have it signal only processes that it started.",
    "start": "Run Cadence on Linux or macOS, or on a disposable machine with "
    '`sandbox = "off"` in .cadence/config.toml.',
}


def explain(obstacle: obstacles.Obstacle) -> Check:
    """The answer for a test about which this obstacle keeps the runs from showing anything."""
    match obstacle:
        case obstacles.ControlFailed(what, denials, state):
            return failed_control(what, denials, state)
        case obstacles.ControlStopped(what):
            return stopped_control(what)
        case obstacles.ChildNotStarted(denial):
            return denied(denial, "in a copy of the project")
        case obstacles.DeniedOnBase(denial):
            return denied_on_base(denial)
        case obstacles.NotRepeated(state):
            return flaky("it failed on the base, and not when that was repeated", state)
        case obstacles.Leaked(state):
            return leaked(state)
        case obstacles.Migrated(state):
            return migrated(state)


def denied(denial: Denial, where: str) -> Check:
    """The sandbox stopped something that the test needs."""
    return Check("unknown", f"{where}, {denial}", _AFTER_DENIAL[denial.action])


def denied_on_base(denial: Denial) -> Check:
    """The sandbox stopped the base's code.

    The advice is not to allow it, which would let the old code do the very harm that the work fixes.
    """
    if denial.action == "start":
        return denied(denial, "on the base")
    step = (
        "Have the test point the old code's default at something of its own too, such as a "
        "temporary folder, by a variable or `monkeypatch`."
    )
    return Check("unknown", f"on the base, {denial}", step)


def failed_control(what: str, denials: Sequence[Denial], state: str) -> Check:
    """The unchanged code fails in the copy. `state` is a service that nothing resets."""
    reason = f"it does not pass in a copy of the project ({what})"
    if denials:
        return Check("unknown", f"{reason}: {denials[0]}", _AFTER_DENIAL[denials[0].action])
    if state:
        return Check("unknown", f"{reason}, and {state} may hold an earlier run's state", SET_RESET)
    if what.startswith("InterruptedError"):
        step = "In the sandbox a signal can interrupt a file operation. Stop the timer, or retry."
        return Check("unknown", reason, step)
    return Check("unknown", reason, "Free it of fixed paths and of other files' tests.")


def stopped_control(what: str) -> Check:
    """The unchanged code passed a limit in the copy, as a test does that waits for another."""
    step = "Have it pass when it is run alone, without waiting for another file's tests."
    return Check("unknown", f"it does not pass in a copy of the project ({what})", step)


def leaked(state: str) -> Check:
    """The unchanged code passed in the copy, and no longer does."""
    if state:
        reason = f"it stopped passing unchanged, since a run left its state in {state}"
        return Check("unknown", reason, f"Clear that state before you run pytest. {SET_RESET}")
    return Check(
        "unknown", "it passed unchanged in a copy of the project, and then did not", IF_A_SERVICE
    )


def migrated(state: str) -> Check:
    """The base met a database that today's migration had already changed."""
    reason = f"the change has a migration, and the base met {state} as today's code left it"
    return Check("unknown", reason, SET_RESET)


def stale(state: str) -> Check:
    """An old test fails on the base too, perhaps only for what today's run left in a service."""
    reason = f"it fails on the base too, where {state} may hold today's state"
    return Check("unknown", reason, f'{SET_RESET} If it keeps no state, `reset = "true"` says so.')


def how_to_mend(nodeid: str) -> str:
    """The next step for a test that fails. An example is frozen, so only the code can give way."""
    is_example = is_draft(file_of(nodeid))
    return "Make the code meet the example." if is_example else "Fix the code, or the test."


def not_set_up(nodeid: str, error: str) -> Check:
    """An old test fails on the base too, but in its setup, which says nothing of its checks."""
    reason = f"on the base it does not get as far as its checks ({error})"
    return Check("unknown", reason, f"{how_to_mend(nodeid)} {IF_A_SERVICE}")


def flaky(what: str, state: str) -> Check:
    """The same code gave the test different results."""
    step = "Make it give the same result each time: fix its clock, seed or order."
    if state:
        step += f" If {state} keeps state, have `reset` in .cadence/config.toml empty it."
    return Check("unknown", f"it is flaky: {what}", step)
