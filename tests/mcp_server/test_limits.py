"""Requests that are too large, sent to a real server process as clients write them."""

import json
import subprocess
import sys

from cadence.mcp_server.requests import MAX_REQUEST_BYTES

CLIENT = {"name": "test", "version": "1"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}


def line(*members, size=0):
    """A request with its members in this order, padded to `size` bytes."""
    text = json.dumps({"jsonrpc": "2.0", **dict(members)})
    return text.replace("PAD", "x" * (size - len(text) + len("PAD"))).encode() + b"\n"


def test_a_request_over_the_limit_is_refused_and_the_server_lives_on(repo):
    ping, params = ("method", "ping"), ("params", {"_meta": {"pad": "PAD", "id": 9}})
    read = ("method", "resources/read"), ("params", {"uri": "cadence://nothing"})
    command = [sys.executable, "-m", "cadence", "mcp", "serve", "--repo", str(repo.root)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def ask(request):
            server.stdin.write(request)
            server.stdin.flush()
            reply = json.loads(server.stdout.readline())
            return reply["id"], reply.get("error", {}).get("code")

        assert ask(line(("id", 0), ("method", "initialize"), ("params", HELLO))) == (0, None)
        server.stdin.write(line(("method", "notifications/initialized")))
        over = MAX_REQUEST_BYTES + 1
        assert ask(line(("id", 1), ping, params, size=over)) == (1, -32600)
        assert ask(line(ping, params, ("id", "b"), size=3 * over)) == ("b", -32600)
        assert ask(line(ping, params, size=over)) == (None, -32600)
        assert ask(line(("id", 2), ping, params, size=MAX_REQUEST_BYTES)) == (2, None)
        assert ask(line(("id", 3), *read)) == (3, -32002)
    assert server.returncode == 0
