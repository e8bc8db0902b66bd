import pytest

from tests.support.settled import clone, first_phase


@pytest.fixture(scope="session")
def origin(tmp_path_factory):
    return first_phase(tmp_path_factory.mktemp("origin"))


@pytest.fixture
def fresh(origin, tmp_path):
    """A fresh clone of the branch that settled 01-01."""
    return clone(origin, tmp_path / "clone")
