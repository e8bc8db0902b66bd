"""All the checks, through settle."""

from functools import cache

import pytest

from tests.cases.catalog import FULL_PROOF as CASES
from tests.cases.catalog import GROUP_OF, PYPROJECT
from tests.cases.catalog.features import NEEDS_ITS_NEIGHBOUR
from tests.support.batch import Batch, selected
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_units


@pytest.fixture(scope="module")
def settle_group(tmp_path_factory, request):
    """Makes a project of one module of the catalog, and settles it, when that is first needed.

    One project for all would take longer, since each run scans all of its files.
    """
    wanted = selected(CASES, request)

    @cache
    def settle(group):
        cases = {name: case for name, case in group.CASES.items() if name in wanted}
        batch = Batch(Repo(tmp_path_factory.mktemp("batch") / "project"), cases, PYPROJECT)
        before = batch.repo.snapshot()
        with skipping_units():
            result = batch.repo.settle()
        assert batch.repo.snapshot() == before
        return batch, result

    return settle


@pytest.fixture
def batch(name, settle_group):
    return settle_group(GROUP_OF[name])[0]


@pytest.fixture
def settled(name, settle_group):
    return settle_group(GROUP_OF[name])[1]


@pytest.mark.parametrize("name", CASES)
def test_case(name, batch, settled):
    batch.assert_as_expected(name, settled, honest_verdict="proven")


@pytest.mark.parametrize(
    ("name", "how"),
    [("plain", "assertion"), ("crash_fixed", "exception"), ("new_module", "import")],
)
def test_it_records_how_a_test_failed_before(name, how, batch, settled):
    assert settled.criterion(batch.id(name))["checks"]["failed_before"]["how"] == how


@pytest.mark.parametrize("name", ["not_none"])
def test_a_survivor_is_a_small_diff(name, batch, settled):
    diffs = [survivor["diff"] for survivor in settled.criterion(batch.id(name))["survivors"]]
    assert "- return x * 3\n+ return x + 3" in diffs


@pytest.mark.parametrize("name", ["new_row_in_a_long_signature"])
def test_old_lines_of_a_changed_statement_are_not_mutated(name, batch, settled):
    """The test uses neither default, so a mutant of the old `a=7` would survive too."""
    survivors = settled.criterion(batch.id(name))["survivors"]
    assert [survivor["diff"] for survivor in survivors] == ["- b=0,\n+ b=1,"]


def test_a_weak_test_is_refused_twice_and_the_lines_that_it_leaves_are_listed(repo):
    """No test runs the last line of `crash_fixed` either, but that did not change."""
    Batch(repo, {name: CASES[name] for name in ("not_empty", "crash_fixed")})
    result = repo.settle()
    assert (result.status, result.refused) == (1, ["evidence-floor", "untested-change"])
    assert not list(repo.root.glob(".cadence/**/*SUMMARY*"))
    unreached = [(line["path"], line["line"]) for line in result.json["unreached"]]
    assert unreached == [("src/m_not_empty.py", 3)]


@pytest.mark.usefixtures("without_units", "without_survivors")
def test_a_test_may_need_the_one_before_it(repo):
    Batch(repo, NEEDS_ITS_NEIGHBOUR)
    assert repo.settle().criterion()["verdict"] == "proven"


@pytest.mark.usefixtures("without_units", "without_survivors")
def test_without_fork_the_verdicts_are_the_same(repo, monkeypatch):
    cases = {name: CASES[name] for name in ("not_none", "new_module")}
    Batch(repo, cases)
    monkeypatch.delattr("os.fork")
    result = repo.settle()
    assert [proof["verdict"] for proof in result.json["criteria"]] == ["unproven", "proven"]
