"""Runs are spread over cores, and no verdict depends on how many there are."""

import errno
import socket
import sys
import uuid

import pytest

from cadence.errors import UsageError
from cadence.evidence.runs import lanes
from cadence.evidence.runs.launcher import Launcher
from cadence.model.config import Config
from cadence.sandbox.confinement import confinement_for
from cadence.sandbox.cores import cores
from cadence.sandbox.limits import Limits
from cadence.sandbox.process import ConfinedProcess
from tests.support.branch import branch, needs_landlock, verify

pytestmark = [needs_landlock, pytest.mark.usefixtures("without_replay")]
OLD = "def fee(n):\n    return n\n"
NEW = "def fee(n):\n    return 2 * n + 1\n\ndef tax(n):\n    return n + 3\n"
TESTS = """
    import shop

    def test_hollow():
        assert shop.tax(1) is not None

    def test_fee():
        assert shop.fee(5) == 11
"""


@pytest.fixture
def from_lanes(monkeypatch):
    """The lanes' runs that a verdict used. A lane starts at once, and the command waits for it."""
    used, by_lanes = [], []
    run, claim, launch = lanes.Lanes.run, lanes.Lanes._claim, Launcher.run

    def launching(launcher, job):
        made = launch(launcher, job)
        by_lanes.extend([made] if launcher._sandbox._is_beside else [])
        return made

    def claiming(self, job):
        with self._changed:
            while self._threads and any(not each.is_done for each in self._tickets_for(job)):
                self._wait()
        return claim(self, job)

    def running(self, *args):
        made = run(self, *args)
        used.extend(each for each in by_lanes if each is made)
        return made

    monkeypatch.setenv("CADENCE_CORES", "2")
    monkeypatch.setattr(lanes, "_LEAST_SECONDS", 1e-9)
    monkeypatch.setattr(lanes, "_SAVING_FOR_EACH_COST", 0)
    monkeypatch.setattr("cadence.evidence.runs.head_start._LEAST_SECONDS", 0)
    monkeypatch.setattr(Launcher, "run", launching)
    monkeypatch.setattr(lanes.Lanes, "_claim", claiming)
    monkeypatch.setattr(lanes.Lanes, "run", running)
    return used


def verdicts(result):
    rows = [(each["verdict"], each["checks"]) for each in result.json["criteria"]]
    return rows, [(each["verdict"], each["reason"]) for each in result.json["functions"]]


def test_two_cores_find_what_one_does(repo, from_lanes, monkeypatch):
    on_two = verify(branch(repo, {"shop.py": OLD}, {"shop.py": NEW, "test_shop.py": TESTS}))
    assert len(from_lanes) > 2
    assert {each["verdict"] for each in on_two.json["criteria"]} == {"proven", "unproven"}
    monkeypatch.setenv("CADENCE_CORES", "1")
    assert verdicts(verify(repo)) == verdicts(on_two)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.mark.parametrize(
    "line",
    ["socket.create_server(('127.0.0.1', {port})).close()", "shop.token()"],
    ids=["a-fixed-port", "a-value-drawn-on-import"],
)
@pytest.mark.usefixtures("without_units")
def test_no_lane_serves_tests_that_would_go_otherwise_there(repo, from_lanes, line):
    token = "import os\nTOKEN = os.urandom(8)\ndef token():\n    return TOKEN\n"
    test = f"""
        import socket, shop

        def test_fee():
            {line.format(port=free_port())}
            assert shop.fee(5) == 11
    """
    head = {"shop.py": token + NEW, "test_shop.py": test}
    result = verify(branch(repo, {"shop.py": token + OLD}, head))
    assert (result.status, from_lanes) == (0, []), result.text


def test_a_run_beside_another_takes_no_name_that_the_machine_shares(tmp_path):
    name = f"cadence-test-{uuid.uuid4().hex}"
    program = f"""
import socket
for take in (
    lambda: socket.create_server(("127.0.0.1", 0)),
    lambda: socket.create_server(("127.0.0.1", {free_port()})),
    lambda: socket.socket(socket.AF_UNIX).bind("\\0{name}"),
    lambda: open("/dev/shm/{name}", "w"),
):
    try:
        take()
        print(0)
    except OSError as error:
        print(error.errno)
"""
    process = ConfinedProcess(confinement_for(Config()), tmp_path, [], [])
    process.allow((), beside=True)
    with process.started([sys.executable, "-S", "-c", program], tmp_path, {}, ()):
        process.wait(Limits(60), lambda: None)
    assert process.log.read_text().split() == ["0", *[str(errno.EACCES)] * 3]
    assert sum(denial.action == "reach" for denial in process.take_activity().denials) == 3


@pytest.mark.parametrize("value", ["0", "-1", "many", "1.5"])
def test_the_number_of_cores_must_be_a_count(monkeypatch, value):
    monkeypatch.setenv("CADENCE_CORES", value)
    with pytest.raises(UsageError, match="CADENCE_CORES"):
        cores()
