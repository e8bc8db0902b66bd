"""Neither what a run leaves behind, nor chance, decides a verdict."""

import socket

import pytest

from tests.support.branch import FEE, FREE_FROM_50, branch, needs_landlock, row, verify

pytestmark = [needs_landlock, pytest.mark.usefixtures("without_replay")]
TOTAL = {"shop.py": "def total(n):\n    return 2 * n + 1\n"}
PLACES = ["Path()", "Path.home()", "Path(tempfile.gettempdir())"]
LEAVES_A_FOLDER = """
def test_{name}():
    out = {place} / {folder!r}
    out.mkdir()
    assert shop.total(3) {check}
    out.rmdir()
"""


def leaving_folders(check):
    """Each stops before its clean-up on the base, and then fails wherever that folder is left."""
    tests = (
        LEAVES_A_FOLDER.format(name=n, place=place, folder="out", check=check).replace(
            "    out.mkdir()", "    assert out.exists() == False\n    out.mkdir()"
        )
        for n, place in enumerate(PLACES)
    )
    return "import tempfile\nfrom pathlib import Path\nimport shop\n" + "".join(tests)


@pytest.mark.parametrize(("check", "verdict"), [("== 7", "proven"), ("is not None", "unproven")])
@pytest.mark.usefixtures("without_units")
def test_leftovers_neither_refuse_nor_prove(repo, monkeypatch, tmp_path, check, verdict):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    result = verify(
        branch(repo, {"shop.py": ""}, {**TOTAL, "test_shop.py": leaving_folders(check)})
    )
    assert [each["verdict"] for each in result.json["criteria"]] == [verdict] * len(PLACES)


@pytest.mark.parametrize("base", ["", "def total(n):\n    return n\n"])
@pytest.mark.usefixtures("without_units")
def test_nor_do_those_of_an_earlier_test_in_the_same_run(repo, base):
    tests = """
        import shop
        OPEN = []

        def test_honest():
            OPEN.append(1)
            assert shop.total(3) == 7
            OPEN.clear()

        def test_hollow():
            shop.total(3)
            assert len(OPEN) == 0
    """
    result = verify(branch(repo, {"shop.py": base}, {**TOTAL, "test_shop.py": tests}))
    verdicts = [row(result, name)["verdict"] for name in ("test_honest", "test_hollow")]
    assert verdicts == ["proven", "unproven"]


COUNTS_ITS_RUNS = """
    import pytest
    from shop import fee

    @pytest.mark.ac("AC-1")
    def test_fee():
        with open("sales.log", "a+") as log:
            print(fee(50), file=log)
            log.seek(0)
            assert log.read() == "0\\n"
"""


@pytest.mark.parametrize("surface", ["pytest", "verify phase"])
@pytest.mark.usefixtures("without_survivors")
def test_the_copy_is_of_the_tree_before_the_suite(repo, surface):
    branch(repo, {"shop.py": FEE}, {}, "*.log").approved(files="`*.py`")
    repo.write({"shop.py": FREE_FROM_50, "test_shop.py": COUNTS_ITS_RUNS})
    if surface == "pytest":
        result = repo.pytest("--cadence-full")
    else:
        assert repo.settle().status == 0
        repo.write({"sales.log": None}).commit()
        result = repo.cadence("verify", "phase", "--changed", "--base", "HEAD~")
    assert (result.status, "proven" in result.text) == (0, True), result.text


@pytest.mark.parametrize("folder", ["Path()", "Path(tempfile.mkdtemp())"])
@pytest.mark.usefixtures("without_survivors")
def test_forks_do_not_share_a_file_that_was_opened_on_import(repo, folder):
    test = f"""
        import tempfile
        from pathlib import Path
        import shop
        PATH = {folder} / "sales.log"
        LOG = open(PATH, "w")

        def test_honest():
            print(shop.total(3), file=LOG, flush=True)
            assert PATH.read_text() == "7\\n"
    """
    result = verify(branch(repo, {"shop.py": ""}, {**TOTAL, "test_shop.py": test}, "*.log"))
    assert result.status == 0, result.text


@pytest.mark.usefixtures("without_units", "without_survivors")
def test_nor_a_database_that_was_there_already(repo):
    code = """
        import sqlite3
        DB = sqlite3.connect("app.db", isolation_level=None)
        DB.execute("create table if not exists seen (n)")

        def put(n):
            DB.execute("insert into seen values (?)", (n,))
            return 2 * n + 1
    """
    test = "import shop\ndef test_put():\n    assert shop.put(4) == 9\n"
    branch(repo, {"shop.py": ""}, {"shop.py": code, "test_shop.py": test}, "*.db").plain_pytest()
    assert verify(repo).status == 0


def test_forks_serve_where_collection_only_makes_a_folder(repo):
    """A new process counts as four mutants, so their number tells which was used."""
    code = "def total(n):\n    return " + " + ".join(f"{k} * n" for k in range(2, 10)) + "\n"
    test = """
        import os, shop
        os.makedirs("out/logs", exist_ok=True)

        def test_total():
            assert os.listdir("out/logs") == []
            open("out/logs/run", "w").close()
            assert shop.total(1) == 44
    """
    result = verify(branch(repo, {"shop.py": ""}, {"shop.py": code, "test_shop.py": test}, "out/"))
    assert (result.status, row(result, "test_total")["mutants"]) == (0, 8)


@pytest.mark.usefixtures("without_units")
def test_a_port_that_is_opened_on_import_is_free_for_each_run(repo):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    test = f"""
        import socket, shop
        SERVER = socket.create_server(("127.0.0.1", {port}))

        def test_guard():
            assert shop.total(3) == 7
    """
    base = {"shop.py": "def total(n):\n    return 7\n"}
    result = verify(branch(repo, base, {**TOTAL, "test_shop.py": test}))
    assert row(result, "test_guard")["guard"]


@pytest.mark.usefixtures("without_units")
def test_a_test_that_needs_another_linked_one_is_not_caught_out_by_its_absence(repo):
    code = "def first(n):\n    return n + 1\n\ndef second(n):\n    return n + 2\n"
    tests = """
        import shop
        SEEN = []

        def test_first():
            SEEN.append(shop.first(1))
            assert shop.first(1) == 2

        def test_second():
            shop.second(1)
            assert len(SEEN) == 1
    """
    result = verify(branch(repo, {"shop.py": ""}, {"shop.py": code, "test_shop.py": tests}))
    assert row(result, "test_second")["checks"]["sensitive"]["result"] == "no"


FLAKY = """
    import os
    import shop

    def test_total():
        with open({counter!r}, "a") as runs:
            runs.write(".")
        assert {check}
        assert os.path.getsize({counter!r}) not in {unlucky}
"""


def flaky(repo, tmp_path, base, check, unlucky):
    """Runs 1 and 2 are the suite and the control. Run 3 is the base, if it gets that far."""
    counter = tmp_path / "runs"
    counter.touch()
    test = FLAKY.format(counter=str(counter), check=check, unlucky=unlucky)
    files = {"shop.py": base, ".cadence/config.toml": f"writable = ['{counter}']"}
    result = verify(branch(repo, files, {**TOTAL, "test_shop.py": test}))
    return result.status, row(result, "test_total")["checks"]


@pytest.mark.parametrize(
    "unlucky",
    [[4], [4, 5], [4, 5, 6, 7, 8], [4, 6, 7, 8, 9]],
    ids=["once", "twice", "and-in-the-control", "four-times-running-after-once"],
)
@pytest.mark.usefixtures("without_units")
def test_a_flaky_check_catches_no_mutant(repo, tmp_path, unlucky):
    status, checks = flaky(repo, tmp_path, "", "shop.total(3) is not None", unlucky)
    assert (status, checks["sensitive"]["result"] in ("no", "unknown")) == (1, True), checks


@pytest.mark.usefixtures("without_units")
def test_a_flaky_failure_on_the_base_makes_no_guard_a_proof(repo, tmp_path):
    status, checks = flaky(
        repo, tmp_path, "def total(n):\n    return 7\n", "shop.total(3) == 7", [3]
    )
    assert (status, checks["failed_before"]["result"]) == (1, "unknown")
    assert "flaky" in checks["failed_before"]["reason"]


SET_UP = """
    import pytest
    import shop

    @pytest.fixture
    def till():
        return shop.open_till()

    def test_old(till):
        assert till == 1
"""


@pytest.mark.parametrize(
    ("today", "status"),
    [("raise KeyError('till')", 0), ("return 2", 1), ("raise OSError", 1)],
    ids=["the-same-error", "a-failure", "another-error"],
)
@pytest.mark.usefixtures("without_units")
def test_an_error_in_set_up_on_the_base_excuses_only_itself(repo, today, status):
    base = {
        "shop.py": FEE + "def open_till():\n    raise KeyError('till')\n",
        "test_old.py": SET_UP,
    }
    new = "from shop import fee\ndef test_fee():\n    assert fee(50) == 0\n"
    head = {"shop.py": FREE_FROM_50 + f"def open_till():\n    {today}\n", "test_new.py": new}
    result = verify(branch(repo, base, head))
    assert (result.status, len(result.json["suite"]["problems"])) == (status, status)


@pytest.mark.parametrize(("old", "status"), [("from shop import gone", 0), ("open(OUT, 'w')", 1)])
@pytest.mark.usefixtures("without_units")
def test_a_file_that_only_the_sandbox_keeps_from_loading_excuses_nothing(
    repo, tmp_path, old, status
):
    module = f"OUT = {str(tmp_path / 'out')!r}\n{old}\nfrom shop import VAT\n"
    new = "from shop import fee\ndef test_fee():\n    assert fee(50) == 0\n"
    base = {"shop.py": FEE + "VAT = 20\n", "test_old.py": module}
    result = verify(branch(repo, base, {"shop.py": FREE_FROM_50, "test_new.py": new}))
    assert (result.status, len(result.json["suite"]["failed_on_base"])) == (status, 1 - status)
