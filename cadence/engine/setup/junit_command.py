"""Whether `junit.command` still runs anything that Cadence would not run by itself."""

import posixpath
from contextlib import suppress

from cadence.base import shell
from cadence.workspace.node.packages import NodePackages

NEEDLESS = "`junit.command` runs only Vitest or Jest, which Cadence runs by itself."
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_FOLDER_OPTIONS = ("--prefix", "--dir", "--cwd", "-C")
_MOST_SCRIPTS = 5
"""One inside another."""


def is_needless(line: str, node: NodePackages, folder: str = "", depth: int = 0) -> bool:
    """True only if each of its commands is known to start a runner that Cadence has found."""
    answers = []
    with suppress(shell.Unparsable):
        for command in shell.commands(line) if depth < _MOST_SCRIPTS else ():
            if command.starts("cd"):
                folder = _joined(folder, command.words[-1])
            elif command.words and not command.starts("export"):
                answers.append(_starts_a_runner(command.words, node, folder, depth))
    return bool(answers) and all(answers)


def _starts_a_runner(words: list[str], node: NodePackages, folder: str, depth: int) -> bool:
    program = words[0]
    if program in _MANAGERS:
        program, folder = _script_and_folder(words[1:], folder)
        if script := node.scripts_in(folder).get(program):
            return is_needless(str(script), node, folder, depth + 1)
    package = node.home_of(folder)
    return package is not None and package.runner == program


def _script_and_folder(arguments: list[str], folder: str) -> tuple[str, str]:
    """`("test", "web")` for `--prefix web run test -- --reporter=junit`."""
    names = []
    words = iter(arguments)
    for word in words:
        option, _, value = word.partition("=")
        if word == "--":
            break
        if option in _FOLDER_OPTIONS:
            folder = _joined(folder, value or next(words, ""))
        elif not word.startswith("-") and word not in ("run", "run-script", "exec"):
            names.append(word)
    return "".join(names[:1]), folder


def _joined(folder: str, step: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, step))
    return "" if path == "." else path
