"""`--cadence-shard=K/N`: which of the tests are this machine's."""

from __future__ import annotations

import re
from collections import Counter

import pytest

MOST_SHARDS = 1000


def parse(text: str) -> tuple[int, int]:
    """K and N from `K/N`. Raises `pytest.UsageError` for anything else."""
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]) <= MOST_SHARDS:
        raise pytest.UsageError(
            f"--cadence-shard takes K/N, such as 2/4, with 1 <= K <= N <= {MOST_SHARDS}: {text!r}"
        )
    return int(found[1]), int(found[2])


class ShardSplit:
    """Deals out whole files, since tests in one may share fixtures or depend on their order."""

    def __init__(self, text: str) -> None:
        self._number, self._count = parse(text)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        sizes = Counter(map(_file, items))
        loads, ours = [0] * self._count, set()
        # The largest file first, each to the shard with the fewest tests. Every machine agrees.
        for file in sorted(sizes, key=lambda file: (-sizes[file], file)):
            lightest = loads.index(min(loads))
            loads[lightest] += sizes[file]
            if lightest == self._number - 1:
                ours.add(file)
        config.hook.pytest_deselected(items=[item for item in items if _file(item) not in ours])
        items[:] = [item for item in items if _file(item) in ours]


def _file(item: pytest.Item) -> str:
    return item.nodeid.partition("::")[0]
