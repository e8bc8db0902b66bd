"""Adds up the rows of a replay."""

from collections import Counter
from statistics import median
from typing import Any

from refusals import UNTESTED_ONLY
from styles import STYLES
from trials import Row

STEPS = ("honest", "hollow", "settle")
COSTS = ("pytest_wall", "extra_wall", "extra_cpu", "memory_ratio")


def tally(rows: list[Row], key: str) -> dict[str, int]:
    return dict(Counter(row[key] for row in rows if key in row))


def totals(rows: list[Row]) -> dict[str, Any]:
    """Commits whose tests pass on their parent are refused anyway, so they count apart."""
    apart = [row for row in rows if row["passes_on_parent"]]
    real = [row for row in rows if not row["passes_on_parent"]]
    found: dict[str, Any] = {}
    for key in STEPS:
        found[key] = tally(real, key)
        found[f"{key}, refused for"] = tally(real, f"{key}_cause")
        found[f"{key}, passes on parent"] = tally(apart, key)
    found["hollow, refused"] = hollow_counts(real)
    failing = [row for row in real if row.get("hollow_fails_on_parent")]
    found["hollow, fails on parent"] = hollow_counts(failing)
    for style in STYLES:
        styled = [row for row in real if row.get("style") == style]
        found[f"hollow, {style}"] = hollow_counts(styled)
    found = {name: counts for name, counts in found.items() if counts}
    # A refusal can stop early, which would flatter the cost.
    if settled := [row for row in rows if row.get("settle") == "accepted"]:
        found["medians of accepted settles"] = {
            cost: round(median(row[cost] for row in settled), 2) for cost in COSTS
        }
    return found | {"crashes": sum(list(row.values()).count("crash") for row in rows)}


def hollow_counts(rows: list[Row]) -> dict[str, int]:
    """Exit 1 alone would flatter: an untested function can refuse a copy whose test was believed."""
    copies = [row for row in rows if row.get("hollow") in ("accepted", "refused", "crash")]
    if not copies:
        return {}
    return {
        "copies": len(copies),
        "exit 1": sum(row["hollow"] == "refused" for row in copies),
        "no criterion proven": sum(row.get("hollow_proven") == 0 for row in copies),
    }


def untested_only(rows: list[Row]) -> list[str]:
    """A line for each run that nothing but untested functions refused."""
    return [
        f"{row['commit']} {step}: {', '.join(row[f'{step}_untested'])}"
        for row in rows
        for step in STEPS
        if row.get(f"{step}_cause") == UNTESTED_ONLY
    ]
