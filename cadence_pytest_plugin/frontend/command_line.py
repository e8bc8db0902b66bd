"""What the user's own command line left out, as opposed to the project's configuration."""

from __future__ import annotations

import os
from pathlib import Path

import pytest

from cadence_pytest_plugin.recorder import compat

_NOT_REPEATED = ("--cadence", "--rootdir")
_WITH_A_VALUE = ("--cadence-draft", "--cadence-base", "--cadence-json", "--rootdir")


def join_values(config: pytest.Config) -> None:
    """Rewrite `--cadence-json PATH` as `--cadence-json=PATH`, for xdist's workers.

    pytest looks for its settings before it knows our options, and takes a value for a path.
    That is over in this process, but the workers read the same command line.
    """
    args: list[str] = []
    for argument in map(str, config.invocation_params.args):
        if args and args[-1] in _WITH_A_VALUE:
            args[-1] += f"={argument}"
        else:
            args.append(argument)
    compat.replace_command_line(config, tuple(args))


class CommandLine:
    """The arguments that the user typed, without those from the project's `addopts`."""

    def __init__(self, config: pytest.Config, parser: pytest.Parser, root: Path) -> None:
        self._config, self._root = config, root
        self._args = list(map(str, config.invocation_params.args))
        self._typed = compat.read_command_line(parser, self._args)

    def _selector(self, argument: str) -> str:
        """A typed path or node id, from the project's root. Empty if it holds the whole project."""
        path, separator, rest = argument.partition("::")
        place = (self._config.invocation_params.dir / path).resolve()
        if self._root.is_relative_to(place):
            return ""
        return os.path.relpath(place, self._root).replace(os.sep, "/") + separator + rest

    @property
    def selects(self) -> bool:
        return self._typed.selects

    @property
    def runs_nothing(self) -> bool:
        return self._typed.runs_nothing

    @property
    def paths(self) -> tuple[str, ...]:
        """Where pytest was told to look. `--lf` skips whole files, so nowhere is certain."""
        if self._typed.skips_files:
            return ()
        typed = self._typed.paths or ["."]
        return tuple(map(self._selector, typed))

    def repeated(self) -> list[str]:
        """The arguments for a run like this one, from the project's root."""
        kept = []
        for argument in self._args:
            if argument.startswith(_NOT_REPEATED):
                continue
            if argument in self._typed.paths:
                kept.append(self._selector(argument) or ".")
            else:
                kept.append(argument)
        settings = self._typed.settings_file
        if settings and not os.path.isabs(settings):
            kept += ["-c", self._selector(settings)]
        return kept
