"""The settings by which a branch is judged when no approved DRAFT froze them: the base's.

Otherwise a branch could excuse itself, by calling its code `docs` or deselecting a test. It may
still say how its tests are run, since no verdict can be had until they run.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cadence.base.encoding import decoded
from cadence.base.roots import HOME
from cadence.errors import CadenceError
from cadence.formats.settings.config import parse_config
from cadence.model.config import Config
from cadence.workspace.project import Project
from cadence.workspace.repository import git

_FILE, _LEGACY_FILE = f"{HOME}/config.toml", f"{HOME}/config.json"
_JUDGING_KEYS = ("floor", "sources", "tests", "docs", "invalid_inputs")
_SELECTING = ("-k", "-m", "--deselect", "--ignore", "--ignore-glob", "-o", "--override-ini")
"""pytest's options that can leave tests out. Each takes a value."""
_NAMES_TESTS = re.compile(r"^-k|^--deselect|^@|::|\.py\b|\*")
"""What picks single tests or files, as opposed to a folder or a mark."""

Argument = tuple[str, ...]
"""One of pytest's arguments, with its value if that is a word of its own: `("-k", "slow")`."""


def with_base_settings(project: Project, base: str, frozen: Collection[str] = ()) -> Project:
    """The project, with the base's value for each setting that could excuse the branch.

    If the base has no settings, those are the defaults. Such a first set-up may still turn off the
    sandbox, and choose its tests by folder or by mark. `frozen` are keys that a DRAFT's approval
    covers, and so keep the branch's values.
    """
    ours, theirs = project.config, _settings_at(project.root, base)
    config = replace(ours, **{key: getattr(theirs or Config(), key) for key in _JUDGING_KEYS})
    if theirs and theirs.sandbox == "on":
        config = replace(config, sandbox="on")
    args = _pytest_args(project.root, ours.pytest_args, theirs.pytest_args if theirs else None)
    config = replace(config, pytest_args=args)
    return Project(project.root, replace(config, **{key: getattr(ours, key) for key in frozen}))


def notes_on_settings(project: Project, base: str) -> list[str]:
    """Says which of the branch's settings do not count, and which of its own narrow the run."""
    written, used = Project(project.root).config, project.config
    notes = []
    keys = [key for key in vars(written) if getattr(written, key) != getattr(used, key)]
    if keys:
        names = ", ".join(f"`{key}`" for key in keys)
        notes.append(
            f"{_FILE}: a branch is judged by the base's settings, so its change to {names} does "
            "not count yet. To use it, merge that change by itself first."
        )
    if selection := _selection(project.root, used.pytest_args):
        before = (_settings_at(project.root, base) or Config()).pytest_args
        if selection != _selection(project.root, before):
            words = " ".join(_words(selection))
            notes.append(f"{_FILE}: this branch's `pytest_args` choose which tests run: {words}")
    return notes


def _settings_at(root: Path, commit: str) -> Config | None:
    """None if the commit has none, or none that can be read: the branch may be the fix."""
    files = git.contents_at(root, commit, [_FILE, _LEGACY_FILE])
    try:
        if _FILE in files:
            return parse_config(decoded(files[_FILE]), _FILE)
        if _LEGACY_FILE in files:
            from cadence.formats.legacy.typescript_config import migrate_config

            migration = migrate_config(decoded(files[_LEGACY_FILE]), _LEGACY_FILE)
            return parse_config(migration.text, _FILE)
    except CadenceError:
        return None
    return None


def _pytest_args(
    root: Path, ours: tuple[str, ...], theirs: tuple[str, ...] | None
) -> tuple[str, ...]:
    """The branch's arguments, with the base's choice of tests in place of a narrower one."""
    chosen, chosen_before = _selection(root, ours), _selection(root, theirs or ())
    if chosen == chosen_before or not chosen:
        return ours
    # If the branch moved the tests, the base's arguments name a path that is gone.
    has_moved = any("test" in word and _is_gone(root, word) for word in theirs or ())
    if theirs is None or has_moved:
        allowed = [argument for argument in chosen if not _NAMES_TESTS.search(" ".join(argument))]
        if allowed == chosen:
            return ours
        chosen_before = list(dict.fromkeys([*chosen_before, *allowed]))
    others = [argument for argument in _arguments(ours) if argument not in (*chosen, ("--",))]
    return _words([*others, *chosen_before])


def _is_gone(root: Path, word: str) -> bool:
    return re.fullmatch(r"\w[\w/-]*(\.py)?", word) is not None and not (root / word).exists()


def _selection(root: Path, args: Sequence[str]) -> list[Argument]:
    """The arguments that say which tests run: the selecting options, and the paths."""
    found = []
    for argument in _arguments(args):
        word = argument[0]
        if word.startswith("-"):
            option = word.partition("=")[0] if word.startswith("--") else word[:2]
            selects = option in _SELECTING
        else:
            selects = word.startswith("@") or (root / word.partition("::")[0]).exists()
        if selects:
            found.append(argument)
    return found


def _arguments(args: Sequence[str]) -> Iterator[Argument]:
    """Joins each option with its value.

    We do not know a plugin's options. After one, `src` is taken for a value, as in `--cov src`,
    and `tests/unit` for a path.
    """
    words = list(args)
    while words:
        word = words.pop(0)
        takes_value = word in (*_SELECTING, "-c", "-p", "--config-file", "--rootdir")
        may_take_value = re.fullmatch(r"--[\w-]+", word) is not None
        if words and (takes_value or (may_take_value and not re.search(r"^-|test", words[0]))):
            yield word, words.pop(0)
        else:
            yield (word,)


def _words(arguments: Sequence[Argument]) -> tuple[str, ...]:
    words: list[str] = []
    for argument in arguments:
        words += argument
    return tuple(words)
