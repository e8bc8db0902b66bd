"""Reading requests from stdin, within a limit of size."""

import json
import os
import re
from collections.abc import Awaitable, Callable
from io import TextIOWrapper
from typing import BinaryIO

import anyio
from anyio import to_thread
from mcp import types
from mcp.shared.message import SessionMessage

MAX_REQUEST_BYTES = 4 * 1024 * 1024
_PIECE_BYTES = 64 * 1024
_END_BYTES = 1024
# Clients write the id either before the params or after them, with only short members beside it.
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[ !#-\[\]-~]*")\s*'
_SHORT_MEMBER = rb'\s*"(?:jsonrpc|method)"\s*:\s*"[^"\\]*"\s*'
_LEADING_ID = re.compile(rb"\s*\{(?:%b,)*\s*%b," % (_SHORT_MEMBER, _ID))
_TRAILING_ID = re.compile(rb",\s*%b(?:,%b)*\}\s*$" % (_ID, _SHORT_MEMBER))


class Requests(anyio.AsyncFile[str]):
    """The lines of stdin, for the SDK's transport, which by itself would hold any line whole.

    A line over the limit is dropped piece by piece, and answered with an error through `send`.
    """

    send: Callable[[SessionMessage], Awaitable[None]]

    def __init__(self, wire: BinaryIO) -> None:
        super().__init__(TextIOWrapper(wire, encoding="utf-8"))
        self._wire = wire

    async def readline(self) -> str:
        while True:
            line = await to_thread.run_sync(self._wire.readline, MAX_REQUEST_BYTES + 1)
            if len(line) <= MAX_REQUEST_BYTES or line.endswith(b"\n"):
                return line.decode(errors="replace")
            end = await to_thread.run_sync(self._skip_to_end_of, line)
            await self.send(SessionMessage(_refusal(line[:_END_BYTES], end)))

    def _skip_to_end_of(self, start: bytes) -> bytes:
        """The last bytes of the line that begins so."""
        end = start[-_END_BYTES:]
        while not end.endswith(b"\n"):
            piece = self._wire.readline(_PIECE_BYTES)
            if not piece:
                break
            end = (end + piece)[-_END_BYTES:]
        return end


def take_stdin() -> Requests:
    """From now on, all other readers of stdin, such as a project's tests, find it empty."""
    wire = os.fdopen(os.dup(0), "rb", closefd=False)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return Requests(wire)


def _refusal(start: bytes, end: bytes) -> types.JSONRPCError:
    """It has the request's id where that can be found, or the client would go on waiting."""
    found = _LEADING_ID.match(start) or _TRAILING_ID.search(end)
    message = (
        f"The request is over the limit of {MAX_REQUEST_BYTES:,} bytes, and was not read.\n"
        "Next: Send shorter arguments, and keep long text in a file."
    )
    error = types.ErrorData(code=types.INVALID_REQUEST, message=message)
    request_id = json.loads(found[1]) if found else None
    return types.JSONRPCError(jsonrpc="2.0", id=request_id, error=error)
