"""A result as annotations, which GitHub Actions shows beside the lines that they are about."""

import posixpath
from collections.abc import Iterator
from typing import get_args

from cadence.views.proof.result import Entry, Level, Result
from cadence.views.text import printable

MOST_ANNOTATIONS = 10
"""GitHub shows this many of each level for a step."""
_MOST_CHARACTERS = 2_000
_IN_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def annotations(result: Result, folder: str) -> Iterator[str]:
    """`folder` is the project's, from the top of the repository."""
    for level in get_args(Level):
        commands = []
        for section in result.sections:
            for entry in section.entries[: section.most] if section.level == level else ():
                commands.append(_command(level, section.title, entry, folder))
        yield from commands[:MOST_ANNOTATIONS]


def _command(level: Level, title: str, entry: Entry, folder: str) -> str:
    facts = {"title": f"{title} (Cadence)"}
    if entry.place:
        path, line = entry.place
        facts |= {"file": posixpath.normpath(f"{folder}/{path}"), "line": str(line)}
    listed = ",".join(f"{key}={_short(v).translate(_IN_PROPERTY)}" for key, v in facts.items())
    # The next step comes before the quoted code, which may be cut.
    step = [f"Next: {entry.next_step}"] if entry.next_step else []
    text = "\n".join([entry.text, *step, *entry.quoted])
    return f"::{level} {listed}::{_short(text).translate(_IN_DATA)}"


def _short(text: str) -> str:
    return printable(text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…")
