import json
import os
import re
import sys
from pathlib import Path

import pytest
import yaml
from cadence_hosts._cli import adapter
from click.testing import CliRunner

from cadence.engine.doctor.hosts import diagnose
from cadence.engine.setup import hosts
from cadence.errors import FormatError
from cadence.formats.external.slash_commands import MARKER
from tests.support.agent import HOSTS

BIN = str(Path(sys.executable).parent)
CLAUDE, CODEX = HOSTS.values()
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CODEX_HOME", raising=False)
    monkeypatch.setenv("PATH", BIN + os.pathsep + os.environ["PATH"])


@pytest.fixture(params=HOSTS)
def host(request):
    return HOSTS[request.param]


def run(host, repo, *args):
    result = CliRunner().invoke(
        adapter, [*args, "--cwd", str(repo.root)], obj=host, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result


def entries(host, repo):
    return json.loads(repo.read(host.settings))["hooks"]


def test_install_is_portable_repeatable_and_reversible(repo, host):
    repo.write({host.settings: json.dumps({"z": 1, "hooks": {"PreToolUse": [THEIRS]}}, indent=4)})
    before = repo.snapshot()
    assert "16 commands" in run(host, repo, "install").stdout
    installed = repo.snapshot()
    assert entries(host, repo)["PreToolUse"][0] == THEIRS
    assert not any(BIN.encode() in text for text in installed.values())
    assert "Already installed" in run(host, repo, "install").stdout
    assert repo.snapshot() == installed
    run(host, repo, "uninstall")
    assert repo.snapshot() == before


def test_uninstall_leaves_no_file_or_folder_of_ours(repo, host):
    run(host, repo, "install")
    run(host, repo, "uninstall")
    assert [path.name for path in repo.root.iterdir()] == [".git"]


@pytest.mark.parametrize("tool", ["Edit", "NotebookEdit", "Bash", "Skill", "Read", "mcp__a__Edit"])
def test_each_tool_meets_exactly_one_entry(repo, tool):
    run(CLAUDE, repo, "install")
    for event in ("PreToolUse", "PostToolUse"):
        assert (
            sum(bool(re.fullmatch(e["matcher"], tool)) for e in entries(CLAUDE, repo)[event]) == 1
        )


def test_the_typescript_adapters_entries_and_commands_are_replaced(repo, host):
    old = {"hooks": [{"type": "command", "command": "npx old hook"}], "_managedBy": "cadence"}
    command = next(iter(host.command_files("cadence")))
    settings = json.dumps({"_managedBy": "cadence", "hooks": {"Stop": [old, THEIRS], "Old": [old]}})
    repo.write({host.settings: settings, command: f"{MARKER}\n!npx old progress\n"})
    run(host, repo, "install")
    assert "npx" not in repo.read(host.settings) + repo.read(command)
    assert list(json.loads(repo.read(host.settings))) == ["hooks"]
    assert THEIRS in entries(host, repo)["Stop"]


def test_a_command_without_the_marker_is_the_users(repo, host):
    name = next(iter(host.command_files("cadence")))
    repo.write({name: "Mine\n"})
    assert f"{name} is yours" in run(host, repo, "install").stderr
    run(host, repo, "uninstall")
    assert repo.read(name) == "Mine\n"


def test_front_matter_comes_first_and_is_yaml(host):
    for text in host.command_files("cadence").values():
        nothing, front, body = text.split("---\n", 2)
        assert (nothing, MARKER in body) == ("", True)
        assert all(isinstance(value, str | bool) for value in yaml.safe_load(front).values())


def test_a_malformed_file_is_refused_before_anything_is_written(repo, host):
    before = repo.write({host.settings: '{\n"a": 1\n"b": 2}'}).snapshot()
    with pytest.raises(FormatError, match=r"\.json:3: "):
        run(host, repo, "install")
    assert repo.snapshot() == before


def test_comments_are_kept_with_a_warning(repo, host):
    repo.write({host.settings: "// mine\n{}\n"})
    assert "while it holds comments" in run(host, repo, "install").stderr
    assert repo.read(host.settings).startswith("// mine\n")


def test_local_names_just_the_files_with_absolute_paths(repo):
    warning = run(CLAUDE, repo, "install", "--local", "--no-commands").stderr
    assert (".claude/settings.json" in warning, "commands" in warning) == (True, False)
    assert entries(CLAUDE, repo)["Stop"][0]["hooks"][0]["command"].startswith(BIN)
    warning = run(CLAUDE, repo, "install", "--local", "--no-hooks").stderr
    assert ("settings" in warning, ".claude/commands/cadence-*" in warning) == (False, True)


def test_the_shim_the_core_and_the_file_can_be_named(repo):
    flags = ["--command", f"uv run {CLAUDE.shim}", "--cadence", "uv run cadence"]
    run(CLAUDE, repo, "install", "--settings", "own.json", *flags)
    assert f"uv run {CLAUDE.shim} hook --cadence 'uv run cadence'" in repo.read("own.json")
    assert "\nuv run cadence slash done" in repo.read(".claude/commands/cadence-done.md")


def test_init_installs_each_host_and_refuses_an_unknown_one_first(repo):
    result = repo.base({}).cadence("init", "--host", "vim")
    assert (result.status, "claude-code, codex" in result.err) == (2, True)
    assert not (repo.root / ".cadence").exists()
    result = repo.cadence("init", "--host", "claude", "--host", "codex")
    assert "`/hooks`" in result.err
    assert all("Stop" in entries(host, repo) for host in HOSTS.values())


def test_diagnosis_fires_the_hook_and_names_what_a_host_cannot_do(repo):
    repo.write({".cadence/config.toml": '[[hooks]]\ndecision = "ask_user"\n'})
    assert diagnose(repo.root) == []
    hosts.install(repo.root, CLAUDE, hosts.Setup(command="true"))
    hosts.install(repo.root, CODEX, hosts.Setup())
    broken, fired, *warnings = diagnose(repo.root)
    assert (broken.ok, broken.is_warning, fired.ok) == (False, False, True)
    assert "trusted project" in warnings[0].message
    assert "rule 1 becomes `deny_tool`" in warnings[-1].message


@pytest.mark.parametrize(("again", "at"), [("install", 0), ("uninstall", 1)])
def test_a_command_that_the_user_put_into_our_entry_stays(repo, host, again, at):
    run(host, repo, "install")
    settings, mine = json.loads(repo.read(host.settings)), {"type": "command", "command": "mine"}
    ours = json.loads(json.dumps(settings["hooks"]["Stop"]))
    settings["hooks"]["Stop"][0]["hooks"].insert(at, mine)
    run(host, repo.write({host.settings: json.dumps(settings, indent=2)}), again)
    left = json.loads(repo.read(host.settings))["hooks"]["Stop"]
    assert left == [{"hooks": [mine]}, *(ours if again == "install" else [])]


def test_installing_again_keeps_a_portable_way_to_run_us(repo, host):
    flags = ["--command", f"env {host.shim}", "--cadence", "env cadence", "--memory"]
    run(host, repo, "install", *flags)
    before = repo.snapshot()
    run(host, repo, "install")
    assert repo.snapshot() == before
    run(host, repo, "install", "--command", host.shim, "--no-memory")
    assert hosts.command_in(entries(host, repo)) == f"{host.shim} hook"


@pytest.mark.parametrize(
    "flags",
    [["--local"], ["--local", "--no-commands"], ["--cadence", f"{BIN}/python -m cadence"]],
)
def test_a_plain_install_takes_this_machines_paths_out(repo, host, flags):
    run(host, repo, "install")
    portable = repo.snapshot()
    run(host, repo, "install", *flags)
    assert repo.snapshot() != portable
    run(host, repo, "install")
    assert repo.snapshot() == portable


@pytest.mark.parametrize(
    "name", [".claude/settings.local.json", "./conf/my hooks.json", "../a.json"]
)
def test_uninstall_finds_the_file_that_was_named(repo, name):
    before = repo.snapshot(), repo.read(".git/config")
    run(CLAUDE, repo, "install", "--settings", name)
    run(CLAUDE, repo, "install", "--settings", name)
    run(CLAUDE, repo, "uninstall")
    assert not (repo.root / name).exists()
    assert (repo.snapshot(), repo.read(".git/config")) == before


@pytest.mark.parametrize("command", ["bin/{}", "env bin/{} hook"])
def test_a_relative_command_runs_from_any_folder(repo, host, command):
    root = repo.root / "it's a && package"
    for folder in ("bin", ".cadence"):
        (root / folder).mkdir(parents=True)
    (root / "bin" / host.shim).symlink_to(Path(BIN, host.shim))
    hosts.install(root, host, hosts.Setup(command=command.format(host.shim)))
    assert not hosts.install(root, host, hosts.Setup()).changed
    assert str(repo.root) not in (root / host.settings).read_text()
    assert diagnose(root)[0].ok


def test_diagnosis_fails_a_hook_that_runs_only_at_the_top(repo):
    repo.write({".cadence/config.toml": ""})
    (repo.root / "hook").symlink_to(Path(BIN, CLAUDE.shim))
    run(CLAUDE, repo, "install")
    repo.write({CLAUDE.settings: repo.read(CLAUDE.settings).replace(CLAUDE.shim, "./hook")})
    assert not diagnose(repo.root)[0].ok
    run(CLAUDE, repo, "install")
    assert diagnose(repo.root)[0].ok


@pytest.mark.parametrize("old", ["/gone/bin/cadence-host-codex", "node cli.js hook"])
def test_a_program_that_is_gone_or_not_ours_is_not_kept(repo, old):
    run(CODEX, repo, "install", "--command", old)
    run(CODEX, repo, "install")
    assert hosts.command_in(entries(CODEX, repo)) == f"{CODEX.shim} hook"


def test_a_setting_that_turns_hooks_off_is_named(repo):
    repo.write({".claude/settings.local.json": '{"disableAllHooks": true}'})
    assert "settings.local.json turns hooks off" in run(CLAUDE, repo, "install").stderr


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("", "", ""),
        ("\n", "\r\n", ""),
        ('project"]', '"]', "only in a trusted project"),
        (":stop:0:0", ":stop:1:0", "`/hooks`"),
        ("trusted_hash", "enabled = false\ntrusted_hash", "`/hooks`"),
        ("[projects", "[features]\nhooks = false\n[projects", "turned off"),
        ("[projects.", "projects = 1\n[other.", "only in a trusted project"),
        ("[projects.", "[[", "is not valid TOML"),
    ],
)
def test_what_keeps_codex_from_running_the_hooks_is_named(repo, tmp_path, old, new, said):
    events = (re.sub("(?<=.)([A-Z])", r"_\1", each).lower() for each in CODEX.decisions)
    config = f'[projects."{repo.root}"]\ntrust_level = "trusted"\n' + "".join(
        f'[hooks.state."{repo.root / CODEX.settings}:{each}:0:0"]\ntrusted_hash = "a"\n'
        for each in events
    )
    (tmp_path / "home/.codex").mkdir(parents=True)
    (tmp_path / "home/.codex/config.toml").write_text(config.replace(old, new))
    warnings = run(CODEX, repo, "install", "--no-commands").stderr.splitlines()
    assert [said in each for each in warnings] == [True] * bool(said)
