"""Lays instrumented versions of the scripts that matter over a variant."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from cadence.evidence.change.diff import Change
from cadence.evidence.javascript.instrument import instrumented
from cadence.sandbox.variant import Variant
from cadence.workspace.node.packages import is_tool_settings

_MOST_UNCHANGED_FILES = 30
"""Of the product, for each file of tests. The nearest by their imports are followed."""
_MOST_BYTES = 500_000
"""A larger script is generated, and would take seconds to read."""


class Probes:
    """Knows which scripts are instrumented, and which text each `version` in a journal stands for.

    The set only grows, so that a runner need not compile a file again for the next variant.
    """

    def __init__(self, change: Change) -> None:
        self._change = change
        self._paths = {file.path for file in change.product if change.is_script(file.path)}
        self._instrumented = cache(self._instrument)
        self.paths_by_version: dict[str, str] = {}
        self.current: set[str] = set()
        """The versions that the latest variant has. Any other was left over from an earlier one."""

    def follow(self, test_files: Iterable[str]) -> None:
        """From now on, follow these tests, their helpers, and the product's code near them."""
        change = self._change
        for test_file in test_files:
            near = list(
                filter(change.is_script, change.javascript.imports.reached_from([test_file]))
            )
            self._paths.update(filter(change.is_test_side, near))
            self._paths.update(list(filter(change.is_product, near))[:_MOST_UNCHANGED_FILES])

    def laid_over(self, variant: Variant) -> Variant:
        files, self.current = dict(variant.files), set()
        for path in sorted(self._paths.union(filter(self._change.is_script, variant.files))):
            data = files[path] if path in files else self._change.contents(path)
            is_small = data and (len(data) <= _MOST_BYTES or path in self._change.files)
            if data and is_small and not is_tool_settings(path):
                version, files[path] = self._instrumented(path, bytes(data))
                self.current.add(version)
        return replace(variant, files=files)

    def _instrument(self, path: str, data: bytes) -> tuple[str, bytes]:
        # The runtime tells from its start whether a call has run the product.
        role = "product" if self._change.is_product(path) else "test"
        version = f"{role} {hashlib.sha256(path.encode() + data).hexdigest()[:12]}"
        self.paths_by_version[version] = path
        return version, instrumented(self._change.javascript.parsed(path, data), version)
