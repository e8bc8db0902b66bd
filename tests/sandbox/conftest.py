import pytest


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """So that a sandbox that fails harms nothing real."""
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    return folder
