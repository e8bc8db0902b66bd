"""Writers at once, kills and full disks. Each child is a fork that runs the real command."""

import errno
import itertools
import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

from tests.support.repo import DRAFT, Repo, draft_text
from tests.support.work import SUMMARY, configured, records

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]
SPEC = DRAFT.replace("DRAFT", "SPEC")


def forked(work):
    if pid := os.fork():
        return pid
    status = 99
    try:
        status = work()
    finally:
        os._exit(status)


def status_of(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def together(works):
    gate, opener = os.pipe()
    pids = [forked(lambda work=work: os.read(gate, 1) and work()) for work in works]
    os.write(opener, b"x" * len(pids))
    statuses = [status_of(pid) for pid in pids]
    os.close(gate)
    os.close(opener)
    return statuses


def test_sixteen_writers_lose_nothing(repo):
    more = "".join(f"### T{number}: Step\n" for number in range(2, 49))
    configured(repo).write({DRAFT: draft_text() + more}).cadence("draft", "approve")

    def writer(first):
        numbers = range(first, 49, 16)
        return lambda: max(repo.cadence("done", f"T{n}", "--notes", str(n)).status for n in numbers)

    assert together(map(writer, range(1, 17))) == [0] * 16
    tasks = json.loads(repo.read(DRAFT.replace("DRAFT.md", "PROGRESS.json")))["tasks"]
    assert {name: task["notes"] for name, task in tasks.items()} == {
        f"T{number}": str(number) for number in range(1, 49)
    }


def test_one_id_goes_to_one_of_those_who_ask_at_once(repo):
    configured(repo)
    asks = [lambda n=n: repo.cadence("draft", "new", f"01-{n}", "01").status for n in "abcd"]
    assert sorted(together(asks)) == [0, 1, 1, 1]


def test_two_settles_at_once_give_one_summary(repo, proven, monkeypatch):
    from cadence.engine.loop import settle

    other = ".cadence/phases/02-next/02-01-DRAFT.md"
    configured(repo).approved(path=other).write({DRAFT: draft_text()})
    repo.cadence("draft", "approve", "01-work", "01")
    repo.cadence("done", "T1")
    prove = settle.prove
    monkeypatch.setattr(settle, "prove", lambda *args: time.sleep(1) or prove(*args))
    assert sorted(together([lambda: repo.settle().status] * 2)) == [0, 1]
    assert [name for name in records(repo) if name.endswith("SUMMARY.json")] == [SUMMARY]


def test_a_task_blocked_while_the_tests_run_stops_the_settle(repo, proven, monkeypatch):
    from cadence.engine.loop import settle

    configured(repo).approved()
    prove = settle.prove
    monkeypatch.setattr(settle, "prove", lambda *a: repo.cadence("block", "T1") and prove(*a))
    assert "changed while it was being settled" in repo.settle().err
    assert SUMMARY not in records(repo)


def striking(point, strike):
    """In a child: strike just before the write point of that number."""
    count = itertools.count()

    def guarded(call):
        def guard(*args, **keys):
            if next(count) == point:
                strike()
            return call(*args, **keys)

        return guard

    os.fsync, os.replace, os.unlink = map(guarded, (os.fsync, os.replace, os.unlink))
    return count


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_the_disk():
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    os.fsync = full


def seen(repo):
    """The state as the next command finds it."""
    result = repo.cadence("status", "--json")
    assert result.status == 0, result.text
    files = records(repo)
    for name, data in files.items():
        assert not name.endswith(".json") or json.loads(data)
    return result.json, sorted(Path(name).name for name in files if "SUMMARY" in name)


STEPS = {
    "config set": (lambda repo: None, ["config", "set", "profile", "strict"]),
    "spec new": (lambda repo: None, ["spec", "new", "01-work", "01"]),
    "spec approve": (lambda repo: repo.write({SPEC: draft_text()}), ["spec", "approve"]),
    "draft new": (lambda repo: None, ["draft", "new", "01-work", "01"]),
    "draft approve": (lambda repo: repo.write({DRAFT: draft_text()}), ["draft", "approve"]),
    "block": (Repo.approved, ["block", "T1"]),
    "abandon": (Repo.approved, ["draft", "abandon"]),
    "settle": (Repo.approved, ["settle"]),
}


@pytest.mark.parametrize("strike", [kill, fill_the_disk])
@pytest.mark.parametrize("step", STEPS)
def test_a_strike_at_any_write_leaves_the_old_state_or_the_new(
    repo, proven, step, strike, tmp_path
):
    prepare, args = STEPS[step]
    prepare(configured(repo))
    home, kept = repo.root / ".cadence", tmp_path / "kept"
    old = seen(repo)
    shutil.copytree(home, kept)
    assert repo.cadence(*args).status == 0
    new = seen(repo)
    assert new != old
    unstruck = 42

    def attempt(point):
        count = striking(point, strike)
        status = repo.cadence(*args).status
        return unstruck if next(count) <= point else status

    for point in itertools.count():
        shutil.rmtree(home)
        shutil.copytree(kept, home)
        status = status_of(forked(lambda point=point: attempt(point)))
        if status == unstruck:
            break
        assert seen(repo) in {0: [new], 1: [old], -signal.SIGKILL: [old, new]}[status]
        if seen(repo) == old:
            assert (repo.cadence(*args).status, seen(repo)) == (0, new)
    assert point >= 2
