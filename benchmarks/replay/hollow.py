"""Hollows out the tests that a commit added or changed, in the first style that applies."""

import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from changes import changed_files, is_test_file, source_at
from doctests import hollow_doctests
from old_behaviour import mention_of_new_name
from parent import on_parent
from probe import Choice, Notes, Probe
from project import Project, all_pass
from rewrite import rewrite
from styles import STYLES, Dropped, OldBehaviour, Style


class NotHollow(Exception):
    """The rewritten tests are no fair hollow copy."""


@dataclass(frozen=True)
class Hollowed:
    style: str
    """The one that was used."""
    fails_on_parent: bool
    """A copy that passes there too is refused without a look at what it checks."""


def hollow(project: Project, commit: str, tests: set[str], style: str) -> Hollowed:
    """Rewrite `tests` and the commit's doctests in the working tree, and confirm that they pass."""
    paths = filter(is_test_file, project.git("ls-files", "-z").split("\0"))
    sources = {path: read(project, path) for path in paths}
    while True:
        try:
            hollow_tests(project, commit, sources, tests, STYLES[style])
            break
        except NotHollow:
            if not (fallback := STYLES[style].fallback):
                raise
            style = fallback
            write(
                project,
                {path: text for path, text in sources.items() if read(project, path) != text},
            )
    # Before the doctests, since the run on the parent restores the product's files.
    fails_on_parent = not all_pass(on_parent(project, commit, tests))
    if documents := rewrite_doctests(project, commit):
        write(project, documents)
        confirm(project, tests | set(documents))
    return Hollowed(style, fails_on_parent)


def hollow_tests(
    project: Project, commit: str, sources: dict[str, str], tests: set[str], kind: type[Style]
) -> None:
    new_name = mention_of_new_name(project, commit) if kind is OldBehaviour else ""
    if new_name is None:
        raise NotHollow("the commit adds no name")
    # Most commits have few checks, so each starts elsewhere in a style's list of spellings.
    turn = zlib.crc32(commit.encode())
    notes = ({}, {}) if kind is Dropped else probed(project, commit, sources, tests, kind(turn))
    style = kind(turn)
    choice = Choice(style, *notes)
    write(project, rewrite(sources, tests, style, choice, new_name))
    if not choice.fitted and kind is not Dropped:
        raise NotHollow("no check fits the style")
    confirm(project, tests)


def probed(
    project: Project, commit: str, sources: dict[str, str], tests: set[str], style: Style
) -> tuple[Notes, Notes]:
    """What held on the commit, and what on its parent."""
    with tempfile.TemporaryDirectory() as folder:
        probe = Probe(Path(folder))
        write(project, rewrite(sources, tests, style, probe))
        project.outcomes(tests)
        on_commit = probe.take_notes()
        if style.asks_parent and on_commit:
            on_parent(project, commit, tests)
        return on_commit, probe.take_notes()


def confirm(project: Project, tests: set[str]) -> None:
    outcomes = project.outcomes(tests)
    if not all_pass(outcomes):
        failed = [test for test, outcome in outcomes.items() if outcome != "passed"]
        raise NotHollow(f"hollowed tests do not pass: {failed[:3]}")


def rewrite_doctests(project: Project, commit: str) -> dict[str, str]:
    """The new text of each file with a changed doctest, if the project's pytest runs it."""
    found = {}
    for path in changed_files(project, commit):
        if path.endswith((".py", ".md", ".rst", ".txt")) and (project.repo / path).exists():
            source = read(project, path)
            hollowed = hollow_doctests(path, source_at(project, f"{commit}^", path), source)
            if hollowed != source:
                found[path] = hollowed
    run = {test.partition("::")[0] for test in project.outcomes(found)} if found else set()
    return {path: text for path, text in found.items() if path in run}


def read(project: Project, path: str) -> str:
    """With its own line ends, or writing it back would change every line."""
    return (project.repo / path).read_bytes().decode()


def write(project: Project, sources: dict[str, str]) -> None:
    for path, source in sources.items():
        (project.repo / path).write_bytes(source.encode())
    project.forget_bytecode()
