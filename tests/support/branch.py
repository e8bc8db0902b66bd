"""A change on top of a base, judged by `verify changes`, on this system or on a poorer one."""

import ctypes
import errno
import struct
import subprocess
import sys

import pytest

from cadence.model.config import Config
from cadence.sandbox.confinement import Confinement, confinement_for
from tests.support.repo import Result

needs_landlock = pytest.mark.skipif(
    confinement_for(Config()) is not Confinement.LANDLOCK, reason="needs Linux with Landlock"
)
FEE = "def fee(total):\n    return 5\n"
FREE_FROM_50 = "def fee(total):\n    return 0 if total >= 50 else 5\n"
COMMAND = ("verify", "changes", "--base", "HEAD", "--json")


def branch(repo, base, head, ignored=""):
    repo.write({"pytest.ini": "[pytest]\n", ".gitignore": f"__pycache__/\n{ignored}\n", **base})
    repo.commit("Base")
    return repo.write(head)


def verify(repo, **options):
    return repo.cadence(*COMMAND, **options)


def row(result, name):
    """The row of the test function with this name."""
    return next(each for each in result.json["criteria"] if each["id"].endswith(f"::{name}"))


def in_a_process(repo, *args, before=None, **options):
    """`before` runs in the new process first."""
    command = [sys.executable, "-m", "cadence", *(args or COMMAND)]
    done = subprocess.run(
        command, cwd=repo.root, capture_output=True, text=True, preexec_fn=before, **options
    )
    return Result(done.returncode, done.stdout, done.stderr)


def _withhold(number):
    """Make one system call fail from now on, as it does on a kernel that lacks it."""
    load_number, if_equal, answer = 0x20, 0x15, 0x06
    program = [
        (load_number, 0, 0, 0),
        (if_equal, 0, 1, number),
        (answer, 0, 0, 0x00050000 | errno.ENOSYS),
        (answer, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *each) for each in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_long
    no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    assert prctl(no_new_privileges, word(1), word(0), word(0), word(0)) == 0
    assert prctl(set_seccomp, word(filter_mode), header, word(0), word(0)) == 0


def without_landlock():
    _withhold(444)


def without_seccomp():
    from cadence.sandbox.linux.syscalls import architecture

    _withhold(architecture().seccomp)
