import os

import pytest

from cadence.engine.extensions.plugins import reviewer
from cadence.model.config import ReviewerSettings


@pytest.fixture
def find(monkeypatch, tmp_path):
    """Finds a reviewer, out of reach of the user's own keys, settings and hosts."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC", "OPENAI", "CLAUDE", "CODEX")) or "proxy" in name.lower():
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    return lambda **keys: reviewer(ReviewerSettings(**keys))
