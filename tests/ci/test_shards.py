"""Real sharded runs on separate clones, and the merge of their records."""

import shutil
from dataclasses import replace

import pytest

from cadence.formats.results.shard import dump_shard, parse_shard
from cadence.model.record import Failure, Frame, Read, Record, Test, Uncollected
from cadence.workspace.runner import Runner
from tests.support.branch import branch
from tests.support.settled import CODE, NEW_CODE, NEW_TESTS, SECOND, TESTS, clone, forge

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

RECORDS = ".cadence/local/shards"
SECOND_RECORD = "records/job2/shard-2-of-3.json"
TAX_TEST = """\
import pytest
from price import tax

@pytest.mark.ac("AC-1")
def test_tax():
    assert tax(50) == 10
"""


@pytest.fixture(scope="module")
def sharded(origin, tmp_path_factory):
    """01-01 is settled and 02-01 is open. Their tests fall to different machines."""
    folder = tmp_path_factory.mktemp("sharded")
    repo = clone(origin, folder / "author").approved(path=SECOND)
    code = f"{NEW_CODE}def tax(total):\n    return total // 5\n"
    repo.write({CODE: code, "tests/test_tax.py": TAX_TEST}).commit()
    runs = {1: (["-p", "xdist.plugin", "-n1"], "3 passed"), 2: ([], "1 passed"), 3: ([], "4 desel")}
    for number, (flags, words) in runs.items():
        machine = clone(repo, folder / f"machine{number}")
        done = machine.plain_pytest(f"--cadence-shard={number}/3", *flags)
        assert (done.returncode, words in done.stdout) == (0, True), done.stdout + done.stderr
        shutil.copytree(machine.root / RECORDS, folder / f"records/job{number}")
    return repo, folder / "records"


@pytest.fixture
def last_job(sharded, tmp_path):
    repo = clone(sharded[0], tmp_path / "merge")
    shutil.copytree(sharded[1], repo.root / "records")
    return repo


def merged(repo, *args):
    return repo.cadence("verify", *(args or ["phase", "--all"]), "--shards=records", "--json")


def edit_record(repo, edit):
    forge(repo, edit, SECOND_RECORD)


def test_the_merge_judges_settled_and_open_work_and_runs_no_test(last_job):
    last_job.write({".cadence/config.toml": 'python = "false"'})
    result = merged(last_job)
    assert [each["status"] for each in result.json["results"][0]["perAc"]] == ["holds", "holds"]
    result = merged(last_job, "coverage")
    assert (result.status, result.checks()["exercised"]) == (0, "yes")
    assert not any(path.startswith("records") for path in result.json["files"])


def test_a_record_is_read_as_it_was_written(sharded):
    text = (sharded[1] / "job1/shard-1-of-3.json").read_text()
    read = parse_shard(text, "shard")
    assert read.record.tests[f"{TESTS}::test_bulk"].lines[CODE] == {2}
    frame, lines = Frame("a.py", 1), {"a.py": frozenset({1})}
    failure = Failure(("KeyError",), "k", (frame,))
    test = Test("a", "failed", failure, examples=(1,), scenario=frame, own_lines=lines)
    tests, reads = {**read.record.tests, "a": test}, (Read("a.csv", (frame,)),)
    read = replace(read, record=Record(tests, (Uncollected("b", False, failure),), reads, status=1))
    assert parse_shard(dump_shard(read), "shard") == read


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda r: shutil.rmtree(r.root / "records/job3"), "no record of shard 3/3"),
        (lambda r: shutil.rmtree(r.root / "records"), "holds no shard"),
        (lambda r: shutil.copytree(r.root / "records/job1", r.root / "records/x"), "several"),
        (lambda r: r.git("commit", "--allow-empty", "-m", "Next"), "was recorded at"),
        (lambda r: edit_record(r, lambda d: d.update(commit="0" * 40)), "2-of-3.json was recorded"),
        (lambda r: r.edit(CODE, "// 5", "// 4"), "uncommitted"),
        (lambda r: edit_record(r, lambda d: d.update(count=4)), "of 3 and 4 shards"),
        (lambda r: edit_record(r, lambda d: d.update(number=9)), "is damaged"),
        (lambda r: edit_record(r, lambda d: d.update(schemaVersion=2)), "Upgrade"),
        (lambda r: edit_record(r, lambda d: d["record"].update(status=2)), "ended early"),
        (lambda r: r.edit(SECOND_RECORD, '"passed"', '"PASSED"'), "contentHash"),
        (lambda r: r.write({SECOND_RECORD: '{"sch'}), "is damaged"),
    ],
)
def test_the_merge_refuses(last_job, spoil, words):
    spoil(last_job)
    result = merged(last_job)
    assert (result.status, result.json["ok"]) == (1, False)
    assert words in result.err


def test_shards_that_followed_no_draft_cannot_judge_one(last_job):
    edit_record(last_job, lambda data: data.update(draft="", base=""))
    assert "followed no DRAFT" in merged(last_job, "coverage").err


def test_a_test_that_no_shard_ran_or_that_one_saw_fail(fresh, monkeypatch):
    fresh.write({TESTS: NEW_TESTS + "    import os; assert not os.getenv('BREAK')\n"})
    flags = ("--cadence-presplit", "-k", "rows")
    assert fresh.plain_pytest("--cadence-shard=2/2", *flags).returncode == 0
    monkeypatch.setenv("BREAK", "1")
    assert fresh.plain_pytest("--cadence-shard=1/2", *flags).returncode == 1
    result = fresh.cadence("verify", "phase", "--all", "--shards", RECORDS)
    assert result.status == 1
    assert "test_bulk is deselected" in result.out
    assert "test_rows[20] failed" in result.out


@pytest.mark.parametrize(
    "args", [["--cadence-shard=0/2"], ["--cadence-shard=1/2", "--cadence-full"]]
)
def test_wrong_usage(origin, args):
    done = origin.plain_pytest(*args)
    assert (done.returncode, "Traceback" in done.stderr) == (4, False)


def test_a_branch_is_judged_from_its_shards(repo, monkeypatch):
    """Only the second shard's old test runs `tax`, and nothing runs `tip`."""
    code = "def fee(n):\n    return {}\ndef tax(n):\n    return {}\ndef tip(n):\n    return {}\n"
    test = "import shop\ndef test_{0}():\n    assert shop.{0}(2) == 4\n"
    base = {"shop.py": code.format("n", "n * 2", "n"), "test_tax.py": test.format("tax")}
    head = {"shop.py": code.format("n + 2", "n + n", "-n"), "test_fee.py": test.format("fee")}
    branch(repo, base, head).commit()
    for number in (1, 2):
        done = repo.plain_pytest(f"--cadence-shard={number}/2", "--cadence-base=HEAD^")
        assert "1 passed" in done.stdout, done.stdout + done.stderr
    monkeypatch.setattr(Runner, "pytest", lambda *_, **__: pytest.fail("The suite ran again."))
    command = ("verify", "branch", "--json", "--shards", RECORDS)
    result = repo.cadence(*command, "--base=HEAD^")
    verdicts = {unit["name"]: unit["verdict"] for unit in result.json["functions"]}
    assert verdicts == {"fee": "proven", "tax": "guarded", "tip": "not-run"}
    assert (result.status, result.json["suite"]["ran"]) == (1, 2)
    assert "Shard 1 followed the changes since" in repo.cadence(*command, "--base=HEAD").err
