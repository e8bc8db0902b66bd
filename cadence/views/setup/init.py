"""What `init` says."""

from collections.abc import Iterator

from cadence.engine.setup.init import Initialised
from cadence.engine.setup.workflow import Workflow
from cadence.views.text import indented, table
from cadence.views.typescript import migration_lines
from cadence.workspace.project import shown


def init_lines(done: Initialised, dry_run: bool = False) -> Iterator[str]:
    yield f"Cadence {'would be' if dry_run else 'is'} set up in {done.root}."
    rows = [
        (
            "to write" if dry_run else "wrote",
            ", ".join(map(shown, done.written)) or "nothing: all was in place",
        ),
        ("profile", done.profile),
        ("runners", ", ".join(done.runners) or "none found"),
        ("python", done.python),
        ("sources", ", ".join(done.sources) or "none yet"),
        ("tests", ", ".join(done.tests) or "none yet"),
    ]
    yield from indented(table([(name, value) for name, value in rows if value]))
    for install in done.installs:
        yield f"Before Cadence can run the tests, run {install}."
    if done.needs_junit:
        yield "It has no Python, Vitest or Jest. Before approval, name a command that writes JUnit XML:"
        yield "  cadence config set junit.command 'RUNNER --output={report}'"
        yield "  cadence config set floor passing"
    if done.migration:
        yield from migration_lines(done.migration)


def workflow_line(workflow: Workflow) -> str:
    path = shown(workflow.path)
    if not workflow.wheel:
        return f"CI: {path} exists, and is left as it is. Delete it to get a new one."
    return (
        f"CI: wrote {path}, and {shown(workflow.wheel)}, from which it installs Cadence.\n"
        "Check its install step, commit both, and make `verify` a required check."
    )
