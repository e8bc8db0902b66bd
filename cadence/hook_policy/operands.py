"""The files that a shell command names, and so may read."""

from __future__ import annotations

import os
import re

from cadence.hook_policy.events import is_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cadence.base.shell import Command

_OPEN_NO_FILE = ("echo", "printf")


def in_folders(commands: list[Command]) -> Iterator[tuple[str, Command]]:
    """Each command with its folder, relative to the one in which the line starts."""
    folder = ""
    for command in commands:
        yield folder, command
        if command.starts("cd") and len(command.words) == 2:
            folder = os.path.join(folder, os.path.expanduser(command.words[1]))


def named_files(commands: list[Command], cwd: str) -> list[str]:
    """The absolute paths of the files and folders that the commands' arguments name.

    Only what exists counts. That keeps out most words that merely look like a path, such as the
    message in `git commit -m "Rotate key.pem"`.
    """
    found = []
    for folder, command in in_folders(commands):
        # A `cd` in brackets or in a pipe does not last, so the first folder may still apply.
        starts = dict.fromkeys([os.path.join(cwd, folder), cwd])
        for name in _names(command):
            for start in starts:
                found += _existing(start, name)
    return list(dict.fromkeys(found))


def _names(command: Command) -> Iterator[str]:
    yield from command.inputs
    if command.words and command.words[0] in _OPEN_NO_FILE:
        return
    for word in filter(is_path, command.spellings[0][1:]):
        yield word
        # As in `--env-file=.env`, `git show HEAD:.env` and `curl -d @.env`.
        ending = re.split("[=:@]", word)[-1]
        if ending != word:
            yield ending


def _existing(folder: str, typed: str) -> list[str]:
    name = os.path.expanduser(os.path.expandvars(typed))
    path = os.path.join(folder, name)
    if not name or not is_path(path):
        return []
    if os.path.lexists(path):
        return [path]
    if not any(sign in name for sign in "*?["):
        return []
    import glob

    return glob.glob(os.path.join(glob.escape(folder), name))
