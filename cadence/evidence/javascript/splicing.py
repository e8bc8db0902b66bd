"""Rewrites a file by putting text around its nodes, so that no line moves."""

from tree_sitter import Node

RUNTIME = "globalThis.__cadence"
"""What `workspace/node/runtime.cjs` offers to instrumented and mutated code."""


class Splicer:
    """Collects the edits to one file. Where nodes lie inside each other, edit the outer one first."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._edits: list[tuple[int, int, int, bytes]] = []
        """Each one's start, its turn among those that start there, its end, and its text."""

    def wrap(self, node: Node, opening: str, closing: str = "") -> None:
        turn = len(self._edits) + 1
        self._edits.append((node.start_byte, turn, node.start_byte, opening.encode()))
        self._edits.append((node.end_byte, -turn, node.end_byte, closing.encode()))

    def replace(self, start: int, end: int, text: bytes) -> None:
        self._edits.append((start, len(self._edits) + 1, end, text))

    def result(self) -> bytes:
        pieces, done = list[bytes](), 0
        for start, _, end, text in sorted(self._edits):
            pieces += (self._data[done:start], text)
            done = max(done, end)
        return b"".join([*pieces, self._data[done:]])
