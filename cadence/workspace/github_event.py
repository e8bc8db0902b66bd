"""What the event behind a run of GitHub Actions says: the base, and the pull request's labels."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cadence.errors import CadenceError
from cadence.workspace.repository import git

WAIVE_LABEL = "cadence-waive"
_ONLY_THE_LAST = "What this run follows is unknown, so only the last commit counts as new."
_FIRST_COMMIT = "The first commit has nothing to compare with, so no change was checked."


@dataclass(frozen=True)
class EventBase:
    """What a run is compared with."""

    ref: str
    doubt: str = ""
    """Set if the event did not tell, so that some of the work may go unjudged."""


def event_base(root: Path) -> EventBase | None:
    """The base that the event calls for, or None outside GitHub Actions."""
    if target := os.environ.get("GITHUB_BASE_REF"):
        return EventBase(f"origin/{target}")
    event = _event()
    if event is None:
        return None
    if queued_on := _text(event, "merge_group", "base_sha"):
        return EventBase(queued_on)
    trunk = _text(event, "repository", "default_branch")
    if trunk and os.environ.get("GITHUB_REF") != f"refs/heads/{trunk}":
        # The whole branch, or a second push would clear what the first broke.
        return EventBase(f"origin/{trunk}")
    before = git.commit_of(root, _text(event, "before") or "0" * 40)
    if before and git.merge_base(root, before, "HEAD"):
        return EventBase(before)
    if git.is_shallow(root):
        message = "This clone lacks the history to compare with."
        raise CadenceError(message, "Check out with `fetch-depth: 0`.")
    if git.commit_of(root, "HEAD^"):
        return EventBase("HEAD^", _ONLY_THE_LAST)
    return EventBase("HEAD", _FIRST_COMMIT)


def overriding_label() -> str:
    """`WAIVE_LABEL` if the pull request has it, or else an empty string."""
    labels = _value(_event(), "pull_request", "labels")
    for label in labels if isinstance(labels, list) else ():
        if _text(label, "name").lower() == WAIVE_LABEL:  # GitHub's labels ignore case.
            return WAIVE_LABEL
    return ""


def _event() -> Any:
    path = os.environ.get("GITHUB_EVENT_PATH")
    if not path:
        return None
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        step = "Unset GITHUB_EVENT_PATH, or make that file readable where Cadence runs."
        raise CadenceError(f"GitHub's event, {path}, cannot be read ({error}).", step) from error


def _value(data: Any, *keys: str) -> Any:
    """None if a key is missing, as most are in most events."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _text(data: Any, *keys: str) -> str:
    value = _value(data, *keys)
    return value if isinstance(value, str) else ""
