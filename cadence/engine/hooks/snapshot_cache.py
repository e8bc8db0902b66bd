"""Keeps the hooks' snapshot true, and spares them compiling it, which costs ten hooks' time."""

from __future__ import annotations

from cadence.hook_policy.checkout import HEAD_LOG, Checkout, find

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from cadence.model.hooks import Snapshot

    T = TypeVar("T")

_NAME = "snapshot.json"


def current(checkout: Checkout) -> tuple[Snapshot, list[str]]:
    """The snapshot, and those of its sources that have changed since the last was made."""
    snapshot, rewritten = _stored(checkout)
    if snapshot is None or rewritten:
        checkout.save(_NAME, snapshot := _compiled(checkout))
    return snapshot, rewritten


def discard(checkout: Checkout) -> None:
    checkout.save(_NAME, {})


def keeping_fresh(folder: str, work: Callable[[], T]) -> T:
    """Do the work. If it is what outdates the snapshot, compile another while our code is loaded.

    What changed earlier is left for a hook to find, since it may have to tell the agent.
    """
    try:
        checkout = find(folder)
    except OSError:
        checkout = None  # The working folder is gone, and the work will say so.
    snapshot, rewritten = _stored(checkout) if checkout else (None, [])
    result = work()
    if checkout and snapshot and not rewritten and _stored(checkout)[1]:
        # A problem may be only that of a command's sandbox, which hooks run outside of.
        snapshot = _compiled(checkout)
        if not snapshot["problems"]:
            checkout.save(_NAME, snapshot)
    return result


def _compiled(checkout: Checkout) -> Snapshot:
    from cadence.engine.hooks.snapshot import compile_snapshot

    return compile_snapshot(checkout)


def _stored(checkout: Checkout) -> tuple[Snapshot | None, list[str]]:
    snapshot = checkout.load(_NAME)
    if not isinstance(sources := snapshot.get("sources"), dict):
        return None, []
    moved = {name: now for name, then in sources.items() if (now := checkout.stamp(name)) != then}
    if len(moved) == 1 and snapshot.get("contract_path"):
        [(name, now)] = moved.items()
        if name.endswith(HEAD_LOG) and _only_commits(checkout.path(name), sources[name], now):
            sources[name] = now
            checkout.save(_NAME, snapshot)
            return snapshot, []
    return snapshot, list(moved)


def _only_commits(log: str, then: list[int], now: list[int]) -> bool:
    """Whether git's log of HEAD has only gained plain commits, which leave an approved base alone.

    A commit on a branch that the base follows shows in that branch's log, another source.
    """
    if not (then and now and then[3] == now[3] and then[2] < now[2]):
        return False
    with open(log, "rb") as file:
        file.seek(then[2])
        entries = file.read(now[2] - then[2]).rstrip(b"\n").split(b"\n")
    return all(each.partition(b"\t")[2].startswith(b"commit: ") for each in entries)
