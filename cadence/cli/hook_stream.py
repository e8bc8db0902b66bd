"""A hook's process: the payload on stdin, one JSON object or nothing on stdout, and status 0."""

from __future__ import annotations

import gc
import sys

from cadence.engine.hooks.handle import handle
from cadence.hook_policy.host import Host
from cadence.hook_policy.payload import MAX_BYTES


def read_payload() -> bytes:
    payload = sys.stdin.buffer.read(MAX_BYTES + 1)
    # A host treats a pipe that closes early as a failed hook.
    while len(payload) > MAX_BYTES and sys.stdin.buffer.read(1 << 20):
        pass
    return payload


def serve(host: Host, event: str = "", memory: bool = False) -> None:
    try:
        answer = handle(read_payload(), host, event, memory)
    except Exception as error:
        # No project is known here, so this goes to the host's own log of hooks.
        print(f"cadence: the hook failed, and nothing was checked: {error!r}", file=sys.stderr)
        return
    if answer:
        print(answer)


def serve_and_end(host: Host, event: str = "", memory: bool = False) -> None:
    """For a process that does nothing else, and need not collect its garbage on the way out."""
    serve(host, event, memory)
    gc.freeze()
