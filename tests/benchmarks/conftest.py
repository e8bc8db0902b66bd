import importlib
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

REPLAY = Path(__file__).parents[2] / "benchmarks/replay"


@pytest.fixture
def replay(monkeypatch):
    """The benchmark's modules have plain names, so they must not stay imported."""
    monkeypatch.syspath_prepend(REPLAY)
    # The plugin can only be imported inside a replayed run of pytest.
    names = [path.stem for path in REPLAY.glob("*.py") if path.stem != "outcomes_plugin"]
    yield SimpleNamespace(**{name: importlib.import_module(name) for name in names})
    for name in names:
        del sys.modules[name]
