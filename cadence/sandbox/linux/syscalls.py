"""The system calls that can reach outside the sandbox, and the filter that hands them to us."""

import errno
import os
import socket
import struct
from functools import cache
from typing import NamedTuple

from cadence_pytest_plugin.protocol.policy import (
    ALTER,
    ALTER_LINK,
    CREATE,
    REMOVE,
    REPLACE,
    WRITE,
    WRITE_OR_CREATE,
)


class PathArgument(NamedTuple):
    """How a call changes a file, and the positions of the arguments that name it."""

    how: str
    path: int | None
    folder: int | None = None
    """The descriptor that the path is relative to, or that stands for the file itself."""
    flags: int | None = None
    """Flags that may say not to follow a link."""


_P = PathArgument
CHANGES = {
    "creat": [_P(WRITE_OR_CREATE, 0)],
    "truncate": [_P(WRITE, 0)],
    **{name: [_P(REMOVE, 0)] for name in ("unlink", "rmdir")},
    "unlinkat": [_P(REMOVE, 1, 0)],
    **{name: [_P(CREATE, 0)] for name in ("mkdir", "mknod")},
    **{name: [_P(CREATE, 1, 0)] for name in ("mkdirat", "mknodat")},
    "rename": [_P(REMOVE, 0), _P(REPLACE, 1)],
    **{name: [_P(REMOVE, 1, 0), _P(REPLACE, 3, 2)] for name in ("renameat", "renameat2")},
    # Landlock refuses a hard link to a file outside as "another device", so programs copy it.
    **{name: [_P(CREATE, 1)] for name in ("link", "symlink")},
    "linkat": [_P(CREATE, 3, 2)],
    "symlinkat": [_P(CREATE, 2, 1)],
    # Landlock stops none of the rest.
    **{n: [_P(ALTER, 0)] for n in ("chmod", "chown", "utime", "utimes", "setxattr", "removexattr")},
    **{name: [_P(ALTER_LINK, 0)] for name in ("lchown", "lsetxattr", "lremovexattr")},
    **{name: [_P(ALTER, None, 0)] for name in ("fchmod", "fchown", "fsetxattr", "fremovexattr")},
    **{name: [_P(ALTER, 1, 0)] for name in ("fchmodat", "futimesat")},
    **{name: [_P(ALTER, 1, 0, flags=3)] for name in ("fchmodat2", "utimensat")},
    "fchownat": [_P(ALTER, 1, 0, flags=4)],
    **{name: [_P(ALTER, 1, 0, flags=2)] for name in ("setxattrat", "removexattrat")},
}


class Architecture(NamedTuple):
    audit_id: int
    seccomp: int
    numbers: dict[str, int]


_EVERYWHERE = {"openat2": 437, "fchmodat2": 452, "setxattrat": 463, "removexattrat": 466}
_IO_URING_SETUP = 425
_ARCHITECTURES = {
    "x86_64": Architecture(0xC000003E, 317, _EVERYWHERE | {
        "open": 2, "connect": 42, "sendto": 44, "sendmsg": 46, "bind": 49, "kill": 62,
        "truncate": 76, "rename": 82, "mkdir": 83, "rmdir": 84, "creat": 85, "link": 86,
        "unlink": 87, "symlink": 88, "chmod": 90, "fchmod": 91, "chown": 92, "fchown": 93,
        "lchown": 94, "utime": 132, "mknod": 133, "setxattr": 188, "lsetxattr": 189,
        "fsetxattr": 190, "removexattr": 197, "lremovexattr": 198, "fremovexattr": 199,
        "utimes": 235, "openat": 257, "mkdirat": 258, "mknodat": 259, "fchownat": 260,
        "futimesat": 261, "unlinkat": 263, "renameat": 264, "linkat": 265, "symlinkat": 266,
        "fchmodat": 268, "utimensat": 280, "sendmmsg": 307, "renameat2": 316,
    }),
    "aarch64": Architecture(0xC00000B7, 277, _EVERYWHERE | {
        "setxattr": 5, "lsetxattr": 6, "fsetxattr": 7, "removexattr": 14, "lremovexattr": 15,
        "fremovexattr": 16, "mknodat": 33, "mkdirat": 34, "unlinkat": 35, "symlinkat": 36,
        "linkat": 37, "renameat": 38, "truncate": 45, "fchmod": 52, "fchmodat": 53,
        "fchownat": 54, "fchown": 55, "openat": 56, "utimensat": 88, "kill": 129, "connect": 203,
        "bind": 200, "sendto": 206, "sendmsg": 211, "sendmmsg": 269, "renameat2": 276,
    }),
}  # fmt: skip

HANDOVER_FLAGS = socket.MSG_DONTROUTE | socket.MSG_EOR | socket.MSG_NOSIGNAL
"""They mark the one `sendmsg` that cannot wait for us: the one that brings us the listener."""

# Classic BPF, over the kernel's `struct seccomp_data`.
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
Instruction = tuple[int, int, int, int]
"""An operation, how many instructions to skip if its test holds and if not, and an operand."""


def architecture() -> Architecture | None:
    return _ARCHITECTURES.get(os.uname().machine) if struct.calcsize("P") == 8 else None


@cache
def filter_program() -> bytes:
    """A seccomp filter that makes each of these calls wait for the supervisor's answer."""
    machine = architecture()
    assert machine
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, machine.audit_id), _answer(_ALLOW)]
    program.append((_LOAD, 0, 0, _NUMBER))
    # io_uring would do the same things unseen. Its users fall back on plain calls.
    branches = {_IO_URING_SETUP: [_answer(_FAIL | errno.ENOSYS)]}
    branches |= {number: _branch(name) for name, number in machine.numbers.items()}
    for number, branch in branches.items():
        program += [(_IF_EQUAL, 0, len(branch), number), *branch]
    program.append(_answer(_ALLOW))
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)


def _branch(name: str) -> list[Instruction]:
    """Most opens only read, and most sends name no address. Those need not wait."""
    notify, allow = _answer(_NOTIFY), _answer(_ALLOW)
    if name in ("open", "openat"):
        flags = 1 if name == "open" else 2
        return [_argument(flags), (_IF_ANY_BIT, 0, 1, _WRITING), notify, allow]
    if name == "sendto":
        address_length = 5
        return [_argument(address_length), (_IF_EQUAL, 1, 0, 0), notify, allow]
    if name == "sendmsg":
        return [_argument(2), (_IF_EQUAL, 1, 0, HANDOVER_FLAGS), notify, allow]
    return [notify]


def _argument(position: int) -> Instruction:
    return _LOAD, 0, 0, _ARGUMENTS + 8 * position


def _answer(verdict: int) -> Instruction:
    return _RETURN, 0, 0, verdict
