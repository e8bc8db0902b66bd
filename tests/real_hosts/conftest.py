import pytest

from tests.real_hosts import harness


def start(kind, tmp_path):
    if reason := harness.why_unavailable():
        pytest.skip(reason)
    return kind(tmp_path / f"home-{kind.name}")


@pytest.fixture
def claude(tmp_path):
    return start(harness.ClaudeCode, tmp_path)


@pytest.fixture
def codex(tmp_path):
    return start(harness.Codex, tmp_path)


@pytest.fixture(params=[harness.ClaudeCode, harness.Codex], ids=lambda kind: kind.name)
def host(request, tmp_path):
    return start(request.param, tmp_path)
