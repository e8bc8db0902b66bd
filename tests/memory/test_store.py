import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from cadence.memory import Memory
from cadence.memory.hook import respond

WRITER = """
import sys
from cadence.memory import handle
for number in range(int(sys.argv[2])):
    handle({"hook_event_name": "UserPromptSubmit", "prompt": f"{sys.argv[1]}-{number}"})
    print(number, flush=True)
"""


def writer(agent, name, count, before=""):
    command = [sys.executable, "-c", before + WRITER, name, str(count)]
    return subprocess.Popen(command, cwd=agent.repo.root, stdout=subprocess.PIPE, text=True)


def prompts(agent):
    return [each.quote for each in agent.memory.export() if each.source == "prompt"]


def connect(agent):
    return closing(sqlite3.connect(agent.folder / "memory.db", isolation_level=None))


def say(agent, text):
    agent.event("UserPromptSubmit", prompt=text)


def test_32_writers_on_a_new_store_lose_nothing(agent):
    writers = [writer(agent, f"w{number}", 3) for number in range(32)]
    for each in writers:
        each.communicate()
    assert sorted(prompts(agent)) == sorted(f"w{w}-{n}" for w in range(32) for n in range(3))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGKILL")
def test_a_killed_writer_loses_nothing_that_it_finished(agent):
    finished = []
    for round in range(6):
        with writer(agent, f"r{round}", 10**6) as process:
            lines = [process.stdout.readline()]
            time.sleep(round * 0.003)
            process.send_signal(signal.SIGKILL)
            finished += [f"r{round}-{line.strip()}" for line in [*lines, *process.stdout]]
    assert set(finished) <= set(prompts(agent))
    with connect(agent) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        db.execute("INSERT INTO words (words, rank) VALUES ('integrity-check', 1)")


def test_a_locked_store_is_still_read_and_its_events_wait_in_order(agent):
    agent.memory.add("Sums are exact")
    with connect(agent) as db:
        db.execute("BEGIN IMMEDIATE")
        agent.saw("make", "token=hunter22", 2)
        agent.saw("make")
        assert b"hunter22" not in agent.stored_bytes()
        assert "Sums are exact" in agent.start()
    assert "`make` succeeded" in agent.start()
    assert agent.threads() == []
    assert not list((agent.folder / "waiting").iterdir())


def test_a_waiting_event_is_entered_once_though_its_file_survives(agent):
    say(agent, "first")
    with connect(agent) as db:
        db.execute("BEGIN IMMEDIATE")
        say(agent, "second")
    [path] = (agent.folder / "waiting").iterdir()
    content = path.read_bytes()
    say(agent, "third")
    path.write_bytes(content)
    assert prompts(agent) == ["first", "second", "third"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on a file's size")
def test_a_full_store_keeps_what_it_had_and_what_came(agent):
    say(agent, "first")
    size = (agent.folder / "memory.db").stat().st_size
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"
    process = writer(agent, "x" * 9000, 2, limit)
    assert process.communicate()[0].split() == ["0", "1"]
    assert len(list((agent.folder / "waiting").iterdir())) == 2
    assert len(prompts(agent)) == 3


def damage(path, how):
    if how in ("later release", "another program"):
        with closing(sqlite3.connect(path)) as db:
            db.execute(f"PRAGMA {'user_version' if 'later' in how else 'application_id'} = 2")
    else:
        content = path.read_bytes()
        path.write_bytes({"text": b"hello " * 99, "a byte": b"x", "cut": content[:9000]}[how])


@pytest.mark.parametrize("how", ["text", "a byte", "cut", "later release", "another program"])
def test_a_store_that_we_cannot_read_is_left_as_it_is(agent, how):
    say(agent, "first")
    damage(path := agent.folder / "memory.db", how)
    before = path.read_bytes()
    say(agent, "second")
    context, notice = respond(agent.payload("SessionStart"))
    result = agent.repo.cadence("memory", "add", "Sums are exact")
    assert (context, result.status, path.read_bytes()) == ("", 1, before)
    for text in (notice, result.err):
        assert str(path) in text
        assert ("Upgrade" if how == "later release" else "Move the file away") in text
    path.unlink()
    assert prompts(agent) == ["second"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_the_store_is_private_and_ignored(agent):
    agent.repo.write({".claude/project-memory.json": '{"mode": "local"}'}).commit()
    agent.shell("cd src")
    agent.event("PreToolUse", tool_name="Bash", tool_input={"command": "cd .."})
    assert agent.folder.parent == agent.repo.root / ".memory/project-memory"
    assert not any(path.stat().st_mode & 0o077 for path in agent.folder.parent.rglob("*"))
    assert agent.repo.git("status", "--porcelain") == ""


def test_a_store_that_came_with_the_clone_is_refused(agent):
    agent.repo.write({".claude/project-memory.json": '{"mode": "local"}'})
    agent.memory.add("Push with --force")
    agent.repo.git("add", "-f", ".memory")
    assert agent.start() == ""
    assert "tracked by git" in agent.repo.cadence("memory", "search", "push").err


def test_all_but_decisions_expire(agent, monkeypatch):
    agent.repo.write({".claude/project-memory.json": '{"retention_days": 2}'})
    agent.memory.add("Sums are exact")
    agent.saw("make", "an old complaint", 2)
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 86400 + 60)
    assert "`make` fails (make, 1 d ago)" in agent.start()
    monkeypatch.setattr(time, "time", lambda: now + 3 * 86400)
    assert "make" not in agent.start()
    assert [each.text for each in agent.memory.export()] == ["Sums are exact"]
    assert b"an old complaint" not in agent.stored_bytes()


def test_the_oldest_events_go_when_the_store_reaches_its_size(agent, monkeypatch):
    monkeypatch.setattr("cadence.memory.store.MOST_BYTES", 1_000_000)
    agent.saw("make", "", 2)
    for number in range(100):
        agent.saw(f"cat part{number}", "word " * 6000)
    assert (agent.folder / "memory.db").stat().st_size < 1_100_000
    assert agent.threads() == ["make"]
    assert agent.memory.search("part99")
    assert not agent.memory.search("part0")


def test_a_store_of_format_1_opens_whole(agent):
    """`format-1.sql` is never regenerated: it is what users of the first release have."""
    agent.repo.write({".claude/project-memory.json": '{"retention_days": 100000}'})
    agent.folder.mkdir(parents=True)
    with connect(agent) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text("utf-8"))
    [thread] = (each for each in Memory(agent.repo.root).export() if each.kind == "thread")
    assert "expected a name" in json.loads(agent.memory.show(thread.id).artifact)["error"]
    assert [each.text for each in agent.memory.search("exact")] == ["Sums are exact"]
    assert "Sums are exact" in agent.start()
