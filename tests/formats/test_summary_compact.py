"""Version 4 of a SUMMARY tells each reader what version 3 did, in far fewer lines."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from cadence.errors import FormatError
from cadence.formats.results.summary import parse_summary, with_confirmation, with_hash
from cadence.formats.results.summary_claims import parse_claims
from cadence.formats.results.summary_compact import compacted
from cadence.formats.results.summary_view import parse_account
from cadence.formats.results.summary_weak_spots import leads_in
from cadence.formats.text import compact_json, versioned_json
from cadence.model.confirmation import Confirmation
from tests.formats.sampling import SAMPLES
from tests.formats.test_samples import open_summary

RELEASED = SAMPLES / "0.1.0/cadence/phases/01-shipping/01-01-SUMMARY.json"
NEWEST = SAMPLES / "0.2.0/cadence/phases/01-shipping/01-01-SUMMARY.json"
OUR_OWN = sorted(Path(__file__).parents[2].glob(".cadence/phases/0[1-3]-*/*-SUMMARY.json"))


def both_versions(path, edit=lambda data: None):
    """The texts of versions 3 and 4, with the sections that the oldest files lack."""
    data = {"functions": [], "confirmation": None, "changed": []} | json.loads(path.read_bytes())
    edit(data)
    return versioned_json.dumps(with_hash(data)), compact_json.dumps(with_hash(compacted(data)))


def assert_read_alike(long, compact):
    for read in (parse_summary, leads_in):
        assert read(compact, "") == read(long, "")
    claims = parse_claims(compact, "")
    assert claims == replace(parse_claims(long, ""), digest=claims.digest)
    account = parse_account(long, "")
    units = tuple(replace(unit, tests=()) for unit in account.report.functions)
    expected = replace(account, report=replace(account.report, functions=units))
    assert parse_account(compact, "") == expected


@pytest.mark.parametrize("path", [RELEASED, *OUR_OWN], ids=lambda path: path.parent.name)
def test_a_real_summary_opens_whole_and_reads_alike_when_it_is_cut(path):
    open_summary(path.read_text("utf-8"), str(path))
    long, compact = both_versions(path)
    assert_read_alike(long, compact)
    assert compact.count("\n") < long.count("\n") / 3


def test_what_is_unusual_is_kept():
    def edit(data):
        data["meanings"]["AC-1"]["text"] = "Edited under a waiver"
        tests = data["criteria"][0]["tests"]
        first = tests[0] = tests[0] | {"nodeid": "test_a.py::test_a[1]", "helpers": "1a2b"}
        tests.append(first | {"nodeid": "test_a.py::test_a[2]", "helpers": "", "source": None})
        tests.append(first | {"nodeid": "test_a.py::test_a[3]", "outcome": "skipped"})

    assert_read_alike(*both_versions(RELEASED, edit))


def test_the_sample_of_version_4_opens_whole():
    text = NEWEST.read_text("utf-8")
    claims, account = parse_claims(text, ""), parse_account(text, "")
    assert claims.is_intact and claims.judges_units and claims.pins_expectations
    assert sorted(len(test.passed) for test in claims.criteria[0].tests) == [1, 2]
    assert claims.meanings["AC-3"] == {"text": account.terms["AC-3"], "kind": "change"}
    assert claims.meanings["AC-1"]["example 1"].endswith(">>> fee(50)\n0")
    assert [(unit.name, unit.verdict) for unit in account.report.functions] == [("fee", "proven")]
    assert [(each.line, each.criteria) for each in account.changed] == [(2, ("AC-1",))]


@pytest.mark.parametrize("section", ["functions", "confirmation"])
def test_version_4_cannot_pass_for_what_0_1_0_wrote(section):
    data = json.loads(NEWEST.read_bytes())
    del data[section]
    with pytest.raises(FormatError, match="is damaged"):
        parse_claims(json.dumps(with_hash(data)), "")


@pytest.mark.parametrize("text", both_versions(RELEASED), ids=["3", "4"])
def test_a_confirmation_changes_only_its_own_lines(text):
    confirmed = with_confirmation(text, "", Confirmation.TERMINAL, "2026-01-01T00:00:00Z")
    gone = set(text.splitlines()) - set(confirmed.splitlines())
    assert [line for line in gone if "confirmation" not in line and '"value"' not in line] == []
    claims = parse_claims(confirmed, "")
    assert (claims.is_intact, claims.digest) == (True, parse_claims(text, "").digest)
    assert claims.confirmed_later is Confirmation.TERMINAL
