"""Finds where a unit that is new to its place stood on the base, and under what name."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache

from cadence.evidence.language.units import UnitKind
from cadence.evidence.python.changed_units.tokens import Tokens, is_name
from cadence.evidence.python.changed_units.version import Version

_LEAST_LIKENESS = 0.7
_MOST_CANDIDATES = 8
"""For each statement. Without a limit, each new unit would be compared with each removed one."""


class MoveFinder:
    """Pairs units that arrived with units that are gone, by the surest sign first.

    1. The same name and the same body: it moved.
    2. The same name in a file of the same name: it moved, and was edited.
    3. The same body: it was renamed.
    4. Mostly the same body: it moved or was renamed, and was edited.
    """

    def __init__(self, arrived: Iterable[Version], gone: Iterable[Version], text: str) -> None:
        """`text` is all the changed Python as it is today, tests included."""
        self._arrived, self._gone = dict.fromkeys(arrived), dict.fromkeys(gone)
        self._mentions = Counter(re.findall(r"\w+", text))
        self._body, self._words = cache(_body), cache(_words)
        self._pairs: dict[Version, Version] = {}

    def pairs(self) -> dict[Version, Version]:
        """The base's version of each arrived unit that has one."""
        self._pair_by(lambda version: (version.unit.name, self._body(version)))
        self._pair_by(lambda version: (version.unit.name, posixpath.basename(version.unit.path)))
        self._pair_by(lambda version: (version.name, self._body(version)))
        self._pair_by(self._body)
        self._pair_by_likeness()
        return self._pairs

    def _pair_by(self, key: Callable[[Version], Hashable]) -> None:
        candidates: dict[Hashable, list[Version]] = {}
        for old in reversed(self._gone):
            candidates.setdefault(key(old), []).append(old)
        for new in list(self._arrived):
            found = candidates.get(key(new))
            if found and self._may_be(new, found[-1]):
                self._pair(new, found.pop())

    def _pair_by_likeness(self) -> None:
        index: dict[Hashable, list[Version]] = {}
        for old in self._gone:
            for sign in self._signs(old):
                index.setdefault(sign, []).append(old)
        scored = []
        for new in self._arrived:
            candidates: dict[Version, None] = {}
            for sign in self._signs(new):
                candidates.update(dict.fromkeys(index.get(sign, [])[:_MOST_CANDIDATES]))
            for old in candidates:
                if self._may_be(new, old):
                    scored.append((self._likeness(new, old), new, old))
        scored.sort(key=lambda entry: entry[0], reverse=True)
        for likeness, new, old in scored:
            if likeness >= _LEAST_LIKENESS and new in self._arrived and old in self._gone:
                self._pair(new, old)

    def _signs(self, version: Version) -> list[Hashable]:
        """What it may share with its other version: its name, a statement, or its whole outline."""
        body = self._body(version)
        outline: list[str] = []
        for tokens in body:
            outline += ("_" if is_name(token) else token for token in tokens)
        return [version.name, " ".join(outline), *dict.fromkeys(body)]

    def _likeness(self, new: Version, old: Version) -> float:
        """The share of their words that both have, from 0 to 1. A shared name adds a half."""
        ours, theirs = self._words(new), self._words(old)
        share = 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
        return share + (0.5 if new.unit.name == old.unit.name else 0)

    def _may_be(self, new: Version, old: Version) -> bool:
        """Whether one can be the other. A name that only Python or a framework reads must stay.

        `__eq__` is no renamed `__ne__`, a view's `delete` is no renamed `get`, and the setting
        `DEBUG = True` is no renamed `USE_TZ = True`. After a real rename, callers use the new name.
        """
        if new.unit.kind is not old.unit.kind or new.is_class != old.is_class:
            return False
        if new.name == old.name or new.is_class or not new.name.isidentifier():
            return True
        if new.name.endswith("__") or old.name.endswith("__"):
            return False
        holder = new.statements[0].parent
        may_override = holder is not None and bool(getattr(holder.node, "bases", None))
        if may_override or new.unit.kind is UnitKind.NAME:
            return self._mentions[new.name] > 1
        return True

    def _pair(self, new: Version, old: Version) -> None:
        self._pairs[new] = old
        del self._arrived[new], self._gone[old]


def _body(version: Version) -> tuple[Tokens, ...]:
    """Its statements without its own name. A class is also known by the names of its methods."""
    rows = []
    for tokens in version.tokens.values():
        rows.append(tuple("_" if token == version.name else token for token in tokens))
    if version.is_class:
        members = version.module.children(version.statements[0])
        rows.append(tuple(member.name for member in members if member.name))
    return tuple(rows)


def _words(version: Version) -> Counter[str]:
    """Its names, constants and operations, less the tokens that nearly all code has."""
    words: Counter[str] = Counter()
    for tokens in _body(version):
        words.update(token for token in tokens if not token.startswith(("(", ")", "<in ", "<arg")))
    del words["_"], words["self"], words["<FunctionDef>"]
    return words
