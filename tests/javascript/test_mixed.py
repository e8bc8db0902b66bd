"""A Python service with a front end: one DRAFT, one report, and one recheck."""

import pytest

from tests.javascript.support import install, manifest, needs_node, verdicts
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_replay, skipping_survivors

pytestmark = needs_node
WORK = {
    "src/shop.py": "def fee(total):\n    return 0 if total >= 50 else 5\n",
    "tests/test_shop.py": """
        import pytest
        from shop import fee

        @pytest.mark.ac("AC-1", "AC-3")
        def test_fee():
            assert fee(50) == 0
        """,
    "web/badge.js": 'exports.badge = (p) => (p === 1 ? "urgent" : "normal");',
    "web/badge.test.js": """
        const { badge } = require("./badge");
        test("AC-2 AC-3: the first is [urgent]", () => {
          expect(badge(1)).toBe("urgent");
        });
        """,
}


@pytest.fixture(scope="module")
def settled(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("mixed"))
    install(repo, "web")
    files = {"src/shop.py": "def fee(total):\n    return 5\n", "web/package.json": manifest("jest")}
    repo.base({**files, ".gitignore": "__pycache__/\nnode_modules\n"})
    repo.git("checkout", "-qb", "work")
    repo.approved("", "", '- values: 50, "urgent"', files="`src/`, `tests/`, `web/`").write(WORK)
    with skipping_survivors(), skipping_replay():
        result = repo.settle()
        repo.commit()
        yield repo, result


def test_each_criterion_is_proven_by_its_own_runner_and_one_may_use_both(settled):
    _, result = settled
    assert result.status == 0, result.text
    assert [each["verdict"] for each in result.json["criteria"]] == ["proven"] * 3
    assert verdicts(result) == {"fee": "proven", "badge": "proven"}


def test_ci_proves_it_again(settled):
    result = settled[0].cadence("verify", "branch", "--base", "main")
    assert result.status == 0, result.text
    assert result.out.count("proven") >= 3


def test_shards_hold_only_pytests_tests_so_the_last_job_runs_the_others(settled):
    repo, shards = settled[0], ("--shards", ".cadence/local/shards")
    assert repo.plain_pytest("--cadence-shard=1/1", "--cadence-base=main").returncode == 0
    for command in (("branch", "--base", "main"), ("phase", "--all")):
        result = repo.cadence("verify", *command, *shards)
        assert result.status == 0, result.text


def test_a_settled_test_that_is_gutted_drifts(settled):
    repo, _ = settled
    repo.edit("web/badge.test.js", 'expect(badge(1)).toBe("urgent")', "badge(1)")
    result = repo.cadence("verify", "phase", "--all")
    repo.git("checkout", "web")
    assert result.status == 1
    assert "asserts nothing" in result.out
