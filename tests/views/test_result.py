"""What a reviewer reads first, and how much else is shown."""

from dataclasses import replace

from cadence.model.draft import Criterion
from cadence.model.proof import (
    CHECKS,
    YES,
    Check,
    CriterionProof,
    Excerpt,
    Problem,
    Report,
    Suite,
    Survivor,
    TestProof,
    UnitProof,
)
from cadence.model.recheck import (
    BranchVerified,
    ClaimedCriterion,
    PhaseResult,
    PhasesVerified,
    Rechecked,
)
from cadence.views.proof.branch import branch_result
from cadence.views.proof.github import annotations
from cadence.views.proof.markdown import job_summary
from cadence.views.proof.phases import phases_lines
from cadence.views.proof.review import report_result
from cadence.views.proof.terminal import result_lines

FEE = UnitProof("shop.py", "fee", 1, "proven", "a new test notices a fault")
DROP = UnitProof("shop.py", "drop", 90, "not-run", "no test runs it", (), "Add a test.", True)


def proof(name, **checks):
    checks = dict.fromkeys(CHECKS, YES) | checks
    test = TestProof(name, "passed", checks, Excerpt("test_shop.py", 3, ""))
    return CriterionProof(Criterion(name, "Free shipping"), checks, (test,))


PROVEN = proof("t::fee")
GUARD = proof("t::old", failed_before=Check("no", "it passes on the base", how="passed"))
HOLLOW = proof("t::hollow", sensitive=Check("no", "it notices nothing", "Assert a value."))


def result_of(ok, *criteria, draft=None, **facts):
    report = Report(draft, "abc", criteria, True, **{"suite": Suite(9), "unrun": (), **facts})
    return report_result(report, ok, "proven")


def shown(result):
    return "\n".join(result_lines(result))


def test_a_refusal_leads_with_what_to_fix_and_tabulates_only_what_fell_short():
    result = result_of(False, GUARD, HOLLOW, PROVEN, functions=(FEE, DROP))
    assert shown(result).splitlines() == [
        "Refused, with 1 thing to fix.",
        "",
        "To fix:",
        "  shop.py:90 drop is not-run: no test runs it.",
        "    Next: Add a test.",
        "",
        "Changed functions (1 proven, 1 not-run):",
        "  not-run: drop",
        "  proven: fee",
        "",
        "Tests (1 guard, 1 unproven, 1 proven; a guard passes on the base too):",
        "proven  t::fee",
        "guard   t::old",
        "",
        "What fell short:",
        "verdict   passed  asserted  exercised  failed_before  sensitive  test",
        "unproven  yes     yes       yes        yes            no         t::hollow",
        "  t::hollow: `sensitive` is no: it notices nothing.",
        "    Next: Assert a value.",
        "",
        "Refused. Changes since abc: 1 guard, 1 unproven, 1 proven; 1 untested function; "
        "the suite ran 9 tests.",
    ]


def test_a_hollow_test_must_be_fixed_unless_another_carries_the_change():
    assert len(result_of(False, HOLLOW, GUARD, errors=(Problem("No proof."),)).fixes) == 2
    assert len(result_of(False, HOLLOW, functions=(DROP,)).fixes) == 1
    assert len(result_of(False, HOLLOW, PROVEN, draft="01-01").fixes) == 1
    carried = result_of(True, HOLLOW, PROVEN)
    assert (carried.fixes, carried.headline) == ((), "OK, with 1 thing worth a look")
    assert "failed_before" not in shown(result_of(True, PROVEN, GUARD))


def test_a_change_that_needs_no_test_does_not_read_as_a_failure():
    lines = shown(result_of(True, functions=(replace(FEE, verdict="exempt"),))).splitlines()
    assert lines[0] == "OK, with nothing to fix."
    assert lines[-1] == "OK. Changes since abc: no new test is required; the suite ran 9 tests."


def test_doubts_are_few_and_every_surface_has_the_same():
    survivors = [
        Survivor("shop.py", line, "a", f"fault_{line}_{n}", "Add a case.")
        for line in range(2, 8)
        for n in range(4)
    ]
    unrun = tuple(Excerpt("shop.py", line, f"step_{line}()") for line in range(10, 40))
    tested = replace(PROVEN, survivors=tuple(survivors))
    result = result_of(True, tested, functions=(FEE,), unrun=unrun)
    assert result.headline == "OK, with 4 things worth a look"
    for text in (shown(result), job_summary(result, "."), "\n".join(annotations(result, "."))):
        faults = [each.after for each in survivors if each.after in text]
        assert faults == ["fault_2_0", "fault_3_0", "fault_4_0"]
        assert ("and 29 more lines" in text, text.count("step_")) == (True, 1)


def phase(number, status):
    checked = Rechecked(PROVEN.criterion, ClaimedCriterion("AC-1", "proven", True), status)
    return PhaseResult(f"{number}-work", f"{number}-01", "D.md", "S.json", (checked,))


def test_a_branch_lists_all_its_functions_together_and_only_counts_old_phases():
    new = replace(phase(2, "proven"), base="abc", functions=(FEE,))
    tested = replace(PROVEN, survivors=(Survivor("shop.py", 2, "a", "b", "Add a case."),))
    new = replace(new, criteria=(replace(new.criteria[0], proof=tested),))
    phases = PhasesVerified("changed", (phase(1, "holds"), new), True)
    report = Report(None, "abc", (), True, suite=Suite(9), functions=(DROP,), unrun=())
    verified = BranchVerified(report, False, phases)
    text = shown(branch_result(verified, "proven"))
    assert text.startswith("Refused, with 1 thing to fix.")
    assert "Changed functions (1 proven, 1 not-run):" in text and text.count("Changed f") == 1
    assert ("1-work" in text, "2-work" in text, "1 holds, 1 proven" in text) == (False, True, True)

    overridden = branch_result(replace(verified, override="cadence-waive"), "proven")
    assert overridden.headline == "Overridden by the label cadence-waive, with 1 thing not fixed"
    assert [line.split()[0] for line in annotations(overridden, ".")] == ["::warning", "::notice"]


def test_many_settled_phases_leave_room_for_the_one_that_was_waived():
    results = (*(phase(number, "holds") for number in range(50)), phase(50, "waived"))
    lines = "\n".join(phases_lines(PhasesVerified("all", results, True))).splitlines()
    assert lines[0] == "OK, with 1 thing worth a look."
    assert "  t::fee Free shipping is waived." in lines[:8]
    assert len(lines) < 25 and lines[-1].startswith("OK. 51 phases; criteria: 50 hold, 1 waived.")
