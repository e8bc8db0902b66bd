"""For users of the TypeScript tool: what became of its settings, and its JSON keys."""

import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from cadence.formats.legacy.typescript_config import Migration
from cadence.model.config import Config
from cadence.model.proof import Report
from cadence.views.text import indented, table
from cadence_pytest_plugin.protocol.nodeid import file_of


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


def explanation_keys(report: Report, config: Config) -> dict[str, Any]:
    """What that tool's `verify coverage --explain` gave, as far as it means anything here."""
    proof, files = report.criteria[0], defaultdict(list)
    for test in proof.tests:
        satisfies = test.outcome == "passed" and all(c.result != "no" for c in test.checks.values())
        line = test.source.line if test.source else None
        path = test.source.path if test.source else file_of(test.nodeid)
        files[path].append({"line": line, "nodeid": test.nodeid, "satisfies": satisfies})
    return {
        "mode": "assertion",
        "expectedQualifier": report.draft,
        "globs": list(config.tests),
        "anyFilesMatched": bool(files),
        "files": [{"file": path, "occurrences": files[path]} for path in sorted(files)],
        "satisfied": proof.verdict != "unproven" and proof.checks["passed"].holds,
    }
