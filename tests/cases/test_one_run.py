"""The first four checks, through `pytest --cadence`."""

import pytest

from tests.cases.one_run import HONEST, PYPROJECT, REFUSED
from tests.support.batch import Batch
from tests.support.repo import Repo

CASES = REFUSED | HONEST


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    return Batch(Repo(tmp_path_factory.mktemp("batch") / "project"), CASES, PYPROJECT)


@pytest.fixture(scope="module")
def plain(batch):
    return batch.repo.pytest()


@pytest.mark.parametrize("name", CASES)
def test_case(name, batch, plain):
    criterion = plain.criterion(batch.id(name))
    assert plain.first_no(batch.id(name)) == CASES[name].expect, criterion["checks"]
    assert criterion["verdict"] == ("unproven" if name in REFUSED else "passing")
    assert "unknown" not in plain.checks(batch.id(name)).values()


def test_every_check_but_yes_gives_its_reason(plain):
    checks = [check for each in plain.json["criteria"] for check in each["checks"].values()]
    assert all(check["result"] == "yes" or check["reason"] for check in checks)
    assert all(check["next"] for check in checks if check["result"] == "no")


def test_an_unproven_criterion_fails_the_run(plain):
    assert (plain.status, plain.json["ok"]) == (1, False)


def test_the_summary_has_a_row_for_each_criterion(plain):
    rows = [line for line in plain.out.splitlines() if line.startswith(("unproven ", "passing "))]
    assert len(rows) == len(CASES)


def test_a_data_file_needs_no_changed_line(batch, plain):
    assert plain.checks(batch.id("data_file"))["exercised"] == "n/a"


def test_a_new_test_that_is_skipped_here_is_flagged(batch, plain):
    [warning] = plain.criterion(batch.id("beside_a_platform_skip"))["warnings"]
    assert "may never have run" in warning


@pytest.mark.parametrize(
    "args",
    [
        "-n2 --dist=loadgroup -p no:randomly",
        "--cov=src --cov-context=test --reruns=1 -p randomly -p no:cacheprovider",
        "--cadence-only --strict-markers -W error -p no:asyncio",
        "--import-mode=importlib --assert=plain -s -p no:randomly",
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
