"""A settle that is stopped leaves no trace, and nothing running."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support.calc import NEW_TESTS, TEST, honest

pytestmark = pytest.mark.skipif(not os.path.isdir("/proc"), reason="reads /proc")
WAITING = """
import os, subprocess, calc
def wait_if(stage):
    if os.environ.get("STAGE") == stage:
        child = subprocess.Popen(["sleep", "600"], start_new_session=stage != "suite")
        os.rename(write(child.pid), os.environ["PID_FILE"])
        child.wait()
def write(pid):
    with open(os.environ["PID_FILE"] + ".new", "w") as file:
        file.write(str(pid))
    return file.name
"""
STAGED = TEST.replace(
    "    assert", "    wait_if({6: 'suite', 5: 'base'}.get(double(3), 'mutant'))\n    assert"
)


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def is_gone(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize(
    ("stage", "how"),
    [("suite", signal.SIGINT), ("base", signal.SIGKILL), ("mutant", signal.SIGKILL)],
)
def test_stopped_at_each_stage(repo, tmp_path, stage, how):
    pid_file, scratch = tmp_path / "out/pid", tmp_path / "tmp"
    pid_file.parent.mkdir()
    config = {".cadence/config.toml": f"writable = ['{pid_file.parent}']"}
    before = honest(repo, base=config).write({NEW_TESTS: WAITING + STAGED}).snapshot()
    scratch.mkdir()
    env = os.environ | {"STAGE": stage, "PID_FILE": str(pid_file), "TMPDIR": str(scratch)}
    with subprocess.Popen(
        [sys.executable, "-m", "cadence", "settle"],
        cwd=repo.root,
        env=env,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as settle:
        assert eventually(pid_file.exists)
        settle.send_signal(how)
        assert b"Traceback" not in settle.communicate()[1]
    assert settle.returncode in (130, -signal.SIGKILL)
    assert repo.snapshot() == before
    assert repo.settle().status == 0
    assert eventually(lambda: is_gone(int(pid_file.read_text())))
    assert eventually(lambda: not list(scratch.glob("cadence-*")))
