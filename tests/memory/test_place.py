import hashlib
import json

import pytest

from cadence.errors import CadenceError
from cadence.memory import Memory, handle
from cadence.memory.hook import EVENTS
from tests.memory.agent import Agent
from tests.support.repo import Repo


def configure(agent, **settings):
    agent.repo.write({".claude/project-memory.json": json.dumps(settings)})


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:Team/Calc.git",
        "github.com:team/calc",
        "ssh://git@ssh.github.com:443/team/calc.git",
        "https://github.com/team/calc/",
        "https://me:p@ss/word@GitHub.com/team/calc.git",
        "https://x-access-token:abc;def@github.com/team/calc.git?token=abc",
        "git://github.com/team/calc",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(agent, url):
    agent.repo.git("remote", "add", "origin", url)
    assert agent.memory.project_id == "github.com/team/calc"


def test_origin_then_upstream_then_the_only_remote(agent):
    root = hashlib.sha256(str(agent.repo.root).encode()).hexdigest()
    assert agent.memory.project_id == f"local:{root}"
    for name in ("fork", "upstream", "origin"):
        agent.repo.git("remote", "add", name, f"https://example.com/{name}")
        assert agent.memory.project_id == f"example.com/{name}"


def test_several_other_remotes_need_an_id(agent, home):
    for name in ("one", "two"):
        agent.repo.git("remote", "add", name, f"https://example.com/{name}")
    agent.saw("make", "", 2)
    assert (agent.start(), list(home.iterdir())) == ("", [])
    assert '"project_id"' in agent.repo.cadence("memory", "search").err
    configure(agent, project_id="example.com/one")
    assert agent.memory.project_id == "id:example.com/one"


def test_projects_in_one_data_dir_do_not_meet(agent, tmp_path):
    Memory(agent.repo.root, tmp_path / "data").add("Sums are exact")
    other = Memory(Repo(tmp_path / "other").root, tmp_path / "data")
    assert (other.search("sums"), other.brief(), list(other.export())) == ([], "", [])


def test_the_order_of_stores(agent, home, tmp_path, monkeypatch):
    assert agent.folder.parent == home / ".local/share/cadence/memory"
    (local := agent.repo.root / ".memory/project-memory").mkdir(parents=True)
    assert agent.folder.parent == local
    configure(agent, mode="disabled")
    agent.saw("make", "", 2)
    assert (agent.start(), list(local.iterdir()), list(home.iterdir())) == ("", [], [])
    assert "disabled" in agent.repo.cadence("memory", "search").err
    monkeypatch.setenv("CADENCE_MEMORY_DIR", str(tmp_path / "named"))
    assert agent.folder.parent == tmp_path / "named"
    assert not handle(agent.payload("SessionEnd"), tmp_path / "given")
    assert list(tmp_path.glob("given/*/memory.db"))


@pytest.mark.parametrize("with_git", [True, False])
def test_memory_needs_no_commit_and_no_git(repo, with_git):
    if not with_git:
        (repo.root / ".git").rename(repo.root.parent / "gone")
    agent = Agent(repo.write({"Makefile": ""}))
    agent.saw("make", "", 2)
    assert "`make` fails (make, just now)" in agent.start()
    if with_git:
        repo.write({"main.c": ""}).commit()
        assert "stale: main.c changed" in agent.start()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{\n"mode": local}', "project-memory.json:2: is not valid JSON"),
        ("[]", "must hold a JSON object"),
        ('{"retention": 3}', 'the nearest is "retention_days"'),
        ('{"mode": "off"}', "one of shared, local, disabled"),
        ('{"retention_days": 0}', "at least 1"),
        ('{"retention_days": "3"}', "such as 90"),
        ('{"retention_days": 10000000}', "at most 1,000,000"),
        ('{"trusted_paths": [[]]}', "list of texts"),
        pytest.param("[" * 50_000, "nests too deeply", id="deep"),
        pytest.param("9" * 5_000, "too long a number", id="digits"),
        pytest.param("{}" + " " * 100_000, "over the limit of 100,000 bytes", id="large"),
        ('{"version": 2}', "upgrade"),
        ('{"trusted_paths": ["claude_code.hook.Stop"]}', '"allow_hook_paths": true'),
        ('{"trusted_paths": ["import.transcript"], "allow_hook_paths": true}', "cannot be trusted"),
    ],
)
def test_wrong_settings_are_named_and_nothing_is_stored(agent, home, text, complaint):
    agent.repo.write({".claude/project-memory.json": text})
    agent.saw("make", "", 2)
    assert not list(home.iterdir())
    with pytest.raises(CadenceError, match=complaint):
        Memory(agent.repo.root)


def test_settings_as_windows_saves_them(agent):
    agent.repo.write({".claude/project-memory.json": '\ufeff{\r\n"mode": "Local"\r\n}\r\n'})
    assert agent.folder.is_relative_to(agent.repo.root)


@pytest.mark.parametrize("opt_in", ["allow_hook_paths", "enable_claude_hook_capture_paths"])
def test_trust_follows_the_capture_path(agent, opt_in):
    def trusted():
        return {each.capture_path for each in agent.memory.export() if each.trusted}

    agent.saw("make")
    agent.end()
    assert trusted() == {"system.tool_observation"}
    configure(agent, trusted_paths=["claude_code.hook.*"], **{opt_in: True})
    assert trusted() == {"claude_code.hook.SessionEnd"}
    assert "(make, just now, untrusted)" in agent.start()


@pytest.mark.parametrize("junk", [None, 7, [], {"command": 7}, "\ud800\0", {"command": "'\0"}])
def test_no_payload_raises_or_faults(agent, junk, capsys):
    keys = ("session_id", "tool_input", "tool_response", "error", "prompt", "transcript_path")
    for name in (*EVENTS, junk):
        for tool in ("Bash", "Edit", junk):
            assert agent.event(name, tool_name=tool, **dict.fromkeys(keys, junk)) == ""
    assert handle(junk) == ""
    assert capsys.readouterr().err == ""
