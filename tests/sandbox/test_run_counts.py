"""How often each test runs, and in how many processes. Runs are counted, and never timed."""

from collections import Counter

import pytest

from cadence.formats.results.journal import read_journal
from cadence.sandbox.sandbox import Sandbox
from cadence.workspace.runner import Runner
from tests.support.branch import branch, needs_landlock, row, verify

pytestmark = needs_landlock
OLD = "".join(f"def f{n}(x):\n    return x\n" for n in range(3))
NEW = "".join(
    f"def f{n}(x):\n    if x > {n}:\n        return x * 2\n    return x + 1\n" for n in range(3)
)
TESTS = "import shop\n" + "".join(
    f"def test_{n}():\n    assert shop.f{n}(1000) == 2000\n    assert shop.f{n}({n}) == {n + 1}\n"
    for n in range(3)
)


@pytest.fixture
def counts(monkeypatch):
    """Of pytest's starts and each test's runs. As with slow tests, no survivors are looked for."""
    found = Counter()
    pytest_command = Runner.pytest_command

    def starting(runner, folder):
        found["starts"] += 1
        return pytest_command(runner, folder)

    def reading(folder):
        record = read_journal(folder)
        found.update(test.name for test in record.tests.values() if test.started)
        return record

    monkeypatch.setattr(Runner, "pytest_command", starting)
    monkeypatch.setattr("cadence.workspace.runner.read_journal", reading)
    monkeypatch.setattr("cadence.sandbox.sandbox.read_journal", reading)
    monkeypatch.setattr("cadence.evidence.verdict.mutation._EFFORT_FOR_SURVIVORS", 0)
    return found


def test_a_test_that_catches_the_base_runs_six_times(repo, counts):
    """The suite, the control, the base twice, the control again, and one mutant."""
    # Together these two keep a thread and a port, which must not cost a process for each run.
    plugins = "[pytest]\naddopts = -p xdist -p rerunfailures\n"
    base = {"shop.py": OLD, "pytest.ini": plugins}
    result = verify(branch(repo, base, {"shop.py": NEW, "test_shop.py": TESTS}))
    assert [unit["verdict"] for unit in result.json["functions"]] == ["proven"] * 3
    assert counts == {"starts": 3, "test_0": 6, "test_1": 6, "test_2": 6}


@pytest.mark.parametrize(
    ("old", "check"),
    [("7", "== 7"), ("5", "is not None")],
    ids=["a-guard", "a-hollow-check"],
)
@pytest.mark.usefixtures("without_units")
def test_the_base_must_fail_thrice_if_no_mutant_fails_alike(repo, monkeypatch, old, check):
    """The last line fails on the base twice. It keeps no state that we can see."""
    runs, counter = [], repo.root.parent / "runs"
    counter.write_text("0")
    prepare = Sandbox.prepare

    def counting(sandbox, variant, conditions, reset=True):
        runs.extend([variant] if variant.has_base_code and reset else [])
        counter.write_text(str(len(runs) if variant.has_base_code else 0))
        prepare(sandbox, variant, conditions, reset)

    monkeypatch.setattr(Sandbox, "prepare", counting)
    test = f"""
        import shop
        def test_total():
            assert shop.total(3) {check}
            assert int(open({str(counter)!r}).read()) not in (1, 2)
    """
    base = {"shop.py": f"def total(n):\n    return {old}\n"}
    head = {"shop.py": "def total(n):\n    return 2 * n + 1\n", "test_shop.py": test}
    result = verify(branch(repo, base, head))
    before = row(result, "test_total")["checks"]["failed_before"]
    assert (result.status, before["result"], "flaky" in before["reason"]) == (1, "unknown", True)


def test_the_base_is_not_run_where_it_is_the_control(repo, counts):
    result = verify(branch(repo, {"shop.py": NEW}, {"test_shop.py": TESTS}))
    assert result.status == 0, result.text
    assert counts == {"starts": 2, "test_0": 3, "test_1": 3, "test_2": 3}


def test_a_slow_test_meets_no_mutant_for_another_criterion(repo, counts):
    """`test_0` misses them all. `test_1` catches the first, and then only repeats that."""
    shop = "def price(n):\n    return n * 3 + 1\n"
    tests = "import shop, time\n" + "".join(
        f"def test_{n}():\n    time.sleep(0.06)\n    assert shop.price(2) {check}\n"
        for n, check in enumerate(["is not None", "== 7"])
    )
    result = verify(branch(repo, {"shop.py": ""}, {"shop.py": shop, "test_shop.py": tests}))
    hollow, sound = row(result, "test_0"), row(result, "test_1")
    assert (hollow["verdict"], sound["verdict"]) == ("unproven", "proven")
    assert hollow["mutants"] > 3
    assert counts["test_1"] == 8
