"""Finds the hosts. Claude Code and Codex register as a third party's would."""

from cadence.engine.extensions.plugins import plugins
from cadence.hookspecs import Host


def registered_hosts() -> list[Host]:
    """Every plugin's hosts, in the order of their names."""
    hosts: list[Host] = []
    for of_one_plugin in plugins().hook.cadence_hosts():
        hosts += of_one_plugin
    return sorted(hosts, key=lambda host: host.name)
