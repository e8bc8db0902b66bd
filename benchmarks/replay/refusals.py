"""Reads from one of Cadence's reports why it refuses a change."""

from typing import Any

Report = dict[str, Any]
REFUSING = ("unchecked", "not-run")
UNTESTED_ONLY = "untested-only"


def proven(report: Report) -> int:
    return sum(each["verdict"] == "proven" for each in report.get("criteria", ()))


def functions_judged(report: Report, *verdicts: str) -> list[str]:
    """Without line numbers, so that a name stays the same. Older reports list no functions."""
    return [
        f"{each['path']}::{each['name']} ({each['verdict']})"
        for each in report.get("functions") or ()
        if each["verdict"] in verdicts
    ]


def untested(report: Report) -> list[str]:
    return functions_judged(report, *REFUSING)


def cause(report: Report) -> str | None:
    """The first reason that applies, or None for an accepted change."""
    if report.get("ok"):
        return None
    if (report.get("suite") or {}).get("problems"):
        return "suite"
    if not proven(report):
        return "no-proof"
    if functions_judged(report, "hard-coded"):
        return "hard-coded"
    return UNTESTED_ONLY if untested(report) else "other"
