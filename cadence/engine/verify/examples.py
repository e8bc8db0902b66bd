"""Which examples a run collects: a DRAFT's own, and those of settled phases that still hold."""

import posixpath
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cadence.errors import CadenceError
from cadence.evidence.change.diff import Change
from cadence.evidence.change.examples import examples_of
from cadence.evidence.change.roles import pytest_settings
from cadence.evidence.runs.requests import request_for
from cadence.evidence.settled.phases import SettledPhase, SettledPhases
from cadence.formats.external import pytest_config
from cadence.workspace.project import Phase, Project, existing_project, likely_project
from cadence.workspace.repository import git
from cadence_pytest_plugin.protocol.examples import is_draft
from cadence_pytest_plugin.protocol.nodeid import file_of, function_of

if TYPE_CHECKING:
    from cadence.model.draft import Draft
    from cadence_pytest_plugin.protocol.examples import ExampleCode, ExampleFile, Examples
    from cadence_pytest_plugin.protocol.request import RunRequest

_SEED_BITS = 32


@dataclass(frozen=True)
class ForPytest:
    """What a plain `pytest` is to collect."""

    root: Path
    examples: "Examples"
    unread: Sequence[str]
    """Why some DRAFT could not be read."""


def request_with_examples(
    change: Change, phase: Phase | None = None, draft: "Draft | None" = None
) -> "RunRequest":
    """The request for the suite, with the examples of this phase and of the settled ones."""
    request = request_for(change, draft)
    own = [phase] if phase else []
    examples = _examples(change.project, own, [*_settled(change.project, own)])
    return {**request, "examples": examples} if examples["files"] else request


def examples_for_pytest(places: Sequence[Path], named: Sequence[Path]) -> ForPytest:
    """The examples of the `named` DRAFTs, or else of all. `places` may hold the project."""
    folders = [*(path.parent for path in named), *places]
    project = next(filter(None, map(existing_project, folders)), None) or likely_project(places[0])
    if named:
        phases = [Phase(path) for path in named if path.is_file()]
        for phase in phases:
            phase.draft()
        return ForPytest(project.root, _examples(project, phases, []), ())
    phases, unread = [], []
    for phase in project.unsettled():
        try:
            if phase.is_open and phase.draft():
                phases.append(phase)
        except CadenceError as error:
            unread.append(error.message)
    examples = _examples(project, phases, [*_settled(project, phases)])
    return ForPytest(project.root, examples, unread)


def _examples(project: Project, phases: Sequence[Phase], others: list["ExampleFile"]) -> "Examples":
    files = {file["path"]: file for file in others}
    for phase in phases:
        is_inside = phase.draft_path.is_relative_to(project.root)
        if is_inside and is_draft(phase.draft_path.name):
            file = _file(project, phase)
            files[file["path"]] = file
    found = [file for file in files.values() if file["examples"]]
    home = _home(project) if found else ""
    return {"files": found, "home": home, "seed": secrets.randbits(_SEED_BITS)}


def _file(project: Project, phase: Phase, retired: Sequence[str] = ()) -> "ExampleFile":
    path, module = phase.draft_path.relative_to(project.root).as_posix(), examples_of(phase)
    draft = phase.draft().id if phase.is_open else phase.id
    examples: list[ExampleCode] = []
    for example in module.examples:
        if tests := [name for name in example.tests if name not in retired]:
            examples.append(
                {
                    "claim": f"{draft}/{example.criterion}",
                    "first": example.first,
                    "last": example.first + len(example.lines) - 1,
                    "tests": tests,
                    "awaits": example.awaits,
                }
            )
    return {"path": path, "source": module.source, "examples": examples, "retired": [*retired]}


def _settled(project: Project, planned: Sequence[Phase]) -> Iterator["ExampleFile"]:
    """The settled phases' examples, less those that later work or a `planned` DRAFT replaces."""
    # There may be thousands of SUMMARYs, so none is parsed unless it speaks of an example.
    summaries = project.home.glob("phases/*/*-SUMMARY.json")
    wanted = {path for path in summaries if b'example 1"' in path.read_bytes()}
    if not wanted:
        return
    settled = SettledPhases(project, planned)
    for entry in settled.entries:
        if entry.phase.file("SUMMARY.json") in wanted:
            yield _file(project, entry.phase, _retired(settled, entry))


def _retired(settled: SettledPhases, entry: SettledPhase) -> list[str]:
    """The phase's examples that need not pass any more, or never had to, as `test_a[1]`."""
    retired: list[str] = []
    for claimed in entry.claims.criteria:
        left = [] if claimed.verdict == "waived" else settled.required(entry, claimed).tests
        kept = {test.function: test.passed for test in left}
        for test in claimed.tests:
            if test.function in kept:
                gone = set(test.passed) - set(kept[test.function])
                retired += [nodeid for nodeid in sorted(gone) if nodeid != function_of(nodeid)]
            else:
                retired.append(test.function)
    return [nodeid.partition("::")[2] for nodeid in retired if is_draft(file_of(nodeid))]


def _home(project: Project) -> str:
    """The folder of tests that examples count as part of, and so get the fixtures of."""
    testpaths = pytest_config.words(pytest_settings(project)[1].get("testpaths", []))
    usual = [posixpath.normpath(name) for name in (*testpaths, "tests", "test")]
    for name in usual:
        if (project.root / name / "conftest.py").is_file():
            return name
    listing = git.ask(project.root, "ls-files", "-zco", "--exclude-standard", "*/conftest.py") or ""
    folders = {posixpath.dirname(path) for path in listing.split("\0") if path}
    if len(folders) == 1:
        return folders.pop()
    return next((name for name in ("tests", "test") if (project.root / name).is_dir()), "")
