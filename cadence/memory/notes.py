"""Makes notes and captures. Text is redacted first and shortened afterwards."""

from __future__ import annotations

import os
import time

from cadence.base.encoding import encodable
from cadence.base.redact import redacted
from cadence.memory.repository import Repository
from cadence.memory.store import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.memory import Capture, Evidence, Note, Run

_MOST_QUOTED = 2000


def note(
    kind: str,
    capture_path: str,
    source: str,
    text: str,
    quote: str = "",
    key: str = "",
    evidence: Evidence | None = None,
) -> Note:
    return {
        "kind": kind,
        "key": key,
        "capture_path": capture_path,
        "source": source,
        "text": redacted(text),
        "quote": redacted(quote)[:_MOST_QUOTED] if quote else "",
        "evidence": evidence or {},
    }


def new_capture(repository: Repository, session: str = "") -> Capture:
    return {
        "version": VERSION,
        "id": os.urandom(8).hex(),
        "at": time.time(),
        "workspace": repository.root,
        "branch": repository.branch(),
        "session": encodable(session),
        "event": None,
        "artifact": "",
        "tree": None,
        "runs": [],
        "notes": [],
        "ends": [],
    }


def new_run(tool: str, command: str, folder: str) -> Run:
    return {
        "tool": tool,
        "command": command,
        "folder": folder,
        "targets": [],
        "options": [],
        "passed": None,
        "complete": False,
        "failures": {},
        "passes": [],
        "counts": {},
    }
