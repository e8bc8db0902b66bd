"""The Claude Code plugin, installed from our marketplace as the docs say."""

import shutil

from tests.docs.pages import ROOT
from tests.real_hosts.harness import call
from tests.support.work import BASE, CODE


def test_the_plugins_skill_reaches_the_model_and_its_command_needs_no_init(claude, repo, tmp_path):
    clone = tmp_path / "clone"
    for folder in (".claude-plugin", "hosts/claude-code-plugin"):
        shutil.copytree(ROOT / folder, clone / folder)
    repo.base(BASE).write(CODE)
    for folder in (clone, clone / "hosts/claude-code-plugin"):
        report = claude.start(repo.root, ["plugin", "validate", str(folder)]).output
        assert report.endswith("Validation passed\n")
    claude.start(repo.root, ["plugin", "marketplace", "add", str(clone)])
    claude.start(repo.root, ["plugin", "install", "cadence@cadence"])

    script = [call("Skill", {"skill": "cadence:verify"}), claude.shell("cadence verify changes")]
    run = claude.run(repo.root, "Is it done?", script)
    assert "cadence:verify: Checks with Cadence" in run.heard(0)
    assert "What is not yours to decide" not in run.heard(0)
    assert "What is not yours to decide" in run.heard(1)
    assert "Product code changed" in run.heard(2)
    assert not (repo.root / ".cadence").exists()
