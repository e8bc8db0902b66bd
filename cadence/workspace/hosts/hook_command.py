"""Makes a hook's command start in the project's folder.

A host starts a hook in whichever folder the agent is in, and goes on if it cannot start. So
`.venv/bin/hook` or `uv run hook` would turn every guard off after a `cd`.
"""

import os
import re
import shlex
from pathlib import Path

from cadence.workspace.repository import git

_GIT_TOP = '"./$(git rev-parse --show-cdup)"'
_QUOTED_WORD = r"""(?:'[^']*'|"'"|[^\s'"])*"""
_ANCHOR = re.compile(rf'\Acd (?:"\$\{{\w+:-\.\}}"|{re.escape(_GIT_TOP)}{_QUOTED_WORD}) && ')


def depends_on_folder(command: str) -> bool:
    """Only a lone program, on PATH or by its absolute path, surely means the same everywhere."""
    program, *arguments = shlex.split(command)
    is_relative = bool(os.path.dirname(program)) and not os.path.isabs(program)
    return is_relative or arguments not in ([], ["hook"])


def from_variable(command: str, variable: str) -> str:
    """For a host that names the project's folder in an environment variable."""
    return f'cd "${{{variable}:-.}}" && {command}'


def from_git(command: str, root: Path) -> str:
    """For a host that does not. The project may be a folder below the top of its repository."""
    below_top = git.ask(root, "rev-parse", "--show-prefix")
    return f"cd {_GIT_TOP}{shlex.quote(below_top) if below_top else ''} && {command}"


def as_typed(command: str) -> str:
    """The command without what the two functions above put before it."""
    return _ANCHOR.sub("", command)
