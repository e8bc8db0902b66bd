"""Git's view of the work: what differs from the base, however it was written."""

from __future__ import annotations

import os
from pathlib import Path

from cadence.hook_policy.checkout import Checkout
from cadence.hook_policy.decisions.bounds import kind_of
from cadence.workspace.files import MAX_BYTES
from cadence.workspace.repository import git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.hooks import Snapshot

# File systems stamp files from a coarser clock than ours.
_CLOCK_SLACK = 20_000_000


def changed(checkout: Checkout, snapshot: Snapshot) -> dict[str, list[int]]:
    """Each file that differs from the base, with its stamp. Caches and our files are left out."""
    root, base = Path(checkout.root), snapshot["base"]
    names = _without_litter(snapshot, git.touched_since(root, base))
    stamps = {name: checkout.stamp(name) for name in names}
    kept = checkout.load("tree.json")
    known = kept["files"] if kept.get("base") == base else {}
    if unknown := [name for name in names if known.get(name, [None])[0] != stamps[name]]:
        before = git.contents_at(root, base, unknown)
        known |= {name: [stamps[name], _differs(root / name, before.get(name))] for name in unknown}
        checkout.save("tree.json", {"base": base, "files": {name: known[name] for name in names}})
    return {name: stamps[name] for name in names if known[name][1]}


def newly_changed(checkout: Checkout, snapshot: Snapshot, since: int) -> list[str]:
    """The changed files that were written after that time, and after this was last asked."""
    now, seen = changed(checkout, snapshot), checkout.load("seen.json").get("files", {})
    if now != seen:
        checkout.save("seen.json", {"files": now})
    fresh = [name for name, stamp in now.items() if seen.get(name) != stamp]
    return [name for name in fresh if _written_at(checkout, name) >= since - _CLOCK_SLACK]


def stale(checkout: Checkout, snapshot: Snapshot, changed_files: list[str]) -> list[str]:
    """The code and tests that are not as they were in the latest run."""
    if (evidence := snapshot["evidence"]) is None:
        return []

    def is_stale(name: str) -> bool:
        # A run leaves out its own outputs and links, and does not read a huge file as we do.
        if name not in evidence or sum(checkout.stamp(name)[2:3]) > MAX_BYTES:
            return _written_at(checkout, name) >= snapshot["evidence_at"]
        return evidence[name] != _digest(Path(checkout.root, name))

    names = sorted({*evidence, *changed_files})
    return [name for name in names if kind_of(snapshot, name) != "docs" and is_stale(name)]


def _without_litter(snapshot: Snapshot, names: list[str]) -> list[str]:
    environments = tuple(n.removesuffix("pyvenv.cfg") for n in names if n.endswith("/pyvenv.cfg"))
    names = [name for name in names if not name.startswith(environments)]
    return [name for name in names if kind_of(snapshot, name) != "litter"]


def _written_at(checkout: Checkout, name: str) -> int:
    """For a deleted file, when the nearest folder that is left last changed."""
    while not (stamp := checkout.stamp(name)) and name:
        name = os.path.dirname(name)
    return max(stamp[:2])


def _differs(path: Path, before: bytes | None) -> bool:
    if before is None or not (path.is_symlink() or path.is_file()):
        return os.path.lexists(path) or before is not None
    now = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
    # Git may store other line ends than it checks out.
    return now.replace(b"\r\n", b"\n") != before.replace(b"\r\n", b"\n")


def _digest(path: Path) -> str | None:
    import hashlib

    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
