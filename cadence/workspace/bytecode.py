"""Keeps cached bytecode from standing in for code that is no longer there."""

import os
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

from cadence.workspace.repository import git


def drop_stale_bytecode(root: Path) -> None:
    """Remove what was compiled before its source was last written.

    Python compares only the size and the whole second, so it misses a quick edit of the same
    length, and a copy that keeps its date.
    """
    for folder in {os.path.dirname(name) for name in git.files(root) if name.endswith(".py")}:
        sources = os.path.join(root, folder)
        in_use = os.path.dirname(cache_from_source(os.path.join(sources, "any.py")))
        for cache in {os.path.join(sources, "__pycache__"), in_use}:
            with suppress(OSError), os.scandir(cache) as entries:
                for entry in entries:
                    with suppress(OSError):
                        _drop_if_stale(entry, sources)


def _drop_if_stale(compiled: os.DirEntry[str], sources: str) -> None:
    if compiled.name.endswith(".pyc"):
        source = os.stat(os.path.join(sources, compiled.name.partition(".")[0] + ".py"))
        if max(source.st_mtime_ns, source.st_ctime_ns) >= compiled.stat().st_mtime_ns:
            os.unlink(compiled)
