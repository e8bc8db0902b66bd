"""What `tests/real_hosts` cannot notice: the plugin falling behind the product."""

import json
import re

from cadence import __version__
from cadence.engine.planning.explanations import explain
from tests.docs.pages import ROOT

[ENTRY] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text("utf-8"))["plugins"]
PLUGIN = ROOT / ENTRY["source"]


def test_the_plugin_has_our_version_since_the_host_updates_it_by_that():
    manifest = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text("utf-8"))
    assert (manifest["name"], manifest["version"]) == (ENTRY["name"], __version__)


def test_the_skill_names_only_options_and_verdicts_that_exist(repo):
    text = (PLUGIN / "skills/verify/SKILL.md").read_text("utf-8")
    options, verdicts = re.findall(r"`(--\w+)", text), re.findall(r"function is `(.+?)`", text)
    usage = repo.cadence("verify", "changes", "--help").out
    assert options and [option for option in options if option not in usage] == []
    assert verdicts and all(verdict in explain(verdict) for verdict in verdicts)
