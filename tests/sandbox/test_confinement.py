"""What a confined run may do, what it may not, and what Cadence then says."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from cadence.sandbox import limits, process, seatbelt
from cadence.sandbox.confinement import Confinement
from tests.support.branch import (
    FEE,
    FREE_FROM_50,
    branch,
    in_a_process,
    needs_landlock,
    row,
    verify,
    without_landlock,
    without_seccomp,
)
from tests.support.loopback import serving
from tests.support.repo import Repo

pytestmark = [needs_landlock, pytest.mark.usefixtures("without_replay")]
ORDINARY = """
    import http.server, multiprocessing, os, pathlib, socket, sqlite3, subprocess, sys, tempfile
    import threading, urllib.request
    import pytest
    from shop import fee

    def test_own_folders(tmp_path):
        for folder in (tmp_path, pathlib.Path(), pathlib.Path.home(), pathlib.Path(tempfile.mkdtemp())):
            (folder / "a").mkdir(exist_ok=True)
            (folder / "a/fee").write_text(str(fee(50)))
            (folder / "a/fee").chmod(0o600)
            sqlite3.connect(folder / "a/db").execute("create table if not exists t (n)")
            assert (folder / "a/fee").rename(folder / "fee").read_text() == "0"

    def test_own_server():
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname()).sendall(b"%d" % fee(50))
            assert server.accept()[0].recv(1) == b"0"

    def test_own_process():
        command = [sys.executable, "-c", "input()"]
        child = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        os.killpg(child.pid, 9)
        assert (child.wait(), fee(50)) == (-9, 0)

    def test_lock_and_devices():
        with multiprocessing.Lock(), open(os.devnull, "w") as null:
            os.close(os.openpty()[0])
            assert fee(50) == 0

    def test_known_server():
        urllib.request.urlopen(urllib.request.Request(os.environ["SERVER"], b"{}"))
        assert fee(50) == 0

    @pytest.mark.parametrize("folder", [os.path.expanduser("~"), tempfile.gettempdir()])
    def test_path_in_its_id(folder):
        assert fee(50) == 0

    def test_other_program():
        assert subprocess.check_output(f"echo {fee(50)} > /dev/stdout", shell=True) == b"0\\n"
"""


@pytest.mark.parametrize("before", [None, without_seccomp, without_landlock])
def test_ordinary_tests_are_proven(repo, monkeypatch, before):
    branch(repo, {"shop.py": FEE}, {"shop.py": FREE_FROM_50, "test_shop.py": ORDINARY}, "a/\nfee")
    with serving() as server:
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("SERVER", server.url)
        result = in_a_process(repo, before=before)
    short = [each for each in result.json["criteria"] if each["verdict"] != "proven"]
    assert len(result.json["criteria"]) >= 7
    if before is without_landlock:
        (only,) = short
        assert only["id"] == "test_shop.py::test_other_program"
        assert (
            "starts `sh`, which this system cannot confine" in only["checks"]["sensitive"]["reason"]
        )
    else:
        assert short == []


@pytest.mark.parametrize(
    ("before", "config", "status", "says"),
    [
        (None, "", "ok", "Landlock and seccomp"),
        (without_seccomp, "", "warning", "seccomp is not available"),
        (without_landlock, "", "warning", "only Python code is guarded"),
        (None, 'sandbox = "off"', "warning", "can change any file"),
    ],
)
def test_doctor_says_what_is_in_force(repo, before, config, status, says):
    repo.base({".cadence/config.toml": config})
    checks = in_a_process(repo, "doctor", "--json", before=before).json["checks"]
    found = next(each for each in checks if each["name"] == "sandbox")
    assert (found["status"], says in found["message"]) == (status, True), found


@pytest.mark.usefixtures("without_units")
def test_a_denied_action_is_no_catch(repo, tmp_path):
    """Outside the sandbox, every version would succeed, and the test would pass."""
    (tmp_path / "outside").mkdir()
    code = f"""
        import subprocess

        def target(is_local):
            return "local" if is_local else {str(tmp_path / "outside/file")!r}
    """
    test = """
        import os, subprocess, store

        def test_target():
            path = store.target(True)
            assert subprocess.run(["touch", path]).returncode == 0
    """
    result = verify(
        branch(repo, {"store.py": ""}, {"store.py": code, "test_store.py": test}, "local")
    )
    assert (result.status, row(result, "test_target")["checks"]["sensitive"]["result"]) == (1, "no")
    assert list((tmp_path / "outside").iterdir()) == []


@pytest.mark.usefixtures("without_survivors")
def test_a_fixed_path_is_named_and_can_be_granted(repo, tmp_path):
    (out := tmp_path / "out").mkdir()
    test = f"from shop import fee\ndef test_fee():\n    open('{out}/log', 'w')\n    assert fee(50) == 0\n"
    result = verify(branch(repo, {"shop.py": FEE}, {"shop.py": FREE_FROM_50, "test_shop.py": test}))
    checks = row(result, "test_fee")["checks"]
    assert (result.status, checks["exercised"]["result"]) == (1, "unknown")
    assert f"stopped it from changing {out}/log" in checks["exercised"]["reason"]
    assert "`writable`" in checks["exercised"]["next"]
    assert ("runs no changed line" in result.text, result.json["unreached"]) == (False, [])
    assert verify(repo.write({".cadence/config.toml": f"writable = ['{out}']"})).status == 0


@pytest.mark.usefixtures("without_survivors")
def test_the_real_home_is_read_only_and_a_last_resort(repo, home):
    (home / "settings").write_text("50")
    (home / "history").write_text("")
    test = """
        from pathlib import Path
        from shop import fee

        def test_fee():
            total = int((Path.home() / "settings").read_text())
            with open(Path.home() / "history", "a") as history:
                print(total, file=history)
            assert fee(total) == 0
    """
    result = verify(branch(repo, {"shop.py": FEE}, {"shop.py": FREE_FROM_50, "test_shop.py": test}))
    assert result.status == 0, result.text
    assert (home / "history").read_text() == "50\n"  # From the suite's own run.


@pytest.mark.parametrize(
    "needs", ["(Path.home() / 'settings').read_text()", "(OUT / 'log').touch()"]
)
@pytest.mark.usefixtures("without_units")
def test_what_the_sandbox_withholds_from_the_base_excuses_no_failure(repo, home, tmp_path, needs):
    (home / "settings").touch()
    old = f"""
        from pathlib import Path
        from shop import fee
        OUT = Path({str(tmp_path)!r})

        def test_old():
            {needs}
            assert fee(50) == 5
    """
    new = "from shop import fee\ndef test_new():\n    assert fee(60) == 0\n"
    head = {"shop.py": FREE_FROM_50, "test_new.py": new}
    result = verify(branch(repo, {"shop.py": FEE, "test_old.py": old}, head))
    assert (result.status, result.json["suite"]["failed_on_base"]) == (1, [])


@pytest.mark.parametrize("before", [None, without_landlock])
def test_no_process_outlives_its_run(repo, tmp_path, before):
    """Each run finds out whether an earlier one's daemon is still there."""
    mark = f"daemon-of-{tmp_path}"
    test = f"""
        import subprocess, sys, psutil
        from shop import fee

        def test_fee():
            commands = [each.info["cmdline"] or () for each in psutil.process_iter(["cmdline"])]
            assert not any({mark!r} in command for command in commands)
            command = [sys.executable, "-c", "import time; time.sleep(600)", {mark!r}]
            daemon = subprocess.Popen(command, start_new_session=True, env={{}})
            assert fee(50) == 0
            daemon.kill()
            daemon.wait()
    """
    branch(repo, {"shop.py": FEE}, {"shop.py": FREE_FROM_50, "test_shop.py": test})
    assert in_a_process(repo, before=before).status == 0
    assert [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or ())] == []


def test_where_orphans_cannot_be_adopted_a_mark_finds_them(tmp_path):
    env = {"CADENCE_SANDBOX": str(tmp_path)}
    command = [sys.executable, "-c", "print(flush=True); input()"]
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as ours:
        ours.stdout.readline()
        assert [each.pid for each in process.marked_processes(str(tmp_path))] == [ours.pid]


def test_a_path_stays_text_in_a_seatbelt_profile():
    odd = '/tmp/a")) (allow file-write*) ;'
    _, _, profile, *rest = seatbelt.confined(["true"], [odd], [])
    assert ("/tmp/a" not in profile, rest) == (True, ["-D", f"PATH_0={odd}", "true"])


@pytest.mark.usefixtures("without_survivors")
def test_a_fork_that_waits_for_native_threads_gives_way_to_a_process(repo):
    """Like a compiled library's pool, this thread is unknown to `threading`."""
    test = """
        import _thread, queue
        from shop import fee

        JOBS, ANSWERS = queue.SimpleQueue(), queue.SimpleQueue()
        _thread.start_new_thread(lambda: [ANSWERS.put(job) for job in iter(JOBS.get, None)], ())

        def test_fee():
            JOBS.put(50)
            assert fee(ANSWERS.get()) == 0
    """
    strict = {"shop.py": FEE, "pytest.ini": "[pytest]\nfilterwarnings = error\n"}
    assert verify(branch(repo, strict, {"shop.py": FREE_FROM_50, "test_shop.py": test})).status == 0


@pytest.mark.usefixtures("without_survivors")
def test_a_test_that_waits_for_its_neighbour_is_run_with_it(repo, monkeypatch):
    impatient = limits.Limits(600, idle_seconds=1.5)
    monkeypatch.setattr(
        "cadence.evidence.runs.variant_runner.control_limits", lambda suite: impatient
    )
    old = "import queue\nfrom shop import fee\nORDERS = queue.Queue()\n"
    old += "def test_order():\n    ORDERS.put(50)\n"
    new = old + "def test_fee():\n    assert fee(ORDERS.get()) == 0\n"
    head = {"shop.py": FREE_FROM_50, "test_shop.py": new}
    assert verify(branch(repo, {"shop.py": FEE, "test_shop.py": old}, head)).status == 0


@pytest.mark.usefixtures("without_units")
def test_a_control_that_eats_memory_is_stopped(repo, monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 200 << 20)
    test = """
        import os, time
        from shop import fee

        def test_fee():
            if "CADENCE_SANDBOX" in os.environ:
                held = b"x" * (250 << 20)
                time.sleep(600)
            assert fee(50) == 0
    """
    result = verify(branch(repo, {"shop.py": FEE}, {"shop.py": FREE_FROM_50, "test_shop.py": test}))
    assert "took more than 200 MiB of memory" in json.dumps(row(result, "test_fee")["checks"])


GUARD = "from shop import fee\n\ndef test_fee():\n    assert fee(50) == 0\n"
LOGS = "import os\ntry:\n    open(OUT + '/app.log', 'a')\nexcept OSError:\n    pass\n"


@pytest.mark.parametrize(
    "step",
    [
        "open(OUT + '/app.log', 'a')",
        "assert os.system(f'touch {OUT}/old.log') == 0",
        "os.kill(PID, 0)",
    ],
)
@pytest.mark.usefixtures("without_units")
def test_a_base_that_would_pass_outside_the_sandbox_is_not_caught(repo, tmp_path, step):
    header = f"OUT, PID = {str(tmp_path)!r}, {os.getpid()}\n{LOGS}"
    old = f"{header}def fee(total):\n    {step}\n    return 0\n"
    head = {"shop.py": header + FREE_FROM_50, "test_shop.py": GUARD}
    result = verify(branch(repo, {"shop.py": old}, head))
    assert row(result, "test_fee")["checks"]["failed_before"]["result"] in ("no", "unknown")


@pytest.mark.parametrize("folder", ["there", "missing/too"])
@pytest.mark.usefixtures("without_units")
def test_a_base_that_writes_in_the_wrong_place_is_told_from_the_work(repo, tmp_path, folder):
    default = Repo(tmp_path / "default").write({"there/old.txt": "precious"}).root / folder
    code = """
        import shutil
        from pathlib import Path

        def export(folder):
            folder = Path({})
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "new.txt").write_text("done")
    """
    test = """
        from shop import export

        def test_export(tmp_path):
            export(tmp_path / "out")
            assert [path.read_text() for path in tmp_path.glob("out/*")] == ["done"]
    """
    head = {"shop.py": code.format("folder"), "test_shop.py": test}
    result = verify(branch(repo, {"shop.py": code.format(repr(str(default)))}, head))
    assert row(result, "test_export")["checks"]["sensitive"]["how"] == "mutant", result.text
    assert [path.name for path in tmp_path.glob("default/[!.]*/*")] == ["old.txt"]


@pytest.mark.parametrize(("read", "answer"), [("tmp_path / 'a'", "yes"), ("written", "unknown")])
@pytest.mark.usefixtures("without_units")
def test_a_missing_file_tells_of_the_base_unless_the_sandbox_kept_it(repo, tmp_path, read, answer):
    code = "from pathlib import Path\ndef save(to):\n    to = Path({})\n"
    code += "    to.write_text('x')\n    return to\n"
    test = f"""
        from shop import save

        def test_save(tmp_path):
            written = save(tmp_path / 'a')
            assert ({read}).read_text() == "x"
    """
    head = {"shop.py": code.format("to"), "test_shop.py": test}
    result = verify(branch(repo, {"shop.py": code.format(repr(str(tmp_path / "fixed")))}, head))
    assert row(result, "test_save")["checks"]["failed_before"]["result"] == answer


def test_doctor_tries_the_sandbox_without_a_project(repo):
    checks = repo.base({}).cadence("doctor", "--json").json["checks"]
    assert {each["name"]: each["status"] for each in checks} == {
        "project": "failed",
        "sandbox": "ok",
    }


def test_what_others_make_during_a_run_is_not_its_own(tmp_path):
    shared = Path("/dev/shm", f"cadence-test-{os.getpid()}")
    program = f"""
import contextlib, os, pathlib, socket, time
while not pathlib.Path("port").exists():
    time.sleep(0.01)
with contextlib.suppress(PermissionError):
    socket.create_connection(("127.0.0.1", int(pathlib.Path("port").read_text())))
os.remove({str(shared)!r})
"""
    run = process.ConfinedProcess(Confinement.LANDLOCK, tmp_path, (), ())
    run.allow(())
    try:
        with (
            run.started([sys.executable, "-c", program], tmp_path, {}, ()),
            socket.create_server(("127.0.0.1", 0)) as late,
        ):
            shared.touch()
            (tmp_path / "new").write_text(str(late.getsockname()[1]))
            (tmp_path / "new").rename(tmp_path / "port")
            run.wait(limits.Limits(60), lambda: None)
        assert [denial.action for denial in run.take_activity().denials] == ["reach", "change"]
        assert shared.exists()
    finally:
        shared.unlink(missing_ok=True)


@pytest.mark.usefixtures("without_survivors")
def test_an_old_failure_against_a_server_is_still_excused(repo, monkeypatch):
    old = """
        import os, urllib.request

        def test_old():
            request = urllib.request.Request(os.environ["SERVER"], b"{}")
            assert urllib.request.urlopen(request).status == 201
    """
    branch(
        repo, {"shop.py": FEE, "test_old.py": old}, {"shop.py": FREE_FROM_50, "test_shop.py": GUARD}
    )
    with serving() as server:
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("SERVER", server.url)
        result = verify(repo)
    assert (result.status, result.json["suite"]["failed_on_base"]) == (0, ["test_old.py::test_old"])


@pytest.mark.usefixtures("without_units")
def test_the_base_cannot_take_all_memory_while_it_is_imported(repo):
    old = "import mmap\nHELD = mmap.mmap(-1, 2 << 30, mmap.MAP_PRIVATE)\n" + FEE
    result = verify(
        branch(repo, {"shop.py": old}, {"shop.py": FREE_FROM_50, "test_shop.py": GUARD})
    )
    assert "OSError at shop.py:2" in row(result, "test_fee")["checks"]["failed_before"]["reason"]


@pytest.mark.usefixtures("without_survivors")
def test_pages_that_forks_share_count_once(repo, monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 400 << 20)
    test = """
        import multiprocessing, time
        from shop import fee

        def test_fee():
            held = b"x" * (100 << 20)
            assert fee(50) == 0
            with multiprocessing.get_context("fork").Pool(5):
                time.sleep(0.3)
    """
    assert (
        verify(
            branch(repo, {"shop.py": FEE}, {"shop.py": FREE_FROM_50, "test_shop.py": test})
        ).status
        == 0
    )


def test_an_empty_path_does_not_make_the_project_writable(repo):
    result = verify(branch(repo, {".cadence/config.toml": 'writable = [""]'}, {"shop.py": FEE}))
    assert (result.status, "`writable` cannot be" in result.err) == (1, True)
