import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.hook_policy.events import DENY, Answer
from cadence.hook_policy.host import reply
from cadence.hook_policy.payload import read_event
from tests.support.agent import building

NAMES = st.text("a/. :*é", min_size=1, max_size=6).map(str.strip).filter(bool)
LINES = st.lists(st.sampled_from(["x", "", "*** Delete File: quoted", "*** Move to: quoted"]))
KINDS = st.sampled_from(["Add", "Delete", "Update", "Move"])


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.tuples(KINDS, NAMES, LINES), min_size=1), st.sampled_from(["\n", "\r\n"]))
def test_a_patch_names_its_files_and_none_that_it_quotes(hunks, line_end):
    lines, names, indent = ["*** Begin Patch"], [], " "
    for kind, name, body in hunks:
        lines.append(f"{indent}*** {kind.replace('Move', 'Update')} File: {name}")
        lines += [f"*** Move to: {name}2"] * (kind == "Move")
        names += [name, f"{name}2"] if kind == "Move" else [name]
        marks = {"Add": "+", "Delete": ""}.get(kind, " +-")
        lines += [mark + line for line in body for mark in marks]
        indent = "" if " " in marks else " "
    call = {"tool_name": "apply_patch", "tool_input": {"command": line_end.join(lines)}}
    assert list(read_event(json.dumps(call).encode(), "pre-tool").paths) == names


@pytest.mark.parametrize("reason", ["長" * 9000, "caf\udce9.py"], ids=["long", "not UTF-8"])
def test_a_reply_is_text_that_codex_takes_whole(reason):
    sent = reply("Stop", Answer(DENY, reason))["reason"]
    assert (sent[:3], len(sent.encode()) < 10_000) == (reason[:3], True)


def test_a_command_is_judged_whichever_tool_runs_it(repo, claude):
    building(repo, config='[[hooks]]\ntool = "bash"\ncommand = "pip"\ndecision = "deny_tool"\n')
    for given_, decision in (
        ({"command": "pip list"}, "deny"),
        ({"command": "cadence settle --waive AC-1"}, "ask"),
        ({"ws": {}}, None),
    ):
        answer = claude.send("PreToolUse Bash", tool_name="Monitor", tool_input=given_)
        assert answer.decision == decision
