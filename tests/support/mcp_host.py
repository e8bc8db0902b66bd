"""The SDK's client without the awaits, and a person who gives grants."""

import contextlib
import sys
from functools import partial
from unittest import mock

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from cadence.mcp_server.server import build
from cadence.workspace.repository.git import environment


class Host:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def ask(self, method, *args, **options):
        return self.portal.call(partial(getattr(self.client, method), *args, **options))

    def call(self, tool, /, **arguments):
        return self.ask("call_tool", f"cadence_{tool}", arguments)

    def ok(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def refused(self, tool, /, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text

    def read(self, path):
        return self.ask("read_resource", f"cadence://{path}").contents[0].text


@contextlib.contextmanager
def _connected(server, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Host(portal, client)


def over_stdio(root, **options):
    arguments = ["-m", "cadence", "mcp", "serve", "--repo", str(root)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=environment())
    return _connected(server, **options)


@contextlib.contextmanager
def in_process(root):
    with contextlib.chdir(root), _connected(build(root)) as host:
        yield host


def grant(repo, *tools, flags=()):
    """As on a terminal. One test in `test_trust.py` uses a real one."""
    with mock.patch("cadence.cli.setup.mcp.on_terminal", return_value=True):
        for tool in tools:
            result = repo.cadence("mcp", "trust", "grant", "--tool", tool, *flags)
            assert result.status == 0, result.text
