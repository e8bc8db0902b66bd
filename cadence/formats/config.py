"""`config.toml`: a few keys, each with a default."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from dataclasses import fields
from typing import Any, get_args

from cadence.errors import FormatError
from cadence.model.config import Config, Profile
from cadence.model.proof import Floor

VERSION = 1
_CHOICES = {"profile": get_args(Profile), "floor": get_args(Floor)}


def nearest(word: str, known: Iterable[str]) -> str:
    return next(iter(difflib.get_close_matches(word, list(known), n=1, cutoff=0)), "")


def parse_config(text: str, path: str) -> Config:
    try:
        data = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise FormatError(path, None, f"is not valid TOML: {error}", "Mend that line.") from error
    if data.pop("version", VERSION) != VERSION:
        problem = f"is not of format version {VERSION}"
        raise FormatError(path, _line_of("version", text), problem, "Upgrade pytest-cadence.")
    defaults = {field.name: field.default for field in fields(Config)}
    values = {}
    for key, value in data.items():
        line = _line_of(key, text)
        if key not in defaults:
            step = f"Did you mean `{nearest(key.lower(), defaults)}`?"
            raise FormatError(path, line, f"unknown key `{key}`", step)
        try:
            values[key] = _checked(key, value, defaults[key])
        except ValueError as error:
            raise FormatError(path, line, f"`{key}` cannot be {value!r}", str(error)) from error
    return Config(**values)


def _checked(key: str, value: Any, default: Any) -> Any:
    if key in _CHOICES:
        if str(value).lower() not in _CHOICES[key]:
            raise ValueError(f"Use one of: {', '.join(_CHOICES[key])}.")
        return value.lower()
    if isinstance(default, tuple):
        if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
            raise ValueError('Write a list of strings, such as ["a", "b"].')
        return tuple(value)
    if not isinstance(value, str):
        raise ValueError("Write a string in quotes.")
    return value


def _line_of(key: str, text: str) -> int | None:
    found = re.search(rf"^[ \t\[\"]*{re.escape(key)}\b", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else None


def new_config(profile: Profile) -> str:
    return f"""\
version = {VERSION}
profile = "{profile}"

# The other keys, with their defaults:
# floor = "proven"   # or "passing", to settle with checks that are unknown
# python = ""        # the interpreter that runs the tests, if the wrong one is found
# pytest_args = []
# sources = []       # folders or globs that are product code, whatever they look like
# tests = []         # ... that are tests, their helpers or their data
# docs = []          # ... that need no proof
# sealed = []        # gates that cannot be waived
"""
