"""Registers the adapters, as a third party's would be."""

from cadence.hookspecs import Host, hookimpl
from cadence_hosts._reviewer import cadence_reviewer as cadence_reviewer
from cadence_hosts.claude_code import ClaudeCode
from cadence_hosts.codex import Codex


@hookimpl
def cadence_hosts() -> list[Host]:
    return [ClaudeCode(), Codex()]
