"""The weak spots that a SUMMARY records, each as a lead for later work."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cadence.formats.results import summary
from cadence.formats.results.summary_compact import expanded
from cadence.formats.text import versioned_json
from cadence.model.planning.recommendations import Priority

_MOST_LINES = 10


@dataclass(frozen=True)
class Lead:
    key: str
    """The same wherever the weak spot is found again, even if its line has moved."""
    title: str
    summary: str
    priority: Priority
    files: tuple[str, ...] = ()


def leads_in(text: str, path: str) -> list[Lead]:
    with versioned_json.reading(text, path, summary.VERSION) as stored:
        data = expanded(stored)
        return [*_waivers(data), *_survivors(data), *_unreached(data)]


def _key(*parts: str) -> str:
    return hashlib.sha256(json.dumps([" ".join(p.split()) for p in parts]).encode()).hexdigest()


def _waivers(data: Any) -> Iterator[Lead]:
    draft = data["draftId"]
    for each in (*data.get("waivers", ()), *data.get("gateBypasses", ())):
        what = each.get("criterion") or each["gate"]
        yield Lead(
            _key("waiver", draft, what),
            f"Make good the waiver of {what} in {draft}",
            f"{what} was waived: {each.get('reason') or 'no reason was recorded'}",
            "high",
        )


def _survivors(data: Any) -> Iterator[Lead]:
    """One test usually catches all the mutants of a line, so they make one lead."""
    lines = defaultdict(list)
    for proof in (*data.get("criteria", ()), *data.get("functions", ())):
        for each in proof.get("survivors", ()):
            lines[each["path"], each["line"]].append(each)
    for (path, line), found in lines.items():
        diffs = "\n".join(dict.fromkeys(f"{each['hint']}\n{each['diff']}" for each in found))
        yield Lead(
            _key("survivor", path, found[0]["before"].strip().partition("\n")[0]),
            f"Catch the breakage at {path}:{line}",
            f"No test noticed this:\n{diffs}",
            "medium",
            (path,),
        )


def _unreached(data: Any) -> Iterator[Lead]:
    tests = "test" if data.get("functions") else "criterion's test"
    files = defaultdict(list)
    for each in data.get("unreached", ()):
        files[each["path"]].append(each)
    for path, found in files.items():
        rows = "\n".join(f"{each['line']}: {each['text'].strip()}" for each in found[:_MOST_LINES])
        more = f"\nand {len(found) - _MOST_LINES} more" if found[_MOST_LINES:] else ""
        yield Lead(
            _key("unreached", path, *(each["text"] for each in found)),
            f"Test the unreached lines of {path}",
            f"No {tests} ran these changed lines:\n{rows}{more}",
            "low",
            (path,),
        )
