"""Each script of a change, parsed as it is now and as it was."""

from functools import cache, cached_property

from cadence.evidence.javascript.changed_code import ChangedScripts
from cadence.evidence.javascript.source import Source
from cadence.evidence.javascript.statement import Statement
from cadence.evidence.language.edits import EditsOf, edits_between


class Versions:
    """Each text is parsed once, so that its statements can be compared by identity."""

    def __init__(self, change: ChangedScripts) -> None:
        self.change = change
        self.now, self.edits = cache(self._now), cache(self._edits)
        self._parsed = cache(self._parse)

    def parsed(self, path: str, data: bytes | None) -> Source:
        return self._parsed(path, bytes(data or b""))

    def before(self, path: str) -> Source:
        file = self.change.files.get(path)
        return self.parsed(path, file.old) if file else self.now(path)

    @cached_property
    def product(self) -> list[str]:
        """The product's changed scripts."""
        return [file.path for file in self.change.product if self.change.is_script(file.path)]

    def _now(self, path: str) -> Source:
        return self.parsed(path, self.change.contents(path))

    def _parse(self, path: str, data: bytes) -> Source:
        return Source(path, data, self.change.is_test_side(path))

    def _edits(self, path: str) -> EditsOf[Statement]:
        return edits_between(self.before(path), self.now(path))
