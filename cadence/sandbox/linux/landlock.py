"""Landlock rulesets: the kernel's own list of where a process tree may write.

The three system calls are made directly. See the kernel's `userspace-api/landlock.rst`.
"""

import ctypes
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

_CREATE_RULESET, _ADD_RULE = 444, 445
_ASK_FOR_VERSION, _PATH_BENEATH = 1, 1
_WRITE_FILE = 1 << 1
_REMOVE_FOLDER_OR_FILE = 1 << 4 | 1 << 5
_MAKE_DEVICE = 1 << 6 | 1 << 11
_MAKE_FOLDER_FILE_SOCKET_PIPE_OR_LINK = 1 << 7 | 1 << 8 | 1 << 9 | 1 << 10 | 1 << 12
_REFER, _TRUNCATE = 1 << 13, 1 << 14
_SCOPE_SIGNAL = 1 << 1
SIGNALS_SINCE = 6
"""The version, of Linux 6.12, that keeps signals inside."""


def _syscall(number: int, *args: int | bytes | None) -> int:
    words = (ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in (number, *args))
    result: int = ctypes.CDLL(None, use_errno=True).syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@cache
def version() -> int:
    """0 if this kernel lacks Landlock, or a container withholds it."""
    try:
        return _syscall(_CREATE_RULESET, None, 0, _ASK_FOR_VERSION)
    except OSError:
        return 0


@contextmanager
def ruleset(writable: Iterable[str], devices: Iterable[str]) -> Iterator[int]:
    """The descriptor of rules that allow any read, and writes only beneath these paths."""
    on_files = _WRITE_FILE | (_TRUNCATE if version() >= 3 else 0)
    on_folders = on_files | _REMOVE_FOLDER_OR_FILE | _MAKE_FOLDER_FILE_SOCKET_PIPE_OR_LINK
    on_folders |= _REFER if version() >= 2 else 0
    scopes = _SCOPE_SIGNAL if version() >= SIGNALS_SINCE else 0
    # An older kernel accepts the longer structure as long as the fields that it lacks are zero.
    attributes = struct.pack("=QQQ", on_folders | _MAKE_DEVICE, 0, scopes)
    rules = _syscall(_CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for path in writable:
            _allow(rules, path, on_folders if os.path.isdir(path) else on_files)
        for path in devices:
            _allow(rules, path, on_files)
        yield rules
    finally:
        os.close(rules)


def _allow(rules: int, path: str, rights: int) -> None:
    with suppress(FileNotFoundError, PermissionError):
        place = os.open(path, os.O_PATH)
        try:
            _syscall(_ADD_RULE, rules, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
        finally:
            os.close(place)
