"""Finds out which replacements of a check hold, by trying them all in one run of the tests.

The source cannot tell: None is not present, NaN does not equal itself, and few results have an
exit code.
"""

import textwrap
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from styles import VALUE, Site, Style

Notes = dict[str, str]
"""For each option of each site, a `+` for each time that it held and a `-` for each failure."""


class Probe:
    """Writes code that tries every option, and goes on whether it holds or not."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.sites = count()
        self.fitted = 0

    def code(self, site: Site) -> str:
        number = next(self.sites)
        lines = [f"{VALUE} = ({site.value})"] if site.value else []
        for index, option in enumerate(site.options):
            note = f"__import__('replay_probe').note({str(self.folder / f'{number}.{index}')!r}, "
            body = textwrap.indent(option, "    ")
            lines.append(f"try:\n{body}\nexcept Exception: {note}False)\nelse: {note}True)")
        return "\n".join(lines)

    def take_notes(self) -> Notes:
        notes = {}
        for file in list(self.folder.iterdir()):
            notes[file.name] = file.read_text()
            file.unlink()
        return notes


@dataclass
class Choice:
    """Writes the first option that held, given the notes of the same sites in the same order."""

    style: Style
    on_commit: Notes
    on_parent: Notes
    sites: int = 0
    fitted: int = 0

    def code(self, site: Site) -> str:
        number, self.sites = self.sites, self.sites + 1
        for index, option in enumerate(site.options):
            now, before = (n.get(f"{number}.{index}", "") for n in (self.on_commit, self.on_parent))
            if set(now) == {"+"} and self.style.allows(now, before):
                self.fitted += 1
                return site.spell(option)
        return site.spell(site.otherwise)
