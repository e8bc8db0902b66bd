"""Whatever git records runs the suite, against a base that is whole, in a tree that stays still."""

import pytest

from cadence.engine.verify.changes import verify_changes
from cadence.engine.verify.shards import _Uncommitted
from cadence.errors import CadenceError
from cadence.evidence.change.roles import FileRoles
from cadence.model.record import Read, Record
from cadence.views.progress import Ticker
from cadence.workspace.project import Project
from cadence.workspace.watch import Watch
from tests.support.branch import FEE, FREE_FROM_50, branch, row, verify
from tests.support.repo import Repo

FEE_TEST = "from fee import fee\ndef test_fee():\n    assert fee(50) == 0\n"
OLD_TESTS = """
    import subprocess
    from pathlib import Path
    def test_mode():
        assert subprocess.check_output(["./run.sh"]) == b"hi\\n"
    def test_line_ends():
        assert Path("mail.txt").read_bytes() == b"hi\\n"
    def test_link():
        assert Path("current").read_text() == "one"
    def test_submodule():
        assert Path("vendor/rate").read_text() == "2"
    def test_overlooked():
        assert Path("local.cfg").read_text() == "a"
    def test_docs():
        assert "Usage" in Path("README.md").read_text()
    def test_red_as_ever():
        assert Path("one").read_text() == "never"
"""
WORKSPACE = {
    ".gitignore": "__pycache__/\n",
    "core/pytest.ini": "[pytest]\npythonpath = src\n",
    "core/src/fee.py": FEE,
    "core/tests/test_core.py": "from fee import fee\ndef test_low():\n    assert fee(1) == 5\n",
    "app/pytest.ini": "[pytest]\n",
    "app/test_app.py": "from fee import fee\ndef test_mid():\n    assert fee(20) == 5\n",
}


def problems(result):
    return [problem["message"] for problem in result.json["suite"]["problems"]]


@pytest.mark.usefixtures("without_units")
def test_changes_that_need_no_test_may_still_break_one(repo, tmp_path):
    Repo(tmp_path / "inner").write({"rate": "2"}).commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../inner", "vendor")
    repo.write({"run.sh": "#!/bin/sh\necho hi\n", "one": "one", "two": "two"})
    (repo.root / "run.sh").chmod(0o755)
    (repo.root / "current").symlink_to("one")
    base = {"test_old.py": OLD_TESTS, "mail.txt": "hi\n", "local.cfg": "a", "README.md": "Usage"}
    branch(repo, base, {"mail.txt": "hi\r\n", "README.md": "", "current": None})
    (repo.root / "run.sh").chmod(0o644)
    (repo.root / "current").symlink_to("two")
    Repo(repo.root / "vendor").write({"rate": "3"}).commit()
    repo.git("update-index", "--assume-unchanged", "local.cfg")
    result = verify(repo.write({"local.cfg": "b"}))
    names = ("mode", "line_ends", "link", "submodule", "overlooked", "docs")
    expected = [f"test_old.py::test_{name} is a new failure" for name in names]
    assert [message.partition(" (")[0] for message in problems(result)] == expected
    assert (result.status, result.json["errors"]) == (1, [])


@pytest.mark.usefixtures("without_units")
def test_a_base_that_git_cannot_check_out_proves_and_excuses_nothing(repo):
    for step in ("clean", "smudge"):
        repo.git("config", f"filter.shift.{step}", "tr a-z n-za-m")
    code = "def words():\n    return open('words.dat').read().split()\n"
    test = "from shop import words\ndef test_{}():\n    assert words()[{}] == '{}'\n"
    base = {".gitattributes": "*.dat filter=shift", "words.dat": "tea rum", "shop.py": code}
    head = {"words.dat": "tea gin", "test_new.py": test.format("guard", 0, "tea")}
    branch(repo, base | {"test_old.py": test.format("broken", 1, "rum")}, head)
    repo.git("config", "filter.shift.smudge", "false")
    result = verify(repo)
    assert row(result, "test_guard")["checks"]["failed_before"]["result"] == "unknown"
    [problem] = problems(result)
    assert (result.status, "git cannot check out words.dat" in problem) == (1, True)


def test_code_that_cannot_be_parsed_is_no_refactor(repo):
    branch(repo, {"pick.py": "A = 1 +"}, {"pick.py": "A = 2 +"})
    result = repo.cadence("verify", "changes", "--keep")
    assert (result.status, "pick.py cannot be parsed (line 1" in result.out) == (1, True)


@pytest.fixture
def workspace(repo, monkeypatch):
    """`core` is on the path by its real folder, as an editable install puts it."""
    monkeypatch.setenv("PYTHONPATH", str(repo.root / "core/src"))
    repo.write(WORKSPACE).commit()
    return repo


def test_a_packages_test_proves_what_it_imports_from_another(workspace):
    workspace.write({"core/src/fee.py": FREE_FROM_50, "app/test_fee.py": FEE_TEST})
    workspace.write({"core/tests/test_free.py": FEE_TEST, "web/main.ts": ""})
    result = verify(workspace, cwd="app")
    assert {found["id"]: found["verdict"] for found in result.json["criteria"]} == {
        "test_fee.py::test_fee": "proven",
        "../core/tests/test_free.py::test_fee": "proven",
    }
    assert (result.status, result.json["suite"]["ran"]) == (0, 4)


@pytest.mark.usefixtures("without_units")
def test_a_new_failure_in_either_package_is_refused(workspace):
    result = verify(workspace.write({"core/src/fee.py": FEE.replace("5", "6")}), cwd="app")
    assert [message.partition(" is a new failure")[0] for message in problems(result)] == [
        "test_app.py::test_mid",
        "In ../core: tests/test_core.py::test_low",
    ]


@pytest.mark.usefixtures("without_units")
def test_unchanged_packages_that_import_the_change_are_run(workspace):
    others = {
        "not_installed/conftest.py": "import fee\nimport absent\n",
        "not_installed/test_it.py": "",
        "namesake/fee.py": "",
        "namesake/test_it.py": "import fee\ndef test_it():\n    pass\n",
    }
    settings = {f"{name}/pytest.ini": "[pytest]\n" for name in ("not_installed", "namesake")}
    workspace.write(others | settings).commit()
    workspace.write({"core/src/fee.py": FREE_FROM_50.replace("50", "20")})
    report = verify_changes(workspace.root / "core").report
    [problem] = report.suite.problems
    assert problem.message.startswith("In ../app: test_app.py::test_mid is a new failure")
    assert report.suite.ran == 2
    assert [note.partition(",")[0] for note in report.warnings] == ["Not checked: ../not_installed"]


def test_other_packages_are_left_out_only_on_request(workspace):
    workspace.write({"core/src/fee.py": FREE_FROM_50})
    verified = verify_changes(workspace.root / "app", this_package=True)
    assert (verified.ok, verified.report.suite.ran) == (True, 1)
    assert (
        "Not checked, as `--this-package` asks: the changes in ../core." in verified.report.warnings
    )


def test_a_suite_may_write_its_own_files_and_nobody_else_may(repo):
    writer = """
        import os, uuid
        def test_writes():
            os.makedirs("out", exist_ok=True)
            for name in ("last.txt", f"out/{uuid.uuid4()}.log"):
                with open(name, "w") as file:
                    file.write(str(uuid.uuid4()))
    """
    base = {"fee.py": FEE, "test_writes.py": writer, "last.txt": "", "rates.txt": "1"}
    branch(repo, base, {"fee.py": FREE_FROM_50, "test_fee.py": FEE_TEST})
    assert verify(repo).status == 0

    def edit(doing):
        repo.write({"rates.txt": "2"})

    with pytest.raises(CadenceError, match=r"rates\.txt changed while the tests ran"):
        verify_changes(repo.root, "HEAD", progress=edit)


def test_a_shard_counts_tracked_data_and_no_stray_report(repo):
    def digest(record):
        return _Uncommitted(Project(repo.root)).digest(record)

    repo.write({"rates.txt": "1"}).commit()
    repo.write({"report.xml": "", "new.txt": ""})
    assert digest(Record()) == ""
    assert digest(Record(reads=(Read("new.txt", ()),))) != ""
    repo.write({"rates.txt": "2"})
    assert digest(Record()) != ""


def test_the_watch_sees_edits_and_not_commits(repo):
    names = ("edited", "deleted", "mode", "overlooked", "committed", "saved")
    repo.write(dict.fromkeys(names, "a") | {".gitignore": "ignored"}).commit()
    repo.git("update-index", "--assume-unchanged", "overlooked")
    repo.write({"committed": "b", "untracked": "a"})
    watch = Watch(repo.root, lambda path: path == "litter")
    watch.start()
    repo.commit()
    repo.write(
        dict.fromkeys(("edited", "overlooked", "untracked", "new", "ignored", "litter"), "c")
    )
    repo.write({"deleted": None, "saved": "a"})
    (repo.root / "mode").chmod(0o755)
    assert watch.edited() == ["deleted", "edited", "mode", "new", "overlooked", "untracked"]


def test_a_piped_copy_of_our_own_progress_is_no_edit(repo, capsys):
    repo.write({"tracked.txt": ""}).commit()
    watch = Watch(repo.root, lambda path: False)
    watch.start()
    Ticker()("Running the suite")
    repo.write(dict.fromkeys(("log.txt", "tracked.txt"), capsys.readouterr().err))
    assert watch.edited() == ["tracked.txt"]


def test_what_an_editor_keeps_beside_an_open_file_is_ignored(repo):
    names = ("src/.fee.py.swp", "fee.py~", ".#fee.py", "#fee.py#")
    assert set(map(FileRoles(Project(repo.root)).role, names)) == {"ignored"}
