"""`--coverage-data`, as coverage.py's own reports read it."""

import re
from contextlib import chdir
from xml.etree import ElementTree

import coverage
import pytest
from coverage.cmdline import main as coverage_main

from cadence.engine.verify.line_coverage import line_coverage
from cadence.evidence.change.diff import Change
from cadence.formats.external.coverage_data import dump_coverage
from cadence.model.line_coverage import LineCoverage
from cadence.model.record import Record
from cadence.workspace.project import Project
from tests.support.work import BASE, CODE, HONEST

OLD = """\
RATE = 2


def old(n):
    if n < 0:
        return 0
    return n + 1
"""
NEW = f"{OLD}\n\ndef double(n):\n    return n * RATE\n"
OLD_TEST = "from calc import old\n\ndef test_old():\n    assert old(1) == 2\n"
NEW_TEST = """
    import pytest
    from calc import double

    @pytest.mark.parametrize("n", [3, 4])
    def test_double(n):
        assert double(n) == n + n
"""
UNTRACEABLE = """
    import subprocess, sys

    def test_child():
        assert subprocess.run([sys.executable, "-I", "-c", "pass"]).returncode == 0
"""


def report(repo, *args):
    with chdir(repo.root):
        assert coverage_main([*args, "--data-file=out/lines.db"]) == 0


def contexts(repo, name):
    data = coverage.CoverageData(str(repo.root / name))
    data.read()
    return data.contexts_by_lineno(str(repo.root / "src/calc.py"))


@pytest.mark.usefixtures("without_units")
def test_the_three_reports_of_a_branch(repo):
    idle = {"src/idle.py": "def idle():\n    return 1\n", "src/template.py": "{% if x %}\n"}
    old_tests = {"tests/test_old.py": OLD_TEST, "tests/test_child.py": UNTRACEABLE}
    repo.base({"src/calc.py": OLD, **idle, **old_tests})
    repo.write({"src/calc.py": NEW, "tests/test_new.py": NEW_TEST})

    result = repo.cadence("verify", "changes", "--base=HEAD", "--coverage-data=out/lines.db")

    assert result.status == 0, result.text
    assert "may lack lines that ran: one test went partly unseen" in result.err
    new_test, others = ["tests/test_new.py::test_double"], ["other tests"]
    expected = {1: [""], 4: [""], 5: others, 7: others, 10: [""], 11: new_test}
    assert contexts(repo, "out/lines.db") == expected

    report(repo, "xml")
    hits = {}
    for module in ElementTree.fromstring(repo.read("coverage.xml")).iter("class"):
        rows = module.iter("line")
        hits[module.get("filename")] = {int(row.get("number")): row.get("hits") for row in rows}
    calc = dict.fromkeys(expected, "1") | {6: "0"}
    assert hits == {"src/calc.py": calc, "src/idle.py": {1: "0", 2: "0"}}

    report(repo, "lcov")
    record = repo.read("coverage.lcov").partition("end_of_record")[0]
    assert "SF:src/calc.py" in record
    assert {int(line): hit for line, hit in re.findall(r"DA:(\d+),(\d)\b", record)} == calc

    report(repo, "html", "--show-contexts")
    (page,) = (repo.root / "htmlcov").glob("*calc_py.html")
    assert new_test[0] in page.read_text("utf-8")
    assert page.read_text("utf-8").count('<p class="mis show_mis">') == 1

    report(repo, "report", "--contexts=^$,test_double$", "--include=*/calc.py", "--fail-under=57")
    assert list(Change(Project(repo.root), "HEAD").files) == ["src/calc.py", "tests/test_new.py"]


def test_a_criterion_is_a_context_and_only_linked_tests_run(repo):
    unlinked = "import calc\n\ndef test_other():\n    assert calc.double(1)\n"
    repo.base({**BASE, "tests/test_other.py": unlinked}).approved().write(CODE | HONEST)
    assert repo.cadence("verify", "coverage", "--coverage-data", ".coverage").status == 0
    assert contexts(repo, ".coverage") == {1: [""], 2: ["01-01/AC-1"]}


@pytest.mark.parametrize("source", ["src/shop", "shop"])
def test_the_projects_settings_for_a_run_apply(repo, source):
    settings = f"[run]\nrelative_files = true\nsource = {source}\nomit = */made.py\n"
    files = dict.fromkeys(["src/shop/a.py", "src/shop/made.py", "src/shopping.py"], "X = 1\n")
    repo.base({**files, ".coveragerc": settings})
    record = Record(lines_outside_tests={"src/shop/a.py": frozenset({1})}, status=0)

    measured = line_coverage(Change(Project(repo.root), "HEAD"), record, {})

    assert measured.files == ("src/shop/a.py",)
    (repo.root / "out").mkdir()
    (repo.root / "out/lines.db").write_bytes(dump_coverage(measured))
    report(repo, "report", "--fail-under=100")


def test_no_stale_data_stays_and_no_other_file_is_overwritten(repo):
    verify = ("verify", "changes", "--base=HEAD", "--coverage-data")
    stale = repo.base(BASE).root / "stale"
    stale.write_bytes(dump_coverage(LineCoverage(repo.root, (), {"": {}})))
    result = repo.cadence(*verify, "stale")
    assert (result.status, "did not run" in result.err, stale.exists()) == (0, True, False)

    assert repo.cadence(*verify, "src/calc.py").status == 2
    assert repo.read("src/calc.py") == BASE["src/calc.py"]
    assert repo.cadence("verify", "coverage", "--coverage-data=a", "--shards=b").status == 2
