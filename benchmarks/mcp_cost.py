"""What the MCP server costs: tokens, time for a call, start-up and memory. It needs Linux.

    uv run --with 'tokenizers<1' python benchmarks/mcp_cost.py

Tokens are GPT-2's, whose tokenizer is public and is fetched from Hugging Face.
"""

import argparse
import itertools
import json
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cadence.engine.planning import recommendations
from cadence.engine.planning.explanations import terms
from cadence.engine.setup import trust
from cadence.mcp_server.brevity import compact
from cadence.mcp_server.catalog import TOOLS
from cadence.model.trust import GUARDED
from cadence.workspace.project import Project

CADENCE = str(Path(sys.executable).with_name("cadence"))
OURS = [CADENCE, "mcp", "serve"]
EMPTY = [sys.executable, "-c", "from mcp.server import MCPServer; MCPServer('empty').run()"]
ONE = {"phase": "01-fees", "num": "01"}
PAIRS = range(1, 6)
Count = Callable[[str], int]


class Server:
    """Plain JSON-RPC, so that no client's own work is in the figures."""

    def __init__(self, command: list[str], root: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, text=True)
        self.numbers = itertools.count()
        client = {"name": "benchmark", "version": "1"}
        self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")
        self.tools = self.ask("tools/list")["tools"]

    def send(self, **message: Any) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method: str, **params: Any) -> Any:
        self.send(id=next(self.numbers), method=method, params=params)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return self.ask("tools/call", name=f"cadence_{tool}", arguments=arguments)

    def cpu_seconds(self) -> float:
        """Its own, and that of the children that it has waited for."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(") ")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def kibibytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1])

    def close(self) -> None:
        self.process.communicate()


def make_project(root: Path) -> None:
    (root / "pytest.ini").write_text("[pytest]\npythonpath = .\n")
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (["git", "init"], [CADENCE, "init"], ["git", "add", "-A"]):
        subprocess.run(command, cwd=root, check=True, capture_output=True)
    subprocess.run(["git", *identity, "commit", "-qm", "Base"], cwd=root, check=True)
    for name in GUARDED:
        trust.grant(Project(root), name, TOOLS[name].digest, None, terminal=True)
    for number in range(80):
        recommendations.add(Project(root), f"Let a customer change address {number} after checkout")


def plan_text() -> str:
    criteria = (
        f"### AC-{n}: Orders in zone {n} pay that zone's delivery fee\nGiven an order of 10\n"
        f"When it goes to zone {n}\nThen it costs {10 + n}\n- values: {10 + n}\n"
        for n in PAIRS
    )
    tasks = (
        f"### T{n}: Add the delivery fee of zone {n}\n- files: `fees.py`\n- action: add it\n"
        f"- verify: pytest --cadence\n- done: AC-{n}\n"
        for n in PAIRS
    )
    head = "# Delivery fees\n## Objective\nCharge for delivery.\n## Acceptance Criteria\n"
    return head + "".join(criteria) + "## Tasks\n" + "".join(tasks)


def write_work(root: Path, expectation: str) -> None:
    (root / "fees.py").write_text("".join(f"def zone{n}(x):\n    return x + {n}\n" for n in PAIRS))
    tests = (
        f"def test_ac_{n}():\n    assert fees.zone{n}(10) {expectation.format(10 + n)}\n"
        for n in PAIRS
    )
    (root / "test_fees.py").write_text("import fees\n" + "".join(tests))


def planning_calls(server: Server, root: Path) -> Iterator[tuple[str, Any]]:
    def call(tool: str, /, **arguments: Any) -> tuple[str, Any]:
        return tool, server.call(tool, **arguments)

    yield (added := call("recommendation_add", title="Charge for delivery by zone"))
    idea = added[1]["structuredContent"]["id"]
    yield call(
        "recommendation_promote", id=idea, status="accepted", readiness="ready-for-milestone"
    )
    yield from (call(tool) for tool in ("recommend", "milestone_propose", "explain"))
    yield from (call("explain", concept=term) for group in terms().values() for term in group)
    for document, text in (("spec", plan_text().partition("## Tasks")[0]), ("draft", plan_text())):
        yield (made := call(f"{document}_new", **ONE))
        (root / made[1]["structuredContent"]["path"]).write_text(text)
        yield call(f"{document}_approve", **ONE)
    yield call("draft_check", **ONE)
    yield call("recommendation_convert", recId=idea, toPhase=ONE["phase"])
    yield call("recommendation_archive", recId=idea)


def building_calls(server: Server, root: Path) -> Iterator[tuple[str, Any]]:
    for tool in ("status", "next", "progress", "doctor", "verify_coverage", "settle", "handoff"):
        yield tool, server.call(tool)
    for path in root.glob(".cadence/handoff/*"):
        path.write_text(re.sub("<!--.*-->", "Zone fees are half done. " * 20, path.read_text()))
    write_work(root, "is not None")
    yield from (("build_task", server.call("build_task", taskId=f"T{n}")) for n in PAIRS)
    yield from ((tool, server.call(tool)) for tool in ("resume", "settle"))
    yield "verify_coverage", server.call("verify_coverage", explain="AC-1", full=True)
    write_work(root, "== {}")
    yield "settle", (settled := server.call("settle"))
    assert not settled["isError"], settled
    yield "verify_phase", server.call("verify_phase", **ONE)
    yield "memory_search", server.call("memory_search", query="fees")


def print_tokens(server: Server, replies: list[tuple[str, Any]], count: Count) -> None:
    print(f"{len(server.tools)} tool definitions: {count(compact(server.tools))} tokens (< 4000)")
    sizes = [
        (count(reply["content"][0]["text"]), count(compact(reply["structuredContent"])), tool)
        for tool, reply in replies
    ]
    print(f"Default replies of {len({tool for *_, tool in sizes})} tools (< 500), the largest:")
    for label, size in (("text", lambda s: s[0]), ("data", lambda s: s[1])):
        print(f"  {label}: {size(max(sizes, key=size))} tokens, from {max(sizes, key=size)[2]}")
    both = sorted(((text + data, tool) for text, data, tool in sizes), reverse=True)
    print(f"  both: {', '.join(f'{tokens} from {tool}' for tokens, tool in both[:6])}")


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU in children that ended meanwhile."""

    def now() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = now()
    work()
    after = now()
    return after[0] - before[0], after[1] - before[1]


def medians(runs: list[tuple[float, float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def print_latency(server: Server, root: Path, tool: str, calls: int = 300) -> None:
    def cli() -> None:
        subprocess.run([CADENCE, tool], cwd=root, check=True, capture_output=True)

    cli_clock, cli_cpu = medians([timed(cli) for _ in range(9)])
    server.call(tool)
    start = server.cpu_seconds()
    clock = medians([timed(lambda: server.call(tool)) for _ in range(calls)])[0]
    cpu = (server.cpu_seconds() - start) / calls
    print(
        f"{tool}: {cpu / cli_cpu:.3f} of the CLI's CPU ({cpu * 1000:.1f} ms to "
        f"{cli_cpu * 1000:.0f}), {clock / cli_clock:.3f} on the clock (< 0.1)"
    )


def print_memory(server: Server) -> None:
    tools, sizes = itertools.cycle(("status", "next", "progress", "recommend", "explain")), []
    for calls in (100, 500, 500):
        for tool in itertools.islice(tools, calls):
            server.call(tool)
        sizes.append(f"{server.kibibytes() / 1024:.1f}")
    print(f"Resident MiB when warm, and 500 and 1,000 calls later: {', '.join(sizes)}")


def print_start_up(root: Path) -> None:
    def run(command: list[str]) -> tuple[float, float]:
        return timed(lambda: Server(command, root).close())

    ours, empty = zip(*[(run(OURS), run(EMPTY)) for _ in range(9)], strict=True)
    ours_cpu, empty_cpu = medians(ours)[1], medians(empty)[1]
    print(
        f"Start-up: {ours_cpu / empty_cpu:.2f} of an empty server's {empty_cpu:.2f} s CPU (< 1.15)"
    )


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="print each reply, and time nothing")
    show = parser.parse_args().show
    tokenizer = Tokenizer.from_pretrained("openai-community/gpt2")
    with tempfile.TemporaryDirectory() as folder:
        make_project(root := Path(folder).resolve())
        server = Server(OURS, root)
        replies = list(planning_calls(server, root))
        if not show:
            for tool in ("status", "next", "progress"):
                print_latency(server, root, tool)
            print_memory(server)
            print_start_up(root)
        replies += building_calls(server, root)
        for tool, reply in replies if show else ():
            print(f"== {tool}\n{reply['content'][0]['text']}\n{reply['structuredContent']}")
        print_tokens(server, replies, lambda text: len(tokenizer.encode(text).ids))
        server.close()


if __name__ == "__main__":
    main()
