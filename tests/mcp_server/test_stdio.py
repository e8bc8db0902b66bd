"""A real server process, driven by the SDK's client."""

import json
import os
import re
import time
from functools import partial

import pytest

from tests.support.mcp_host import grant, over_stdio
from tests.support.repo import DRAFT

NOISY = """
    import os, sys
    from shop import fee
    def test_ac_1(capfd):
        with capfd.disabled():
            os.write(1, b'{"jsonrpc": "2.0", "id": 1, "result": {}}\\n\\xff half a line')
            assert os.read(0, 10) == b"" == sys.__stdin__.buffer.read()
        assert %s
"""
ONE = {"phase": "01-work", "num": "01"}


def fill_in(repo, name):
    text = re.sub(r"_\(paths.*\)_", "`src/shop.py`", repo.read(name))
    text = re.sub(r"(?s)- example:.*```\n", "", text)
    repo.write({name: re.sub(r"_\((.*?)\)_", r"\1", text)})


def test_from_a_recommendation_to_a_settled_phase(repo):
    repo.base({"src/shop.py": ""})
    with over_stdio(repo.root) as host:
        assert "cadence init" in host.refused("status")
        repo.cadence("init")
        grant(repo, "spec_approve", "draft_approve", "settle")
        idea = host.ok("recommendation_add", title="Charge a fee", summary="Add one.")["id"]
        host.ok(
            "recommendation_promote", id=idea, status="accepted", readiness="ready-for-milestone"
        )
        assert host.ok("recommend")["ranked"][0]["id"] == idea
        assert host.ok("milestone_propose")["milestones"][0]["recommendationIds"] == [idea]

        fill_in(repo, host.ok("spec_new", **ONE, fromRec=idea)["path"])
        host.ok("spec_approve", **ONE)
        assert host.ok("draft_new", **ONE, fromRec=idea)["path"] == DRAFT
        fill_in(repo, DRAFT)
        assert "Add one." in host.read("phase/01-work/draft")
        assert [each["id"] for each in host.ok("draft_check", **ONE)["criteria"]] == ["AC-1"]
        host.ok("draft_approve", **ONE)
        assert host.ok("next")["remainingTasks"] == ["T1"]

        repo.write({"src/shop.py": "def fee(n):\n    return n + 1\n"})
        repo.write({"tests/test_fee.py": NOISY % "fee(1) is not None"})
        host.ok("build_task", taskId="T1")
        assert host.ok("progress")["command"] == "cadence settle"
        refusal = host.refused("settle", auto=True)
        assert "sensitive is no" in refusal
        assert "cadence block" in refusal
        assert not list(repo.root.glob(".cadence/phases/*/*SUMMARY*"))

        repo.write({"tests/test_fee.py": NOISY % "fee(1) == 2"})
        assert host.ok("verify_coverage", explain="AC-1")["criteria"][0]["verdict"] == "passing"
        host.ok("handoff", label="almost")
        assert "passing" in host.ok("resume", mode="full")["doc"]
        assert host.ok("settle", auto=True)["criteria"] == [{"id": "AC-1", "verdict": "proven"}]
        summary = json.loads(host.read("phase/01-work/summary.json"))
        assert (summary["ok"], summary["draftId"]) == (True, "01-01")
        assert host.ok("verify_phase", **ONE)["results"][0]["criteria"] == {"AC-1": "holds"}
        assert host.ok("status")["loopPosition"] == "IDLE"
    assert "settle-pending" in repo.cadence("recommendation", "list").out


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.skipif(not os.path.isdir("/proc"), reason="it looks for processes in /proc")
@pytest.mark.filterwarnings("ignore:ping is removed")
def test_a_long_call_reports_progress_answers_ping_and_can_be_cancelled(repo, tmp_path):
    pids = tmp_path / "pids"
    endless = f"""
        import os, subprocess
        def test_ac_1():
            child = subprocess.Popen(["sleep", "120"])
            with open({str(pids)!r}, "w") as file:
                print(os.getpid(), child.pid, file=file)
            child.wait()
    """
    repo.base({"src/shop.py": ""}).approved().write({"tests/test_slow.py": endless})
    grant(repo, "settle")
    heard = []

    async def listen(progress, total, message):
        heard.append((progress, message))

    with over_stdio(repo.root, mode="legacy") as host:
        settle = partial(host.client.call_tool, "cadence_settle", progress_callback=listen)
        call = host.portal.start_task_soon(settle)
        eventually(lambda: pids.exists() and pids.read_text() and heard)
        host.ask("send_ping")
        assert host.ok("status")["loopPosition"] == "BUILD"
        assert [is_running(pid) for pid in pids.read_text().split()] == [True, True]
        call.cancel()
        eventually(lambda: not any(map(is_running, pids.read_text().split())))
        assert heard[0] == (1, "Running the suite")
        assert not list(repo.root.glob(".cadence/phases/*/*SUMMARY*"))
        grant(repo, "waivers")
        assert "no gate named" in host.refused("settle", waive=["x"], reason="its lock is free")
