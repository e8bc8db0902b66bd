"""A third party's plugin, found through its entry point."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest
from cadence_hosts.claude_code import ClaudeCode

from cadence.engine.extensions.plugins import plugins
from cadence.engine.hooks.snapshot import compile_snapshot
from cadence.hook_policy.checkout import Checkout
from cadence.hookspecs import Host
from tests.support.agent import CONTRACT
from tests.support.work import configured, gates, statuses

TOP = Path(__file__).parents[2]
EXAMPLE = TOP / "fixtures" / "no-debugger"


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(points):
        info = tmp_path / "site" / "plugin-1.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text("Name: plugin\nVersion: 1\n")
        rows = "".join(f"{name} = {module}\n" for name, module in points.items())
        (info / "entry_points.txt").write_text(f"[cadence]\n{rows}")
        monkeypatch.syspath_prepend(info.parent)
        plugins.cache_clear()
        return info.parent

    yield install
    plugins.cache_clear()


def test_the_example_gate_refuses_and_can_be_waived(repo, proven, install):
    declared = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    shutil.copy(EXAMPLE / "no_debugger.py", install(declared["cadence"]))
    configured(repo).approved().write({"src/new.py": "def f():\n    breakpoint()\n"})
    [problem] = gates(repo.settle())["no-debugger"]["problems"]
    assert problem["message"] == "src/new.py:2 calls the debugger."
    waived = repo.settle("--waive", "no-debugger", "--reason", "A demo")
    assert (waived.status, statuses(waived)["no-debugger"]) == (0, "waived")


def test_the_docs_show_the_example_as_it_is():
    code = (EXAMPLE / "no_debugger.py").read_text().partition("\n\n")[2]
    assert code in (TOP / "docs" / "extending.md").read_text()


def test_a_gate_that_breaks_refuses_and_a_plugin_can_be_the_reviewer(repo, proven, install):
    (install({"mixed": "mixed"}) / "mixed.py").write_text(
        "from types import SimpleNamespace\n"
        "from cadence.hookspecs import Gate, hookimpl\n"
        "@hookimpl\n"
        "def cadence_gates():\n"
        "    return [Gate('raises', lambda _: 1 / 0), Gate('says-false', lambda _: False)]\n"
        "@hookimpl\n"
        "def cadence_reviewer(settings):\n"
        "    if settings.provider == 'mine':\n"
        """        return SimpleNamespace(name='mine', ask=lambda *_: '{"findings": []}')\n"""
    )
    configured(repo, profile="standard", reviewer__provider="mine").approved(front="tier: complex")
    result = repo.settle()
    assert result.refused == ["raises", "says-false"]
    assert gates(result)["deep-verify"]["note"] == "by mine"


THIRD_HOST = """\
from cadence.formats.external.slash_commands import MARKER
from cadence.hookspecs import Host, hookimpl


class Third(Host):
    def __init__(self):
        super().__init__()
        self.name = "third"
        self.settings = ".third/hooks.json"
        self.shim = "cadence-host-third"

    def command_files(self, cadence):
        return {".third/commands/status.md": f"{MARKER}\\n{cadence} status\\n"}


@hookimpl
def cadence_hosts():
    return [Third()]
"""


def test_what_is_installed_for_a_third_host_is_no_stray(repo, proven, install):
    (install({"third": "third_host"}) / "third_host.py").write_text(THIRD_HOST)
    configured(repo).approved(front="boundaryEnforcement: block")
    for name in ("third", "claude-code", "codex"):
        assert repo.cadence("init", "--host", name).status == 0
    assert "cadence-host-third hook" in repo.read(".third/hooks.json")
    assert "cadence status" in repo.read(".third/commands/status.md")
    repo.write({".third/notes.txt": ""})

    [problem] = gates(repo.settle())["boundary-scan"]["problems"]
    assert problem["message"] == ".third/notes.txt changed, and no approved task lists it."
    ignored_by_hooks = compile_snapshot(Checkout(str(repo.root)))["ignored"]
    assert {".third/hooks.json", ".third/commands/status.md"} <= set(ignored_by_hooks)


def test_a_broken_plugin_leaves_the_hooks_their_base(repo, install):
    configured(repo).approved()
    install({"broken": "no_such_module"})
    snapshot = compile_snapshot(Checkout(str(repo.root)))
    assert snapshot["problems"] == []
    assert snapshot["base"] == json.loads(repo.read(CONTRACT))["base"]


def test_a_plain_hook_answers_as_claude_code_needs():
    default, claude = Host(), ClaudeCode()
    assert (default.decisions, default.memory_events) == (claude.decisions, claude.memory_events)
