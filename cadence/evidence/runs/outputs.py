"""Tells the files that a suite writes itself from those that someone edited while it ran."""

import posixpath
import re
from collections.abc import Collection

from cadence.evidence.runs.executor import COMMAND_SECONDS, Executor
from cadence.evidence.runs.requests import only_these
from cadence.sandbox.conditions import Conditions
from cadence.sandbox.limits import Limits
from cadence.sandbox.variant import CONTROL
from cadence.workspace.watch import edited_during_the_run


def check_for_edits(executor: Executor, known: Collection[str]) -> None:
    """Refuse a run during which a file changed, unless the tests write it in the copy too.

    Nobody edits the copy, so whatever changes there is the tests' doing. Source code never counts
    as an output. `known` are the files that were there before the run, from the repository's top.
    """
    watch, sandbox = executor.change.watch, executor.sandbox

    def unexplained() -> list[str]:
        made = {_pattern(path) for path in sandbox.written if path not in known}
        others = (path for path in edited if path not in sandbox.written)
        return [path for path in others if path in known or _pattern(path) not in made]

    if not (edited := watch.edited()):
        return
    for path in edited:
        if path.endswith(".py"):
            raise edited_during_the_run(executor.change.top / path)
    if suspects := unexplained():
        executor.runner.announce(
            f"Running the suite in a copy, to see whether it writes {suspects[0]}"
        )
        plan = only_these(executor.plan, (), [""])
        plan["files"] = []
        run = sandbox.pytest(plan, CONTROL, Conditions(real_home=True), Limits(COMMAND_SECONDS))
        sandbox.note_writes(run.denials)
    for command in executor.commands_in_tree:
        if unexplained():
            executor.sandboxed(command).control()
    if suspects := unexplained():
        raise edited_during_the_run(executor.change.top / suspects[0])
    watch.accept(edited)


def _pattern(path: str) -> tuple[str, str]:
    """A new file may get another name in each run, and its folder another number or date."""
    folder, name = posixpath.split(path)
    parts = ("*" if re.search(r"\d|^te?mp.", part) else part for part in folder.split("/"))
    return "/".join(parts), re.sub(r"\d", "", posixpath.splitext(name)[1])
