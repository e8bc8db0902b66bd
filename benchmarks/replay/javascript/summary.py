"""Adds up the rows of a replay, against the commits' labels."""

from statistics import median

from trials import Row


def share(name: str, rows: list[Row], step: str, wanted: str) -> list[str]:
    """How many of the rows have the wanted verdict, and a line for each that has not."""
    if not rows:
        return []
    misses = [row for row in rows if row[step] != wanted]
    hits = len(rows) - len(misses)
    lines = [f"{name}: {hits} of {len(rows)} ({hits / len(rows):.0%})"]
    for row in misses:
        lines.append(f"  {row['commit']}: {row[step]} {row.get(f'{step}_cause', '')}".rstrip())
    return lines


def accuracy(rows: list[Row]) -> list[str]:
    lines = []
    for label in ("accepted", "refused"):
        labelled = [row for row in rows if "real" in row and row["expect"] == label]
        lines += share(f"Commits {label} where they should be", labelled, "real", label)
    copies = [row for row in rows if row.get("hollow", "not-hollow") != "not-hollow"]
    lines += share("Hollowed copies refused", copies, "hollow", "refused")
    # A commit that is refused anyway says little about its hollowed copy.
    telling = [row for row in copies if row["expect"] == "accepted"]
    lines += share("The same, of commits that should be accepted", telling, "hollow", "refused")
    if copies:
        unproven = sum(row.get("hollow_proven") == 0 for row in copies)
        lines.append(f"Hollowed copies with no proven test: {unproven} of {len(copies)}")
    for row in rows:
        if row.get("hollow") == "not-hollow":
            lines.append(f"Not hollowed, so not counted: {row['commit']}, {row['hollow_note']}")
    crashes = sum(row.get(step) == "crash" for row in rows for step in ("real", "hollow"))
    return [*lines, f"Crashes: {crashes}"]


def speed(rows: list[Row]) -> list[str]:
    lines = [f"The plain suite fails: {row['commit']}" for row in rows if row.get("suite_exit")]
    timed = [row for row in rows if row.get("suite_exit") == 0]
    # A refusal can stop early, which would flatter the cost.
    for name, verdicts in {"judged": ("accepted", "refused"), "accepted": ("accepted",)}.items():
        if group := [row for row in timed if row.get("real") in verdicts]:
            wall = median(row["real_wall"] - row["suite_wall"] for row in group)
            cpu = median(row["real_cpu"] - row["suite_cpu"] for row in group)
            lines.append(
                f"Cadence less the suite, median of {len(group)} {name}: {wall:.1f} s, CPU {cpu:.1f} s"
            )
    return lines
