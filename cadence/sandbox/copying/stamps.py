"""Tells what a run has changed in a folder. No link is followed: it may lead to the user's files."""

import os
import stat
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """It differs once a file has been changed in any way. A folder's holds only its mode."""

    mode: int
    inode: int = 0
    size: int = 0
    modified: int = 0
    changed: int = 0

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


def stamp_of(status: os.stat_result) -> Stamp:
    if stat.S_ISDIR(status.st_mode):
        return Stamp(status.st_mode)
    times = status.st_mtime_ns, status.st_ctime_ns
    return Stamp(status.st_mode, status.st_ino, status.st_size, *times)


def scan(top: Path, known: Container[str] | None = None) -> dict[str, Stamp]:
    """Everything below `top`, each folder before its contents. Only `known` folders are entered."""
    found, waiting = {}, [""]
    top.chmod(0o700)
    while waiting:
        prefix = waiting.pop()
        with os.scandir(f"{top}/{prefix}") as entries:
            for entry in entries:
                name = prefix + entry.name
                found[name] = stamp = stamp_of(entry.stat(follow_symlinks=False))
                if stamp.is_folder and (known is None or name in known):
                    if stamp.mode & 0o700 != 0o700:
                        os.chmod(entry, 0o700)
                    waiting.append(f"{name}/")
    return found
