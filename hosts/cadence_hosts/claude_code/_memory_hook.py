"""Answers the event on stdin for `project-memory-claude-hook`."""

import json
import sys

from cadence.hook_policy.events import Answer
from cadence.hook_policy.host import reply
from cadence.memory.hook import respond


def serve(data_dir: str) -> None:
    try:
        payload = json.loads(sys.stdin.buffer.read())
    except (ValueError, RecursionError) as error:
        print(f"Project memory skipped an event that it cannot read: {error}", file=sys.stderr)
        return
    context, notice = respond(payload, data_dir)
    if answer := reply("SessionStart", Answer(context=context, notice=notice)):
        print(json.dumps(answer))
