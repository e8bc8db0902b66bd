"""The one judge, on records that a runner with few facts could give."""

import pytest

from cadence.evidence.checks.failed_before import check_reported
from cadence.evidence.checks.inspector import Inspector
from cadence.evidence.checks.outcomes import UserSelection
from cadence.evidence.links.linker import Links
from cadence.evidence.results.base import ReportedOnBase, ReportedOutcome
from cadence.evidence.sources.junit.records import read_record
from cadence.evidence.sources.junit.runner import junit_wording
from cadence.evidence.verdict.judge import Judge, LinkedCriterion
from cadence.hookspecs import Ran
from cadence.model.draft import Criterion
from cadence.model.proof import JOINT_CHECKS, Check, TestProof
from cadence.model.record import Record, RunFault, Test


class ByName(Inspector):
    """Reads a test's four results from its id, such as `yes yes no yes`."""

    wording = junit_wording("01-01")

    def examine(self, test, kind):
        results = zip(JOINT_CHECKS, test.nodeid.split(), strict=True)
        return TestProof(test.nodeid, test.outcome, {name: Check(r) for name, r in results})


def judged(*tests, kind="change", fault=None):
    record = Record({test.nodeid: test for test in tests}, status=0, fault=fault)
    case = LinkedCriterion(Criterion("AC-1", "Halves", kind=kind), Links(list(tests)))
    return Judge(ByName(), record, UserSelection()).judge(case)


def test_one_test_must_meet_the_four_checks_together():
    halves = [Test("yes no yes yes", "passed"), Test("no yes yes yes", "passed")]
    assert judged(*halves).verdict == "unproven"
    proof = judged(*halves, Test("yes yes yes yes", "passed"))
    assert (proof.verdict, proof.tests[0].nodeid) == ("proven", "yes yes yes yes")


@pytest.mark.parametrize(("kind", "result"), [("change", "yes"), ("keep", "no")])
def test_only_keep_needs_every_test_to_hold_on_the_base(kind, result):
    tests = [Test("yes yes no yes", "passed"), Test("yes yes yes yes", "passed")]
    assert judged(*tests, kind=kind).checks["failed_before"].result == result


def test_the_runner_supplies_the_words():
    assert judged().checks["linked"].next_step == "Put `AC-1` in the title of a test."
    check = judged(Test("yes yes yes yes", "xfailed")).checks["passed"]
    assert check.reason == "`yes yes yes yes` is an expected failure"
    assert check.next_step == "Make it pass, and remove the mark."


def test_a_title_is_set_off_from_the_reason_that_follows_it():
    check = judged(Test("yes yes no yes", "passed")).checks["failed_before"]
    assert check.reason.startswith("`yes yes no yes`: ")


def test_a_reported_test_that_passes_on_the_base_is_pointed_to_keep():
    found = ReportedOnBase(ReportedOutcome.PASSED)
    refused, kept = check_reported("change", found), check_reported("keep", found)
    assert (refused.result, refused.how, kept.result, kept.how) == ("no", "passed", "n/a", "passed")
    assert refused.next_step.endswith("If this is old behaviour, add `- kind: keep`.")


def test_a_fault_of_the_run_refuses_a_test_that_passed():
    proof = judged(Test("yes yes yes yes", "passed"), fault=RunFault("it died", "Run it."))
    assert proof.checks["passed"] == Check("no", "it died", "Run it.")


def junit_record(folder, status, cases):
    report = folder / "report.xml"
    report.write_text(f'<testsuite name="a">{cases}</testsuite>')
    return read_record(Ran(status, "", folder), [report])


def test_a_junit_report_becomes_a_record(tmp_path):
    failure = f'<failure type="assert" message="no {tmp_path / "data"}"/>'
    record = junit_record(
        tmp_path, 1, f'<testcase name="b"/><testcase name="b">{failure}</testcase>'
    )
    assert {name: test.outcome for name, test in record.tests.items()} == {
        "a::b": "passed",
        "a::b[2]": "failed",
    }
    found = record.tests["a::b[2]"].failure
    assert (str(found), found.is_assertion, record.fault) == ("no data", True, None)


def test_an_exit_status_that_no_test_explains_is_a_fault(tmp_path):
    fault = junit_record(tmp_path, 3, '<testcase name="b"/>').fault
    assert fault.message == "`junit.command` exits 3, for a reason that its report omits"
