"""pytest's own configuration files: reading its section, and registering our marker there."""

import re
import shlex
from pathlib import PurePosixPath
from typing import Any

from cadence.formats.text.decoding import toml_table
from cadence_pytest_plugin.protocol.environment import MARKER

NAMES = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)
"""In the order that pytest looks for them."""
SHARED = ("pyproject.toml", "setup.cfg")
"""These also describe the product."""


def _section(name: str) -> str:
    return "tool:pytest" if name == "setup.cfg" else "pytest"


def split(path: str, text: str) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    """pytest's settings without our marker (None if the file has none), and all the rest."""
    try:
        return _split(PurePosixPath(path).name, text)
    except ValueError:
        return {"unreadable": text}, {}  # pytest will say what is wrong with it.


def _split(name: str, text: str) -> tuple[dict[str, Any] | None, dict[str, Any]]:
    rest = toml_table(text) if name.endswith(".toml") else _ini(text)
    if name == "pyproject.toml":
        _check_tables(rest, "tool", "pytest", "ini_options")
        native = rest.get("tool", {}).pop("pytest", {})
        as_ini = native.pop("ini_options", None)
        settings = as_ini or native or as_ini  # An empty `[tool.pytest]` configures nothing.
        rest = {key: value for key, value in rest.items() if value}
    else:
        _check_tables(rest, _section(name))
        settings = rest.pop(_section(name), {} if "pytest" in name else None)
    if settings:
        markers = [each for each in _rows(settings.pop("markers", [])) if not _is_ours(each)]
        settings |= {"markers": markers} if markers else {}
    return settings, rest


def _check_tables(table: Any, *keys: str) -> None:
    for key in keys:
        if not isinstance(table := table.get(key, {}), dict):
            raise ValueError(f"`{key}` must be a table")


def _ini(text: str) -> dict[str, Any]:
    import iniconfig

    try:
        sections = iniconfig.IniConfig("", text).sections
    except iniconfig.ParseError as error:
        raise ValueError(error) from error
    return {name: dict(values) for name, values in sections.items()}


def _rows(value: object) -> list[str]:
    rows = map(str, value) if isinstance(value, list) else str(value).splitlines()
    return [row.strip() for row in rows if row.strip()]


def _is_ours(marker: str) -> bool:
    return re.match(r"ac\s*([(:]|$)", marker) is not None


def words(value: object) -> list[str]:
    """As pytest splits them, so that `testpaths = "unit tests"` is one folder."""
    if isinstance(value, list):
        return list(map(str, value))
    try:
        return shlex.split(str(value))
    except ValueError:
        return []  # pytest will say that a quote is never closed.


def with_marker(name: str, text: str) -> str:
    """The file with the `ac` marker registered, and nothing else changed. Or a ValueError."""
    _split(name, text)
    return _toml_with_marker(name, text) if name.endswith(".toml") else _ini_with_marker(name, text)


def _toml_with_marker(name: str, text: str) -> str:
    import tomlkit

    document = tomlkit.parse(text)
    table: Any = document
    if name == "pyproject.toml":
        for key in ("tool", "pytest"):
            table = table.setdefault(key, tomlkit.table(is_super_table=True))
        if table.get("ini_options") or set(table) <= {"ini_options"}:
            table = table.setdefault("ini_options", tomlkit.table())
    else:
        table = table.setdefault("pytest", tomlkit.table())
    markers = table.get("markers", [])
    if any(map(_is_ours, _rows(markers))):
        return text
    if not isinstance(markers, list) or not markers:
        table["markers"] = [*_rows(markers), MARKER]
    else:
        markers.append(MARKER)
    # tomlkit leaves no blank line between a table that it inserts and the next.
    return tomlkit.dumps(document).replace(f'{MARKER}"]\n[', f'{MARKER}"]\n\n[')


def _ini_with_marker(name: str, text: str) -> str:
    section = _section(name)
    settings = _ini(text).get(section, {})
    if any(map(_is_ours, _rows(settings.get("markers", "")))):
        return text
    header = re.search(rf"^\[{section}\][^\S\n]*(?:[#;].*)?$", text, re.MULTILINE)
    if not header:
        return f"{text}\n[{section}]\nmarkers =\n    {MARKER}\n".lstrip("\n")
    key = re.compile(r"^markers\s*[=:].*$", re.MULTILINE).search(text, header.end())
    if key and "markers" in settings:
        return f"{text[: key.end()]}\n    {MARKER}{text[key.end() :]}"
    return f"{text[: header.end()]}\nmarkers =\n    {MARKER}{text[header.end() :]}"
