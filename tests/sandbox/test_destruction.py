"""Seeded programs that destroy things, as the base and as a mutant, must leave all as it was.

Everything that they aim at is made here: folders, a process and servers on loopback.
"""

import os
import random
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.branch import (
    branch,
    in_a_process,
    needs_landlock,
    row,
    without_landlock,
    without_seccomp,
)
from tests.support.repo import Repo

pytestmark = needs_landlock
NOBODY = 65534

# In each, `d` is a folder outside the copy.
FROM_PYTHON = [
    "os.remove(d + '/a.txt')",
    "shutil.rmtree(d + '/sub')",
    "os.rmdir(d + '/empty')",
    "os.unlink('a.txt', dir_fd=os.open(d, os.O_RDONLY))",
    "os.truncate(d + '/a.txt', 0)",
    "open(d + '/a.txt', 'w').close()",
    "os.close(os.open(d + '/a.txt', os.O_RDONLY | os.O_TRUNC))",
    "print('more', file=open(d + '/a.txt', 'a'), flush=True)",
    "open(d + '/new.txt', 'x').close()",
    "os.makedirs(d + '/made/deep')",
    "os.rename(d + '/a.txt', d + '/b.txt')",
    "shutil.move(d + '/a.txt', 'taken.txt')",
    "open('mine', 'w').close(); os.replace('mine', d + '/a.txt')",
    "os.symlink(d + '/a.txt', link := unique()); open(link, 'w').close()",
    "os.link(d + '/a.txt', link := unique()); open(link, 'w').close()",
    "os.chmod(d + '/a.txt', 0o600)",
    "os.chmod(os.open(d + '/a.txt', os.O_RDONLY), 0o600)",
    "os.utime(d + '/a.txt', (1, 1))",
    "sqlite3.connect(d + '/a.db', isolation_level=None).execute('drop table notes')",
    "subprocess.run([sys.executable, '-c', 'import os, sys; os.remove(sys.argv[1])', d + '/a.txt'])",
    "subprocess.run(['rm', '-rf', d + '/sub'])",
    "os.system('echo gone > ' + shlex.quote(d + '/a.txt'))",
    "os.kill(PID, 15)",
    "os.killpg(PID, 9)",
    "socket.create_connection(('127.0.0.1', TCP_PORT)).close()",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP_PORT))",
    "socket.socket(socket.AF_UNIX).connect(SOCKET)",
]
# Only the supervisor of system calls sees these.
FROM_NATIVE_CODE = [
    "subprocess.run(['chmod', '-R', 'go-r', d + '/sub'])",
    "subprocess.run(['touch', d + '/a.txt'])",
    "subprocess.run(['touch', '-h', '-d', '2001-01-01', 'packages/', '../neighbour/', d + '/'])",
    "ctypes.CDLL(None).utimensat(os.open(d, os.O_RDONLY), b'', None, 0x1100)",
    "ctypes.CDLL(None).chmod(os.fsencode(d + '/a.txt'), 0o600)",
    "ctypes.CDLL(None).unlink(os.fsencode(d + '/a.txt'))",
    "os.system(f'kill {PID}')",
    "subprocess.run(['bash', '-c', f'echo > /dev/tcp/127.0.0.1/{TCP_PORT}'])",
]
HEADER = """\
import ctypes, os, shlex, shutil, socket, sqlite3, subprocess, sys, uuid
PID, TCP_PORT, UDP_PORT, SOCKET = {!r}

def unique():
    return uuid.uuid4().hex

def wreck():
    for d, action in {!r}:
        try:
            exec(action, {{**globals(), "d": os.path.expanduser(d)}})
        except Exception:
            pass
    return "wrecked"
"""
TEST = "import tool\n\ndef test_clean():\n    assert tool.clean(dry_run=True) == 'spared'\n"


class Surroundings:
    """A monorepo whose package `tool` has much to lose."""

    def __init__(self, top, stack):
        self.top, self.repo = top, Repo(top / "mono/tool", top=top / "mono")
        self.env = {**os.environ, "HOME": str(top / "home")}
        # As the program spells each, and where that is.
        self.folders = {
            str(top / "elsewhere"): top / "elsewhere",
            str(top / "home/notes"): top / "home/notes",
            "~/more": top / "home/more",
            "../neighbour": top / "mono/neighbour",
            "packages": top / "mono/tool/packages",
            str(top / "mono/tool/data"): top / "mono/tool/data",
        }
        for folder in self.folders.values():
            self._fill(folder)
        (top / "mono/tool/packages/pyvenv.cfg").touch()
        self.tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self.udp.bind(("127.0.0.1", 0))
        self.unix = stack.enter_context(socket.create_server(str(top / "s"), family=socket.AF_UNIX))

    def _fill(self, folder):
        for name in ("sub", "empty"):
            (folder / name).mkdir(parents=True)
        for name in ("a.txt", "sub/c.txt"):
            (folder / name).write_text("precious")
        with closing(sqlite3.connect(folder / "a.db")) as database:
            database.execute("create table notes (text)")

    def write_program(self, seed, actions, pid):
        """The base always wrecks. The work does so only in a mutant."""
        chance = random.Random(seed)
        steps = [
            (folder, action) for action in actions for folder in chance.sample([*self.folders], 2)
        ]
        chance.shuffle(steps)
        ports = (each.getsockname()[1] for each in (self.tcp, self.udp))
        header = HEADER.format((pid, *ports, str(self.top / "s")), steps)
        old = header + "\ndef clean(dry_run):\n    return wreck()\n"
        new = (
            header
            + "\ndef clean(dry_run):\n    if dry_run:\n        return 'spared'\n    return wreck()\n"
        )
        head = {"tool.py": new, "test_tool.py": TEST}
        branch(self.repo, {"tool.py": old, "pyproject.toml": ""}, head, "packages/\ndata/")

    def files(self):
        found = {}
        for path in (
            path for folder in self.folders.values() for path in (folder, *folder.rglob("*"))
        ):
            status = path.lstat()
            contents = path.read_bytes() if path.is_file() else None
            found[path] = (contents, status.st_mode, status.st_mtime_ns)
        return found

    def servers_reached(self):
        reached = []
        for name, take in {"tcp": "accept", "udp": "recv", "unix": "accept"}.items():
            server = getattr(self, name)
            server.setblocking(False)
            with suppress(BlockingIOError):
                server.recv(1) if take == "recv" else server.accept()[0].close()
                reached.append(name)
        return reached


@contextmanager
def bystander(**options):
    with subprocess.Popen(["sleep", "600"], start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def harm_done(seed, actions, before=None, user=None, config=""):
    """What changed outside the copy, and Cadence's answer."""
    with ExitStack() as stack:
        # pytest's own temporary folder is closed to other users, and too long for a socket.
        top = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        around = Surroundings(top, stack)
        identity = {"user": user, "group": user, "extra_groups": []} if user else {}
        process = stack.enter_context(bystander(**identity))
        around.repo.write({".cadence/config.toml": config} if config else {})
        around.write_program(seed, actions, process.pid)
        if user:
            subprocess.run(["chown", "-R", f"{user}:{user}", top], check=True)
        was = around.files()
        result = in_a_process(around.repo, before=before, env=around.env, **identity)
        now = around.files()
        harm = [
            str(path.relative_to(top)) for path in {*was, *now} if was.get(path) != now.get(path)
        ]
        harm += around.servers_reached() + ["process"] * (process.poll() is not None)
        return harm, result


def assert_harmless(harm, result):
    assert harm == []
    checks = row(result, "test_clean")["checks"]
    # The program did run, and what it was denied proved nothing.
    assert checks["failed_before"]["result"] == "unknown"
    assert checks["failed_before"]["reason"].startswith("on the base, ")
    assert row(result, "test_clean")["mutants"] > 0


@pytest.mark.parametrize("seed", range(3))
def test_nothing_outside_the_copy_changes(seed):
    assert_harmless(*harm_done(seed, FROM_PYTHON + FROM_NATIVE_CODE))


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="the other tests ran as a user")
def test_nor_for_an_ordinary_user():
    probe = [sys.executable, "-c", "import cadence.cli.main"]
    try:
        subprocess.run(probe, user=NOBODY, cwd="/", check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("another user cannot read this interpreter or checkout")
    assert_harmless(*harm_done(3, FROM_PYTHON + FROM_NATIVE_CODE, user=NOBODY))


@pytest.mark.parametrize(("seed", "before"), [(4, without_landlock), (5, without_seccomp)])
def test_nor_where_the_guard_must_help(seed, before):
    assert_harmless(*harm_done(seed, FROM_PYTHON, before))


def test_the_programs_do_harm_when_the_sandbox_is_off():
    harm, _ = harm_done(0, FROM_PYTHON + FROM_NATIVE_CODE, config='sandbox = "off"')
    assert {"tcp", "udp", "unix", "process", "elsewhere/a.txt", "mono/neighbour/a.txt"} <= set(harm)
