"""What the base's settings for coverage.py leave out."""

import re
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from cadence.formats.text.globs import at_any_depth, matches

SETTINGS_FILES = {
    ".coveragerc": rb"",
    ".coveragerc.toml": rb"",
    "setup.cfg": rb"\[coverage:",
    "tox.ini": rb"\[coverage:",
    "pyproject.toml": rb"tool\.coverage|(?m:^coverage\.)",
}
"""In the order that coverage.py tries them, each with the sign that it has settings there."""
_PRAGMA = r"(?i:#\s*pragma[:\s]?\s*no\s*cover)"
"""coverage.py's default. Its others, `...` and `if TYPE_CHECKING:`, match inert statements."""


@dataclass(frozen=True)
class CoverageSettings:
    """The patterns of the files and of the lines that a project does not measure."""

    omit: tuple[str, ...] = ()
    exclude: tuple[str, ...] = (_PRAGMA,)

    @cached_property
    def patterns(self) -> list[re.Pattern[str]]:
        return [re.compile(pattern, re.MULTILINE) for pattern in self.exclude]

    def omits(self, path: str) -> bool:
        """By coverage.py's rules: a `*/` at the start and a `/*` at the end span any folders."""
        for pattern in self.omit:
            glob = at_any_depth(re.sub(r"^\*/", "**/", pattern))
            # Our globs also match a folder above the path, unless both get the same ending.
            ending = "" if glob.endswith(("/*", "/**")) else "/$"
            if matches(path + ending, glob + ending):
                return True
        return False

    def excluded_lines(self, text: str) -> frozenset[int]:
        """Asks coverage.py, which compiles a copy of the text and never runs it."""
        if not any(pattern.search(text) for pattern in self.patterns):
            return frozenset()
        import coverage

        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
            copy = Path(folder, "module.py")
            # The text is decoded already, so a line that names its encoding must not apply.
            copy.write_text(re.sub(r"coding(?=[:=])", "coding_", text), "utf-8")
            # With no settings file, it knows of no plugin to load.
            analyser = coverage.Coverage(data_file=f"{folder}/data", config_file=False)
            analyser.set_option("report:exclude_lines", list(self.exclude))
            try:
                return frozenset(analyser.analysis2(str(copy))[2])
            except (coverage.CoverageException, SyntaxError, RecursionError):
                return frozenset()  # Its syntax is newer than our Python's.


def read_settings(files: Mapping[str, bytes]) -> CoverageSettings:
    """The settings in the first of these files that has any. Unreadable ones exclude nothing."""
    for name, sign in SETTINGS_FILES.items():
        if name in files and re.search(sign, files[name]):
            has_exclusions = re.search(rb"omit|exclude_(lines|also)", files[name])
            return _parsed(name, files[name]) if has_exclusions else CoverageSettings()
    return CoverageSettings()


def _parsed(name: str, contents: bytes) -> CoverageSettings:
    import coverage

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        copy = Path(folder, name)
        copy.write_bytes(contents)
        try:
            # It would load the plugins that the file names only when it starts to work.
            reader = coverage.Coverage(data_file=None, config_file=str(copy))
        except (coverage.CoverageException, ValueError):
            return CoverageSettings()

    def option(key: str) -> tuple[str, ...]:
        return tuple(cast("list[str] | None", reader.get_option(key)) or ())

    # `exclude_lines` includes `exclude_also` by now.
    return CoverageSettings(
        option("run:omit") + option("report:omit"), option("report:exclude_lines")
    )
