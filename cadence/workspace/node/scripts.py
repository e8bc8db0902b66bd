"""Reads from a package's `test` script which runner it starts, and with which settings."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

RunnerName = Literal["vitest", "jest"]
_SCRIPTS = ("test", "test:unit", "test:spec", "test:run")
_PROGRAM = re.compile(r"(?:.*/)?(vitest|jest)(?:\.[cm]?js)?")
_VARIABLE = re.compile(r"([A-Z_][A-Z0-9_]*)=(.*)")
_ALIASES = {"c": "config", "r": "root", "i": "runInBand"}
_SWITCHES = ("dom", "globals", "runInBand")
_VALUES = ("config", "root", "rootDir", "dir", "mode", "pool", "env", "environment")
_LISTS = ("project", "projects", "selectProjects", "roots", "exclude", "testPathIgnorePatterns")
"""These options choose the tests, or how they run. Any other only reports, or watches."""


@dataclass(frozen=True)
class TestCommand:
    """How the project itself starts its runner."""

    __test__ = False

    runner: RunnerName
    options: Mapping[str, object] = field(default_factory=dict)
    words: tuple[str, ...] = ()
    """Its other arguments. One that is a path narrows the run."""
    variables: Mapping[str, str] = field(default_factory=dict)


def test_command(scripts: Mapping[str, object]) -> TestCommand | None:
    """The first start of Vitest or Jest in the usual scripts, or in those that they run."""
    for words in _commands(scripts):
        for index, word in enumerate(words):
            if program := _PROGRAM.fullmatch(word):
                runner: RunnerName = "jest" if program[1] == "jest" else "vitest"
                options, rest = _options(words[index + 1 :])
                return TestCommand(runner, options, rest, _variables(words[:index]))
    return None


def _commands(scripts: Mapping[str, object]) -> Iterator[list[str]]:
    names = [name for name in _SCRIPTS if name in scripts]
    for name in names:  # The list grows as scripts name others.
        for command in re.split(r"&&|\|\||;", str(scripts[name])):
            with suppress(ValueError):
                words = shlex.split(command)
                others = [word for word in words[1:] if word in scripts and word != name]
                names += (other for other in others if other not in names)
                yield [word for word in words if word not in others]


def _options(arguments: list[str]) -> tuple[dict[str, object], tuple[str, ...]]:
    options: dict[str, object] = {}
    lists: dict[str, list[str]] = {}
    rest = []
    words = iter(arguments)
    for word in words:
        flag, _, value = word.lstrip("-").partition("=")
        name = _ALIASES.get(flag, flag)
        if not word.startswith("-"):
            rest.append(word)
        elif name in _SWITCHES:
            options[name] = value != "false"
        elif name in _VALUES:
            options[name] = value or next(words, "")
        elif name in _LISTS:
            lists.setdefault(name, []).append(value or next(words, ""))
    return options | lists, tuple(rest)


def _variables(words: list[str]) -> dict[str, str]:
    """Those in `TZ=UTC node --experimental-vm-modules …`, where Node's flags become NODE_OPTIONS."""
    found = {match[1]: match[2] for match in map(_VARIABLE.fullmatch, words) if match}
    found = {name: re.sub(r"\$\{?\w+\}?", "", value) for name, value in found.items()}
    flags = words[words.index("node") + 1 :] if "node" in words else []
    if flags:
        found["NODE_OPTIONS"] = " ".join([found.get("NODE_OPTIONS", ""), *flags])
    return found
