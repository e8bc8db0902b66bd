"""`config.toml`: a few keys, each with a default. The fields of `Config` are its schema."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any, Literal, cast, get_args, get_origin

from cadence.errors import FormatError, UsageError
from cadence.formats.text.decoding import toml_table
from cadence.formats.text.diagnostics import nearest
from cadence.model.config import Config, Profile

VERSION = 1
_WRITE = {
    str: "Write a string in quotes.",
    bool: "Write true or false.",
    int: "Write a whole number.",
    float: "Write a number.",
}


class _WrongKey(Exception):
    def __init__(self, key: str, problem: str, next_step: str) -> None:
        self.key, self.problem, self.next_step = key, problem, next_step


def parse_config(text: str, path: str) -> Config:
    data = _load(text, path)
    try:
        return cast(Config, _table("", data, Config))
    except _WrongKey as wrong:
        line = _line_of(wrong.key, text)
        raise FormatError(path, line, wrong.problem, wrong.next_step) from None


def _load(text: str, path: str) -> dict[str, Any]:
    try:
        data = toml_table(text)
    except ValueError as error:
        raise FormatError(path, None, f"is not valid TOML: {error}", "Fix it.") from error
    if str(data.pop("version", VERSION)) != str(VERSION):
        problem = f"is not of format version {VERSION}"
        raise FormatError(path, _line_of("version", text), problem, "Upgrade pytest-cadence.")
    return data


def _kinds(table: Any, prefix: str = "") -> dict[str, Any]:
    """The type of each key of the table and of the tables inside it, by dotted name."""
    found = {}
    for field in fields(table):
        found[prefix + field.name] = field.type
        if is_dataclass(field.type):
            found |= _kinds(field.type, f"{prefix}{field.name}.")
    return found


def _unknown(key: str) -> _WrongKey:
    # A key typed below a table's header belongs to that table, which is rarely meant.
    if (last := key.rpartition(".")[2]) in _kinds(Config):
        return _WrongKey(key, f"unknown key `{key}`", f"Move `{last}` above the first [table].")
    return _WrongKey(key, f"unknown key `{key}`", _suggestion(key))


def _suggestion(key: str) -> str:
    known, last = _kinds(Config), key.lower().rpartition(".")[2]
    homes = (each for each in known if each.rpartition(".")[2] == last)
    return f"Did you mean `{next(homes, '') or nearest(key.lower(), known)}`?"


def _table(prefix: str, data: dict[str, Any], table: Any) -> Any:
    known = {field.name: field for field in fields(table)}
    values = {}
    for name, value in data.items():
        if name not in known:
            raise _unknown(prefix + name)
        values[name] = _checked(prefix + name, value, known[name].type)
        if (check := known[name].metadata.get("check")) and (step := check(values[name])):
            raise _cannot_be(prefix + name, value, step)
    return table(**values)


def _cannot_be(key: str, value: object, next_step: str) -> _WrongKey:
    return _WrongKey(key, f"`{key}` cannot be {value!r}", next_step)


def _checked(key: str, value: Any, kind: Any) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Literal:
        if str(value).lower() not in inner:
            raise _cannot_be(key, value, f"Use one of: {', '.join(inner)}.")
        return str(value).lower()
    if origin is tuple:
        if not isinstance(value, list):
            raise _cannot_be(key, value, 'Write a list, such as ["a", "b"].')
        return tuple(_checked(key, each, inner[0]) for each in value)
    if origin is Mapping or is_dataclass(kind):
        if not isinstance(value, dict):
            raise _cannot_be(key, value, f"Write `[{key}]`, with its keys on the lines below.")
        if origin is None:
            return _table(f"{key}.", value, kind)
        return {name: _checked(f"{key}.{name}", each, inner[1]) for name, each in value.items()}
    if kind is not Any and type(value) is not kind and (kind, type(value)) != (float, int):
        raise _cannot_be(key, value, _WRITE[kind])
    return value


def _line_of(key: str, text: str) -> int | None:
    at = None
    for name in key.split("."):
        pattern = re.compile(rf"(?:^[ \t\[\"]*|(?<=\.)){re.escape(name)}\b", re.MULTILINE)
        if found := pattern.search(text, at or 0):
            at = found.start()
    return None if at is None else text.count("\n", 0, at) + 1


def _located(key: str) -> tuple[list[str], Any]:
    """The names that lead to the key, and its type. A user's own name may hold dots, as `*.py`."""
    kinds = _kinds(Config)
    if key in kinds:
        return key.split("."), kinds[key]
    for table, kind in kinds.items():
        name = key.removeprefix(f"{table}.").strip("\"'")
        if get_origin(kind) is Mapping and key.startswith(f"{table}.") and name:
            return [*table.split("."), name], get_args(kind)[1]
    raise UsageError(f"There is no key `{key}`.", _suggestion(key))


def values_of(config: Config, key: str = "") -> dict[str, Any]:
    """What is in force, by dotted name: every key, the keys of one table, or one key."""
    key = key and ".".join(_located(key)[0])
    flat = _flattened(config, "")
    return {
        name: each for name, each in flat.items() if not key or f"{name}.".startswith(f"{key}.")
    }


def _flattened(value: Any, key: str) -> dict[str, Any]:
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if not isinstance(value, Mapping) or not value:
        return {key: value}
    inner = (_flattened(each, f"{key}.{name}".lstrip(".")) for name, each in value.items())
    return {name: each for table in inner for name, each in table.items()}


def with_value(text: str, path: str, key: str, typed: str) -> str:
    """The file with one key set from the command line. Its comments and other keys stay."""
    import tomlkit

    _load(text, path)
    (*tables, name), kind = _located(key)
    document = home = tomlkit.parse(text)
    value = _from_words(typed, kind)
    for table in tables:
        if not isinstance(home.get(table), Mapping):
            home[table] = tomlkit.table()
        home = cast(Any, home[table])
    home[name] = value
    changed = tomlkit.dumps(document)
    try:
        _table("", _load(changed, path), Config)
    except _WrongKey as wrong:
        if wrong.key == key:
            raise UsageError(f"{wrong.problem}.", wrong.next_step) from None
        line = _line_of(wrong.key, text)
        raise FormatError(path, line, wrong.problem, wrong.next_step) from None
    return changed


def _from_words(typed: str, kind: Any) -> Any:
    if kind is str or get_origin(kind) is Literal:
        return typed
    if get_origin(kind) is tuple and not typed.lstrip().startswith("["):
        return [word.strip() for word in typed.split(",") if word.strip()]
    try:
        return toml_table(f"value = {typed.lower() if kind is bool else typed}")["value"]
    except ValueError:
        return typed


def new_config(profile: Profile) -> str:
    return f"""\
version = {VERSION}
profile = "{profile}"

# The other keys, with their defaults:
# floor = "proven"   # or "passing", to settle with checks that are unknown
# python = ""        # the interpreter that runs the tests, if the wrong one is found
# pytest_args = []
# reset = ""         # a command that empties the test database between runs
# sources = []       # folders or globs that are product code, whatever they look like
# tests = []         # ... that are tests, their helpers or their data
# docs = []          # ... that need no proof
# sealed = []        # gates that cannot be waived
# `cadence config get` lists the rest.
"""
