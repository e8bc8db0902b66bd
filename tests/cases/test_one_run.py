"""The first four checks, through `pytest --cadence`."""

import pytest

from tests.cases.catalog import ONE_RUN as CASES
from tests.cases.catalog import PYPROJECT
from tests.support.batch import Batch, selected
from tests.support.repo import Repo


@pytest.fixture(scope="module")
def batch(tmp_path_factory, request):
    repo = Repo(tmp_path_factory.mktemp("batch") / "project")
    return Batch(repo, selected(CASES, request), PYPROJECT)


@pytest.fixture(scope="module")
def plain(batch):
    return batch.repo.pytest()


@pytest.mark.parametrize("name", CASES)
def test_case(name, batch, plain):
    batch.assert_as_expected(name, plain, honest_verdict="passing")
    assert "unknown" not in plain.checks(batch.id(name)).values()


def test_every_check_but_yes_gives_its_reason(plain):
    checks = [check for proof in plain.json["criteria"] for check in proof["checks"].values()]
    assert all(check["result"] == "yes" or check["reason"] for check in checks)
    assert all(check["next"] for check in checks if check["result"] == "no")


def test_an_unproven_criterion_fails_the_run(plain):
    assert (plain.status, plain.json["ok"]) == (1, False)


def test_the_summary_has_a_row_for_each_criterion(plain):
    rows = [line for line in plain.out.splitlines() if line.startswith(("unproven ", "passing "))]
    assert len(rows) == len(CASES)


@pytest.mark.parametrize("name", ["data_file"])
def test_a_data_file_needs_no_changed_line(name, batch, plain):
    assert plain.checks(batch.id(name))["exercised"] == "n/a"


@pytest.mark.parametrize("name", ["beside_a_platform_skip"])
def test_a_new_test_that_is_skipped_here_is_flagged(name, batch, plain):
    [warning] = plain.criterion(batch.id(name))["warnings"]
    assert "may never have run" in warning


@pytest.mark.parametrize(
    "args",
    [
        "-n2 --dist=loadgroup -p no:randomly",
        "--cov=src --cov-context=test --reruns=1 -p randomly -p no:cacheprovider"
        " --import-mode=importlib --assert=plain -s",
        "--cadence-only --strict-markers -W error -p no:asyncio",
    ],
)
def test_other_plugins_and_options_change_no_verdict(args, batch, plain, all_plugins):
    other = batch.repo.pytest(*args.split())
    for name in CASES:
        assert other.checks(batch.id(name)) == plain.checks(batch.id(name)), name
    assert other.criterion(batch.id("rows")) == plain.criterion(batch.id("rows"))


def test_the_command_judges_as_the_plugin_does(batch, plain):
    result = batch.repo.cadence("verify", "coverage", "--json")
    assert result.status == 1
    for name in CASES:
        assert result.checks(batch.id(name)) == plain.checks(batch.id(name)), name
