"""CI judges the changed functions again, whatever the SUMMARY says of them."""

from dataclasses import replace

import pytest

from cadence.engine.recheck.excuses import with_excuses
from cadence.engine.recheck.full import FullRecheck
from cadence.formats.results.summary_compact import expanded
from cadence.model.confirmation import Confirmation
from cadence.model.loop import Waiver
from cadence.model.proof import UnitProof
from cadence.model.recheck import Claims
from tests.support.settled import CODE, forge

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

NOT_RUN = UnitProof(CODE, "refund", 5, "not-run", "no test runs it", (), "Add a test.", True)
VERIFY = ("verify", "phase", "--changed", "--base", "origin/main")
WAIVER = {"gate": "untested-change", "reason": "Agreed", "criterion": ""}


def waiving(**more):
    def edit(data):
        data["waivers"].append(WAIVER | more)
        (gate,) = (gate for gate in data["gates"] if gate["gate"] == WAIVER["gate"])
        gate.update(status="waived", problems=[{"message": NOT_RUN.problem.message, "next": ""}])

    return edit


@pytest.fixture
def work(fresh, monkeypatch, without_units):
    """A settled phase, in which CI finds a function that no test runs."""
    real = FullRecheck._judged
    monkeypatch.setattr(
        FullRecheck, "_judged", lambda *args: replace(real(*args), functions=(NOT_RUN,))
    )
    return fresh


def test_an_untested_function_fails_a_new_phase(work, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = work.cadence(*VERIFY)
    assert result.status == 1
    assert result.out.count("src/price.py:5 refund is not-run: no test runs it.") == 1
    assert "To fix (Cadence),file=src/price.py,line=5::" in result.err


def as_settled_by_0_1_0(data):
    data.update(expanded(data), schemaVersion=3)
    del data["functions"]


@pytest.mark.parametrize(
    ("edit", "status"),
    [
        (waiving(confirmed_by=Confirmation.TERMINAL), 0),
        (as_settled_by_0_1_0, 0),
        (waiving(), 1),
    ],
    ids=["confirmed", "settled by 0.1.0", "unconfirmed"],
)
def test_an_excused_function_is_shown_and_does_not_refuse(work, edit, status):
    forge(work, edit)
    result = work.cadence(*VERIFY, "--json")
    assert result.status == status
    units = result.json["results"][0]["functions"]
    assert [unit["verdict"] for unit in units] == ([] if status else ["not-run"])


def test_a_waiver_covers_only_the_functions_that_it_was_given_for():
    own = Claims("01-01", True, "", True, (), judges_units=True)
    waiver = Waiver("untested-change", "Agreed", confirmed_by=Confirmation.TERMINAL)
    findings = {waiver.gate: (NOT_RUN.problem.message,)}
    later = replace(own, draft="02-01", waivers=(waiver,), files=(CODE,), findings=findings)
    changes = ({"line": 9}, {"name": "refund_all"}, {"path": "src/tax.py"})
    units = with_excuses([replace(NOT_RUN, **each) for each in changes], [own, later])
    assert [unit.refuses for unit in units] == [False, True, True]
