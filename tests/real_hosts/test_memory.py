"""Project memory on the real hosts: what each session's model received."""

import subprocess

import pytest

from cadence.memory import Memory
from tests.memory.agent import BAD, PROJECT, TEST_ADD
from tests.real_hosts.harness import say

FAILS = f"{TEST_ADD} fails"
FIX = "sed -i 's/a - b/b + a + 0/' src/calc.py"


@pytest.fixture
def root(repo):
    return repo.base({**PROJECT, "src/calc.py": BAD}).root


def three_sessions(host, root):
    first = host.run(root, "Check the sums", [host.shell("pytest -q"), say("One test fails.")])
    assert "Project memory" not in first.heard(0)
    second = host.run(root, "Go on", [host.shell(FIX), host.shell("cd tests && pytest -q")])
    assert second.heard(0).count(FAILS) == 1
    assert 'prompt "Check the sums", message "One test fails."' in second.heard(0)
    third = host.run(root, "Go on").heard(0)
    assert "`cd tests && pytest -q` succeeded (3 passed)" in third
    assert FAILS not in third


def test_the_standalone_hook_recalls_a_failure_until_it_is_fixed(claude, root):
    command = ["project-memory-claude-hook", "install-settings"]
    subprocess.run(command, cwd=root, env=claude.environment(), check=True)
    three_sessions(claude, root)


def test_the_adapter_recalls_a_failure_until_it_is_fixed(host, root):
    host.install(root, "--memory")
    three_sessions(host, root)


def test_a_silent_build_is_judged_by_its_exit_status(host, root):
    host.install(root, "--memory")
    (root / "build.sh").write_text("test -f made\n")
    host.run(root, "Build", [host.shell("sh build.sh")])
    second = host.run(root, "Build", [host.shell("touch made && sh build.sh")])
    assert "`sh build.sh` fails" in second.heard(0)
    assert "`sh build.sh` fails" not in host.run(root, "Build").heard(0)


def test_both_briefs_are_heard_after_compaction(host, repo, root):
    host.install(repo.approved().root, "--memory")
    Memory(root, host.home / ".local/share/cadence/memory").add("Sums are exact")
    heard = host.compact(root).heard()
    assert heard.count('Decided: "Sums are exact"') == 1
    assert "DRAFT 01-01" in heard
