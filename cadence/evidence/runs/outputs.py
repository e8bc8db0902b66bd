"""Tells the files that a suite writes itself from those that someone edited while it ran."""

import posixpath
import re
from collections.abc import Collection, Iterable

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
    edited = watch.edited()
    if not edited:
        return
    for path in edited:
        if path.endswith(".py"):
            raise edited_during_the_run(executor.change.top / path)
    if suspects := _unexplained(edited, sandbox.written, known):
        executor.runner.announce(
            f"Running the suite in a copy, to see whether it writes {suspects[0]}"
        )
        request = only_these(executor.request, (), [""])
        request["files"] = []
        run = executor.run_in_copy(
            request, CONTROL, Conditions(real_home=True), Limits(COMMAND_SECONDS)
        )
        sandbox.note_writes(run.denials)
    for command in executor.commands_in_tree:
        if _unexplained(edited, sandbox.written, known):
            executor.sandboxed(command).control()
    if suspects := _unexplained(edited, sandbox.written, known):
        raise edited_during_the_run(executor.change.top / suspects[0])
    watch.accept(edited)


def _unexplained(
    edited: Iterable[str], written: Collection[str], known: Collection[str]
) -> list[str]:
    """Those of the edited files that no run in the copy wrote, even under a like name."""
    patterns = {_pattern(path) for path in written if path not in known}
    suspects = []
    for path in edited:
        is_like_an_output = path not in known and _pattern(path) in patterns
        if path not in written and not is_like_an_output:
            suspects.append(path)
    return suspects


def _pattern(path: str) -> tuple[str, str]:
    """The folder and the extension of a new file, without what may differ from run to run.

    `out/2024-05-01/a1.log` and `out/2024-05-02/b7.log` both give `("out/*", ".log")`.
    """
    folder, name = posixpath.split(path)
    parts = ("*" if re.search(r"\d|^te?mp.", part) else part for part in folder.split("/"))
    return "/".join(parts), re.sub(r"\d", "", posixpath.splitext(name)[1])
