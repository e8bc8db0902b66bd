import pytest

from cadence.engine import settle
from cadence.model.proof import CHECKS, YES, CriterionProof, Report, Suite
from tests.support.work import model_server


@pytest.fixture
def server(monkeypatch):
    with model_server(monkeypatch) as running:
        yield running


@pytest.fixture
def proven(monkeypatch):
    """For gates that do not look at the proof: skip the run of pytest, and call it all proven."""

    def prove(project, draft, contract, change, progress):
        criteria = (CriterionProof(each, dict.fromkeys(CHECKS, YES)) for each in draft.criteria)
        return Report(draft.id, change.base, tuple(criteria), full=True, suite=Suite(0))

    monkeypatch.setattr(settle, "_prove", prove)
