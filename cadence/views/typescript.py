"""For users of the TypeScript tool: what became of its settings."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator

from cadence.formats.legacy.typescript_config import Migration
from cadence.views.text import indented, table


def migration_lines(migration: Migration) -> Iterator[str]:
    yield "\nFrom config.json, which stays as it is and is no longer read:"
    yield from indented(table([(old, "is now", new) for old, new in migration.carried.items()]))
    groups = defaultdict(list)
    for key, advice in migration.left.items():
        groups[advice].append(key)
    if groups:
        yield "These have no equivalent:"
    for advice in sorted(groups, key=lambda advice: not advice):
        line = ", ".join(groups[advice]) + (f": {advice}." if advice else ".")
        yield textwrap.fill(line, 100, initial_indent="  - ", subsequent_indent="    ")
    yield ""
