"""Which files an agent may write. Paths are relative to the root, or absolute if outside it."""

from __future__ import annotations

import os

from cadence.formats.text.globs import matches_any
from cadence.hook_policy.events import ASK, DENY, Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.hooks import Snapshot

CONFIG = ".cadence/config.toml"
_CODE = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_STATE = ".cadence/state.json"
_AMEND = "amend the DRAFT and ask the user to approve it again"
_RECORDS = {
    "-contract.json": f"is the frozen contract. To change it, {_AMEND}",
    "-progress.json": "records the tasks. Use `cadence done`, `block` or `needs-context`",
    "-summary.json": "is evidence, written by `cadence settle` alone",
    "-summary.md": "is evidence, written by `cadence settle` alone",
    "-gates.json": "records gates and waivers, and is written by `cadence` commands alone",
    "-review.json": "is a reviewer's evidence. Run the review again",
    "mcp-trust.json": "holds the user's grants. Ask the user to run `cadence mcp trust grant`",
    "state.json": "is the loop's state. Change it with `cadence` commands",
}


def before_edit(snapshot: Snapshot, path: str) -> Answer:
    # The way to fix a damaged state file is to delete it.
    if path == _STATE and any("state.json" in problem for problem in snapshot["problems"]):
        return Answer()
    if why := protection(path):
        return Answer(DENY, why)
    if path == CONFIG and (snapshot["contract_path"] or snapshot["rules"]):
        if snapshot["problems"] or path in snapshot["files"]:
            return Answer()
        return Answer(ASK, f"Cadence: {path} sets the gates and rules that this work is held to.")
    if path == snapshot["draft_path"] and snapshot["contract_path"]:
        return Answer(
            context=f"Cadence: {snapshot['draft']} is approved. If this edit changes its meaning, "
            "settle refuses until the user approves it again."
        )
    if why := straying(snapshot, path):
        text = f"Cadence: {path} {why}. Keep to the approved files; if it must change, {_AMEND}."
        return Answer(DENY, text) if is_barred(snapshot, path) else Answer(context=text)
    return Answer()


def after_write(snapshot: Snapshot, path: str) -> str:
    if why := straying(snapshot, path):
        return f"Cadence: {path} has changed, and it {why}. Undo your change, or {_AMEND}."
    return ""


def protection(path: str) -> str:
    """Why only Cadence may write this file, in whichever project it lies."""
    # Some file systems ignore letter case.
    _, home, inner = f"/{path.lower()}".rpartition("/.cadence/")
    if not home:
        return ""
    if inner.partition("/")[0] == "local":
        return f"Cadence: {path} is evidence, written by test runs alone. Run `cadence verify coverage`."
    why = next((why for ending, why in _RECORDS.items() if inner.endswith(ending)), "")
    return why and f"Cadence: {path} {why}."


def straying(snapshot: Snapshot, path: str) -> str:
    """How writing the file would leave the approved plan."""
    if os.path.isabs(path) or path.startswith(".cadence/") or path in snapshot["files"]:
        return ""
    if matches_any(path, snapshot["forbidden"]):
        return f"is behind a boundary of {snapshot['draft']}"
    if not snapshot["files"] or matches_any(path, snapshot["files"]):
        return ""
    # Every criterion needs tests, whether or not a task lists them.
    if kind_of(snapshot, path) in ("test", "litter") or matches_any(path, snapshot["ignored"]):
        return ""
    return f"is outside the files approved for {snapshot['draft']}"


def is_barred(snapshot: Snapshot, stray: str) -> bool:
    """Whether a write that leaves the plan is refused. If not, it only gets a warning."""
    return snapshot["blocks_strays"] or matches_any(stray, snapshot["forbidden"])


def holds_tests(snapshot: Snapshot, path: str) -> bool:
    """Whether it is Python or JavaScript on the tests' side, of work that is approved."""
    if not snapshot["contract_path"] or not snapshot["base"] or os.path.isabs(path):
        return False
    return path.endswith(_CODE) and kind_of(snapshot, path) == "test"


def kind_of(snapshot: Snapshot, path: str) -> str:
    """`product`, `test`, `docs` or `litter`."""
    kinds = (kind for kind, patterns in snapshot["kinds"] if matches_any(path, patterns))
    return next(kinds, "product")
