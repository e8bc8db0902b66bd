"""Lists the replayed commits whose reports differ between two folders made by `run.py --out`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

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
    for name in sorted(names):
        if found := differences(load(options.before / name), load(options.after / name)):
            differing += 1
            print(name, *found, sep="\n  ")
    print(f"{differing} of {len(names)} reports differ.")
    return 1 if differing or not names else 0


if __name__ == "__main__":
    sys.exit(main())
