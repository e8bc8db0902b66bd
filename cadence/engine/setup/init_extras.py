"""What the TypeScript tool's further `init` flags ask for."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cadence.engine.setup.settings import set_value
from cadence.formats.external.agent_notes import with_block
from cadence.workspace.files import read_text, with_line_ends_of, write_text
from cadence.workspace.project import Project

PRESETS = ("solo", "team", "production")
_DEMO = """\
# 01-01 \u2014 A first phase

## Objective

See the loop once: approve this, write the function and its test, then settle.

## Acceptance Criteria

### AC-1: A name is greeted
Given the name "Ada"
When `greet` in greeting.py is called with it
Then it returns "Hello, Ada!"

## Tasks

### T1: Write greet and its test
- files: `**/greeting.py`
- action: write `greet`, and a test marked `@pytest.mark.ac("AC-1")`
- verify: cadence verify coverage
- done: AC-1
"""


@dataclass(frozen=True)
class Extras:
    name: str | None = None
    preset: str | None = None
    verifier_provider: str | None = None
    activate: bool = False
    demo: bool = False
    claude_md: bool = False
    agents_md: bool = False


def extra_steps(project: Project, extras: Extras) -> Iterator[tuple[str, Callable[[], object]]]:
    """What each step does, and the call that does it."""
    for key, value in _settings(project, extras).items():
        yield f"set {key} to {value or 'none'}", partial(set_value, project, key, value)
    for name, wanted in (("CLAUDE.md", extras.claude_md), ("AGENTS.md", extras.agents_md)):
        if wanted:
            yield f"describe the loop in {name}", partial(_describe, project.root / name)
    if extras.demo and not project.folders():
        path = project.phase("01-demo", "01-01").draft_path
        yield "write the DRAFT 01-demo 01", partial(write_text, path, _DEMO)


def _describe(path: Path) -> None:
    write_text(path, with_line_ends_of(path, with_block(read_text(path) if path.exists() else "")))


def _settings(project: Project, extras: Extras) -> dict[str, str]:
    settings = {"name": extras.name} if extras.name else {}
    # The presets otherwise differ in floors that are all below ours.
    if extras.preset == "production":
        sealed = [*project.config.sealed, "test-coverage", "build-test-must-pass"]
        settings["sealed"] = ",".join(dict.fromkeys(sealed))
    if provider := extras.verifier_provider:
        settings["reviewer.provider"] = "" if provider == "mock" else provider
    elif extras.activate and os.environ.get("ANTHROPIC_API_KEY"):
        settings["reviewer.provider"] = project.config.reviewer.provider or "anthropic"
    return settings
