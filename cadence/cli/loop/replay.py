"""Answers `status`, `next` and `progress` from the last answer, while its files are unchanged.

Agents ask these all the time, and importing click and the Markdown parser costs ten bare starts.
"""

from __future__ import annotations

import os
import sys

from cadence.hook_policy.checkout import find

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

_NAME = "status"
_SECOND = 10**9


def replayed(args: list[str]) -> bool:
    checkout = find(os.getcwd())
    kept = checkout.load(_NAME) if checkout else {}
    try:
        text = kept["answers"][" ".join(args)]
        if kept["stamps"] != _stamps(kept["watched"]):
            return False
        sys.stdout.write(text)
    except (LookupError, TypeError, ValueError, OSError):
        return False
    return True


def keep(answers: Mapping[str, str], since_ns: int, folders: list[str]) -> None:
    """The answers rest on the entries of those folders."""
    checkout = find(os.getcwd())
    # Until `init` has run, git would not ignore what we keep. A read-only checkout keeps nothing.
    if not (checkout and os.access(checkout.path(".cadence/.gitignore"), os.W_OK)):
        return
    stamps = _stamps(folders)
    # As in git's index: a file changed within one tick of the clock could change again unseen.
    newest = max(max(each[0], each[1]) for each in stamps["files"].values())
    tick = _SECOND // 50 if newest % _SECOND else 2 * _SECOND
    if newest + tick < since_ns:
        checkout.save(_NAME, {"answers": dict(answers), "watched": folders, "stamps": stamps})


def _stamps(folders: Iterable[str]) -> dict[str, Any]:
    files = {}
    for folder in filter(os.path.isdir, folders):
        for entry in os.scandir(folder):
            if entry.name != "local":
                stat = entry.stat()
                files[entry.path] = [stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size]
    # Paths in an answer are from the user's folder, and a new install may answer differently.
    return {"files": files, "folder": os.getcwd(), "code": os.stat(__file__).st_ctime_ns}
