import pytest

from tests.support.agent import HOSTS, Agent


@pytest.fixture(params=HOSTS)
def agent(request, repo):
    return Agent(request.param, repo.root)


@pytest.fixture
def claude(repo):
    return Agent("claude-code", repo.root)


@pytest.fixture
def codex(repo):
    return Agent("codex", repo.root)


@pytest.fixture
def log(repo):
    return repo.root / ".cadence/local/hooks/errors.log"


@pytest.fixture(autouse=True)
def _no_fault_goes_unseen(request, tmp_path):
    """A hook swallows its own faults, so silence alone does not show that it worked."""
    yield
    if "log" not in request.fixturenames:
        assert [path.read_text() for path in tmp_path.glob("*/.cadence/local/hooks/*.log")] == []
