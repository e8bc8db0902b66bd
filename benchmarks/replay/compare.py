"""Lists the replayed commits whose reports differ between two folders made by `run.py --out`."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from refusals import cause, untested

# A clock decides how many more mutants are tried once one is caught.
TIMED_KEYS = ("mutants", "survivors")


def leaves(value: Any, place: str = "") -> dict[str, Any]:
    """Each plain value of a report, by its place, such as `.criteria.0.verdict`."""
    if isinstance(value, list):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {place: value}
    found: dict[str, Any] = {}
    for key, inner in value.items():
        if key not in TIMED_KEYS:
            found |= leaves(inner, f"{place}.{key}")
    return found


def differences(before: Any, after: Any) -> list[str]:
    old, new = leaves(before), leaves(after)
    places = [place for place in old | new if old.get(place) != new.get(place)]
    return [f"{place}: was {old.get(place)!r}, now {new.get(place)!r}" for place in places]


def standing(report: Any) -> str:
    if not report:
        return "no report"
    return f"refused ({why})" if (why := cause(report)) else "accepted"


def by_name(report: Any) -> Any:
    """The report with its functions keyed by name, so that one more does not shift the others."""
    named: dict[str, list[Any]] = {}
    for each in report["functions"] or ():
        # A property and its setter share a name.
        named.setdefault(f"{each['path']}::{each['name']}", []).append(each)
    return report | {"functions": named}


def comparable(before: Any, after: Any) -> list[Any]:
    """If only one report lists functions, that says nothing about the commit."""
    if all(report and "functions" in report for report in (before, after)):
        return [by_name(before), by_name(after)]
    return [report and report | {"functions": None} for report in (before, after)]


def load(path: Path) -> Any:
    """None where the run is missing, or printed nothing."""
    text = path.read_text("utf-8") if path.exists() else ""
    return json.loads(text) if text else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    options = parser.parse_args()
    names = {path.name for path in (*options.before.glob("*.json"), *options.after.glob("*.json"))}
    differing = 0
    moves: Counter[str] = Counter()
    for name in sorted(names):
        before, after = load(options.before / name), load(options.after / name)
        if found := differences(*comparable(before, after)):
            differing += 1
            move = f"{standing(before)} -> {standing(after)}"
            moves[move] += 1
            functions = [f"untested: {function}" for function in untested(after or {})]
            print(f"{name}: {move}", *functions, *found, sep="\n  ")
    print(f"{differing} of {len(names)} reports differ.")
    for move, count in moves.most_common():
        print(f"{count:>5}  {move}")
    return 1 if differing or not names else 0


if __name__ == "__main__":
    sys.exit(main())
