"""Which of the project's files each script imports, guessed from its text.

A project's aliases may be set in any of five places, so none is read. A name such as `@/cart/total`
stands for every file whose path ends in `cart/total`. A wrong guess only runs a test too many.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property

from cadence.evidence.javascript.changed_code import ChangedScripts
from cadence.model.scripts import COMPONENTS, SCRIPTS

_SPECIFIER = re.compile(rb"""\b(?:from|import|require|\w+Actual)\s*\(?\s*["']([^"'\n?]+)""")
_LOADS_UNSEEN = re.compile(
    rb"""["'](?:node:)?(?:child_process|worker_threads|execa|tinyexec)["']"""
    rb"""|import\.meta\.glob|\b(?:require|import)\(\s*[^"'\s]"""
)
"""A process, or a module whose name is computed, may run any of the project's code."""
_ENTRIES = ("", "src", "lib", "src/main")


class Imports:
    """The graph of today's imports."""

    def __init__(self, change: ChangedScripts) -> None:
        self._change, self._node = change, change.node
        self.of = cache(self._imported_by)

    def reached_from(self, paths: Iterable[str]) -> list[str]:
        """These files and all that they import, the nearest first."""
        found = dict.fromkeys(paths)
        waiting = list(found)
        for path in waiting:  # The list grows as files are met.
            waiting += (each for each in self.of(path) if each not in found)
            found.update(dict.fromkeys(self.of(path)))
        return waiting

    def users_of(self, paths: Collection[str], test_files: Collection[str]) -> set[str]:
        """Those of the test files that may load one of these."""
        importers = defaultdict(list)
        users = list(paths)
        for path in self.reached_from(test_files):
            for imported in self.of(path):
                importers[imported].append(path)
            if _LOADS_UNSEEN.search(self._text_of(path)):
                users.append(path)
        for path in users:  # The list grows as importers are met.
            users += importers.pop(path, ())
        return set(users).intersection(test_files)

    def _text_of(self, path: str) -> bytes:
        return (self._change.contents(path) or b"") if path.endswith(SCRIPTS + COMPONENTS) else b""

    def _imported_by(self, path: str) -> list[str]:
        found: list[str] = []
        for specifier in _SPECIFIER.findall(self._text_of(path)):
            found += self._resolved(specifier.decode(errors="replace"), path)
        return list(dict.fromkeys(found))

    def _resolved(self, specifier: str, importer: str) -> Iterator[str]:
        if specifier.startswith("."):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier))
            yield from self._by_stem.get(_stem(target)) or self._entry_of(target.strip("."))
            return
        for name, folder in self._node.folders_by_name.items():
            if f"{specifier}/".startswith(f"{name}/"):
                inside = self._ending_in(specifier.removeprefix(name).strip("/"))
                near = [path for path in inside if path.startswith(folder)]
                yield from near or self._entry_of(folder)
                return
        if not specifier.startswith("node:") and not self._node.is_installed(specifier, importer):
            plain = specifier.lstrip("@~#$/")
            yield from self._ending_in(plain) or self._ending_in(plain.partition("/")[2])

    def _entry_of(self, folder: str) -> list[str]:
        stems = (posixpath.join(folder, entry).strip("/") for entry in _ENTRIES)
        return [path for stem in stems for path in self._by_stem.get(stem, ())]

    def _ending_in(self, tail: str) -> list[str]:
        tail = _stem(tail)
        stems = self._stems_by_last_name.get(posixpath.basename(tail), ()) if tail else ()
        return [p for stem in stems if f"/{stem}".endswith(f"/{tail}") for p in self._by_stem[stem]]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        for path in dict.fromkeys((*self._node.files, *self._change.files)):
            files.setdefault(_stem(path), []).append(path)
        return files

    @cached_property
    def _stems_by_last_name(self) -> dict[str, list[str]]:
        stems: dict[str, list[str]] = {}
        for stem in self._by_stem:
            stems.setdefault(posixpath.basename(stem), []).append(stem)
        return stems


def _stem(path: str) -> str:
    """What all the ways to name a module have in common: `a/b` for `a/b.js` and `a/b/index.ts`."""
    stem = path.rpartition(".")[0] if path.endswith((*SCRIPTS, ".json")) else path
    return "" if stem in ("index", ".") else stem.removesuffix("/index")
