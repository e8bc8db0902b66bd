"""Ids and titles in the names that other runners give their tests."""

import pytest

from cadence.evidence.sources.junit.titles import claims_of, is_named, written

SUBTEST = "example.org/m::TestHalf/odd_numbers/AC-1:_rounds_down"


@pytest.mark.parametrize(
    ("title", "ids"),
    [
        ("TestHalf/AC-1:_halves", {"AC-1"}),
        ("TestHalf/AC-1_halves#01", {"AC-1"}),
        ("TestHalf/halves_(AC-1,_AC-2)", {"AC-1", "AC-2"}),
        ("TestHalf/01-01/AC-2:_rounds", {"01-01/AC-2"}),
        ("TestHalf/rounds_01-01/AC-2", {"01-01/AC-2"}),
        ("TestHalf/range_1-5/AC-3", {"AC-3"}),
        ("TestAC1_Halves/odd", {"AC-1"}),
        ("01-01/AC-2", {"01-01/AC-2"}),
        ("TestHalf/MAC-1_and_HVAC-2", set()),
        ("opens https://example.org/AC-1", set()),
    ],
)
def test_claims(title, ids):
    assert claims_of([title]) == ids


def test_a_subtest_is_named_by_its_title_or_a_test_around_it():
    right = ("TestHalf", "TestHalf/odd_numbers", "AC-1: rounds down", "example.org/m")
    selectors = (*right, "TestHal", "odd", "example.org")
    assert tuple(selector for selector in selectors if is_named(SUBTEST, selector)) == right


def test_a_subtest_is_found_in_its_source():
    source = b'func TestHalf() {\n\tt.Run("AC-1: rounds down", func() {\n\t\tcheck()\n\t})\n}\n'
    found = written("m_test.go", source, SUBTEST.rpartition("::")[2])
    assert (found.line, found.text.count("\n")) == (2, 2)
