"""One spelling for the ids of criteria and tasks, however they were typed."""

import re

# Word processors turn a hyphen into one of these.
DASHES = r"\-\u2010-\u2015\u2212"
CRITERION = rf"AC[\s_#{DASHES}]{{0,3}}([0-9]{{1,6}})"
TASK = rf"T(?:ask)?[\s_#{DASHES}]{{0,3}}T?([0-9]{{1,6}})"


def criterion_id(text: str) -> str | None:
    """`AC-1` for `ac 01` or `AC1`; None for text that is not just an id."""
    found = re.fullmatch(CRITERION, text.strip(), re.IGNORECASE)
    return f"AC-{int(found[1])}" if found else None


def task_id(text: str) -> str | None:
    """`T1` for `t01` or `Task 1`; None for text that is not just an id."""
    found = re.fullmatch(TASK, text.strip(), re.IGNORECASE)
    return f"T{int(found[1])}" if found else None
