"""Which records hold in this checkout today, and which of them are stale."""

from __future__ import annotations

import json
import os
import time

from cadence.memory.store import FROM_ELSEWHERE, Store, StoreError
from cadence.memory.tree import Present, fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.memory import Row, Tree

_CHECKPOINT_SECONDS = 7 * 86400
_MOST_OF_A_KIND = 200
_PROSE = (".md", ".rst", "LICENSE", ".gitignore")


def refuse_a_committed_store(store: Store) -> None:
    """A clone must not bring along what we then present as measured."""
    repository = store.place.repository
    name = repository.relative(store.place.folder)
    if not name.startswith("..") and repository.git("ls-files", "--", name):
        message = f"{name} is tracked by git, so anyone may have written it."
        import shlex  # Late, since hooks load this module.

        untrack = f"git rm -r --cached {shlex.quote(name)}"
        raise StoreError(message, f"Delete it, or if it is yours: {untrack}")


class Recall:
    """The store's records as they stand in this checkout. Use it inside a transaction."""

    def __init__(self, store: Store, present: Present) -> None:
        self.store, self.present = store, present
        self.repository = present.repository
        self.line = (self.repository.root, self.repository.branch())
        relapses = "SELECT thread FROM relapses WHERE fingerprint = ?"
        self.relapsed = {row[0] for row in store.db.execute(relapses, [fingerprint(present.tree)])}

    def checkpoint(self) -> Row | None:
        """The latest that still matches the branch and every file, and has something to tell."""
        since = time.time() - _CHECKPOINT_SECONDS
        rows = [
            row for row in self.store.active("checkpoint", self.line, 10, 0) if row["at"] > since
        ]
        # Older ones are not compared: each could cost a question to git.
        latest = next((row for row in rows if self.words_of(row)), rows[0] if rows else None)
        return latest if latest and not self.stale(latest) else None

    def words_of(self, checkpoint: Row) -> list[Row]:
        """Its session's last prompt, and what the agent said to it."""
        last = "WHERE session = ? AND source = ? ORDER BY id DESC LIMIT 1"
        prompt = self.store.rows(last, checkpoint["session"], "prompt")
        for source in ("message", "summary"):
            for reply in self.store.rows(last, checkpoint["session"], source):
                if not prompt or reply["id"] > prompt[0]["id"]:
                    return [*prompt, reply]
        return prompt

    def standing(self, kind: str) -> list[Row]:
        """One record for each subject, this branch's own first and then the newest."""
        is_shared = kind in ("decision", "fact")
        others = _MOST_OF_A_KIND if is_shared else FROM_ELSEWHERE
        rows = self.store.active(kind, self.line, _MOST_OF_A_KIND, others)
        if kind == "thread":
            for number in self.relapsed:
                rows += self.store.rows("WHERE id = ?", number)
        since = 0 if kind == "decision" else self.store.oldest_kept()
        rows = [row for row in rows if row["at"] > since]
        found: dict[object, Row] = {}
        for row in rows:
            subject = row["key"] or row["id"]
            if subject not in found and self.status(row) == "active":
                found[subject] = row
        return list(found.values())

    def status(self, row: Row) -> str:
        evidence = row["evidence"]
        if row["status"] != "active":
            return "active" if row["id"] in self.relapsed else row["status"]
        if "anchor" in evidence and not os.path.exists(self.repository.path(evidence["anchor"])):
            return "elsewhere"
        if "until" in evidence and self.repository.has(evidence["until"]):
            return "closed"
        if row["kind"] not in ("thread", "claim"):
            return "active"
        if (row["workspace"], row["branch"]) != self.line:
            arrived = self.present.continues(evidence["tree"], self.present.tree)
            if not arrived or (row["kind"] == "claim" and self.stale(row)):
                return "elsewhere"
        return "closed" if row["kind"] == "thread" and self._has_passed(row) else "active"

    def stale(self, row: Row) -> list[str]:
        """The files that have changed since the record was made."""
        evidence = row["evidence"]
        if row["kind"] == "checkpoint":
            return self.present.changed_since(evidence["tree"])
        names = self.present.differing(evidence.get("files", {}))
        if evidence.get("watches_tree"):
            changed = self.present.changed_since(evidence["tree"])
            names += [name for name in changed if not name.endswith(_PROSE)]
        return list(dict.fromkeys(names))

    def _has_passed(self, thread: Row) -> bool:
        """Whether it passed on work that grew from the failure, and has since arrived here."""
        query = "SELECT workspace, branch, tree FROM passes WHERE thread = ?"
        failed_on, now = thread["evidence"]["tree"], self.present.tree
        for workspace, branch, stored in self.store.db.execute(query, [thread["id"]]):
            passed_on: Tree = json.loads(stored)
            is_here = (workspace, branch) == self.line or self.present.continues(passed_on, now)
            if is_here and self.present.continues(failed_on, passed_on):
                return True
        return False
