"""Hollows out the tests that a commit added or changed, and confirms that they still pass."""

import json
from pathlib import Path

from changes import changed_files

from javascript.changed_tests import changed_code, changed_test_files, snapshot_file
from javascript.projects import NodeProject
from javascript.syntax import mentions
from javascript.weaken import Spell, Weakener


class NotHollow(Exception):
    """The rewritten tests are no fair hollow copy."""


def hollow(project: NodeProject, commit: str, log: Path) -> None:
    """Leave the commit checked out, with the hollow tests as uncommitted edits."""
    project.check_out(commit)
    files = changed_test_files(project, commit)
    absent: set[str] = set()

    def presence(place: str, value: str) -> str:
        return f"void ({value})" if place in absent else f"expect({value}).toBeDefined()"

    if not rewrite(project, commit, files, presence):
        raise NotHollow("the changed tests have no assertion that runs")
    restore_snapshots(project, commit, files)
    if not project.run_tests(log, files).status:
        return
    absent |= undefined_places(project, commit, files, log)
    rewrite(project, commit, files, presence)
    if project.run_tests(log, files).status:
        raise NotHollow("the rewritten tests fail")


def rewrite(project: NodeProject, commit: str, files: list[str], spell: Spell) -> int:
    """Returns the number of checks that were replaced."""
    checks = 0
    for path in files:
        root, chosen = changed_code(project, commit, path)
        if any("assert" in mentions(statement) for statement in chosen):
            raise NotHollow(f"{path} uses assert, and only expect is rewritten")
        weakener = Weakener(path, root, chosen, spell)
        (project.repo / path).write_text(weakener.rewritten(), "utf-8")
        checks += weakener.checks
    return checks


def restore_snapshots(project: NodeProject, commit: str, files: list[str]) -> None:
    """Whoever wrote hollow tests would have recorded no snapshot."""
    if changed := set(map(snapshot_file, files)) & set(changed_files(project, commit)):
        project.git("restore", f"--source={commit}^", "--", *changed)


def undefined_places(project: NodeProject, commit: str, files: list[str], log: Path) -> set[str]:
    """Run the tests once to see which checks meet `undefined`, where presence cannot be asked."""
    notes = Path(f"{log}.undefined")
    notes.write_text("")

    def note(place: str, value: str) -> str:
        # This needs no import, and is the real module even where a test mocks it.
        append = "process.getBuiltinModule('fs').appendFileSync"
        line = json.dumps(f"{place}\n")
        return f"void (({value}) === undefined && {append}({json.dumps(str(notes))}, {line}))"

    rewrite(project, commit, files, note)
    project.run_tests(log, files)
    return set(notes.read_text("utf-8").splitlines())
