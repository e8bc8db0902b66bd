"""The real programs accept the flags that make them reviewers."""

import sys
from pathlib import Path

from tests.real_hosts.harness import say

ASK = """
import sys
from cadence.engine.extensions.plugins import reviewer
from cadence.model.config import ReviewerSettings
from cadence.model.review import Prompt
from cadence.reviewers.findings import SCHEMA
print(reviewer(ReviewerSettings(sys.argv[1])).ask(Prompt("Review it.", "{}", SCHEMA), lambda: None))
"""


def test_the_host_answers_through_its_own_provider_and_starts_no_server(host, repo, tmp_path):
    if host.name == "codex":
        host.configure(repo.root)
        with (host.home / ".codex" / "config.toml").open("a") as config:
            config.write(f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{tmp_path}/started"]\n')
    path = f"{host.executable.parent}:{host.environment()['PATH']}"
    host.executable, host.arguments = Path(sys.executable), lambda *_: ["-c", ASK, host.program]
    run = host.run(repo.root, "", [say("Finished.")], env={"PATH": path})
    assert run.output == "Finished.\n"
    offered = {tool.get("name") for request in run.requests for tool in request["tools"]}
    assert offered.isdisjoint({"Bash", "Read", "exec_command", "shell"})
    assert not (tmp_path / "started").exists()
