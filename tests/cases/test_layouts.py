"""Wherever the code lives, and however it is installed, the base's code is what runs."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest

from cadence.engine.setup.init import init
from cadence.evidence.change.roles import FileRoles, pytest_settings
from cadence.workspace.project import Project
from tests.support.calc import BASE, CODE, NEW_TESTS, TEST, WORK, honest
from tests.support.repo import DRAFT, Repo, draft_text

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

GUARD = TEST.replace("AC-1", "AC-2").replace("(3) == 6", "(2) == 4")
BOTH = {**WORK, "tests/test_guard.py": GUARD}
NO_PYTHONPATH = {"pyproject.toml": "", ".gitignore": ".venv/\n__pycache__/\n_version.py\n"}


def assert_told_apart(repo, cwd="."):
    """Only a real run of each version shows that one test failed before, and the other passed."""
    result = repo.cadence("settle", "--json", cwd=cwd)
    assert result.status == 0, result.text
    assert [result.checks(name)["failed_before"] for name in ("AC-1", "AC-2")] == ["yes", "n/a"]


def environment(root):
    """One with pytest, and without Cadence. Returns its site-packages."""
    venv.create(root / ".venv", symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": root / ".venv"}))
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments"):
        found = distribution(name)
        for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
            (site / top).symlink_to(found.locate_file(top))
    return site


@pytest.fixture
def apart(repo, all_plugins):
    repo.base(BASE | NO_PYTHONPATH)
    return environment(repo.root)


def test_flat_layout(repo):
    flat = {"calc.py": BASE[CODE], "pyproject.toml": ""}
    repo.base(flat).approved("", "", files="`*.py`")
    assert_told_apart(repo.write({"calc.py": WORK[CODE], "test_a.py": TEST, "test_b.py": GUARD}))


def test_editable_install_with_a_generated_file_and_metadata(repo, apart):
    (apart / "calc.pth").write_text(str(repo.root / "src"))
    (apart / "calc-1.dist-info").mkdir()
    (apart / "calc-1.dist-info/METADATA").write_text("Name: calc\nVersion: 1\n")
    head = "import _version, importlib.metadata\nVERSION = importlib.metadata.version('calc')\n"
    repo.write({"src/_version.py": "", CODE: head + BASE[CODE]}).commit()
    assert_told_apart(repo.approved("", "").write({**BOTH, CODE: head + WORK[CODE]}))
    plain = [repo.root / ".venv/bin/python", "-m", "pytest", "--strict-markers"]
    assert subprocess.run(plain, cwd=repo.root).returncode == 0


def test_an_outdated_installed_copy(repo, apart):
    shutil.copy(repo.root / CODE, apart)
    assert_told_apart(repo.approved("", "").write(BOTH))


def test_a_worktree_whose_environment_points_at_the_main_checkout(repo, apart):
    (apart / "calc.pth").write_text(str(repo.root / "src"))
    repo.git("worktree", "add", "-q", "../other")
    assert_told_apart(Repo(repo.root.parent / "other").approved("", "").write(BOTH))


def test_an_environment_that_points_at_another_clone(repo, apart):
    repo.git("clone", "-q", ".", "../other")
    (apart / "calc.pth").write_text(str(repo.root.parent / "other/src"))
    assert_told_apart(repo.approved("", "").write(BOTH))


def test_a_fixed_path_in_sys_path(repo):
    hook = f"import sys\nsys.path.insert(0, {str(repo.root / 'src')!r})"
    assert_told_apart(honest(repo, "", "", base={**NO_PYTHONPATH, "conftest.py": hook}).write(BOTH))


def test_a_subfolder_of_a_monorepo_with_odd_names_inside_a_git_hook(tmp_path, monkeypatch):
    repo = Repo(tmp_path / "mono répo/libs/my calc", top=tmp_path / "mono répo")
    honest(repo, "", "", base={"../other/lib.py": "A = 1"}).write({**BOTH, "../other/lib.py": ""})
    monkeypatch.setenv("GIT_DIR", ".git")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    assert sorted(repo.pytest().json["files"]) == sorted([*BOTH, "pyproject.toml"])
    assert_told_apart(repo, cwd="tests")


def test_an_environment_without_pytest_is_named(repo):
    venv.create(repo.root / ".venv", symlinks=True)
    result = honest(repo, base={".gitignore": ".venv"}).settle()
    assert result.status == 1
    assert "pytest is not installed" in result.err


@pytest.mark.parametrize("step", [("add", "-A"), ("commit", "-qam", "Some")])
def test_work_may_be_staged_or_committed(repo, step):
    honest(repo).git(*step)
    before = repo.snapshot()
    assert (repo.settle().status, repo.snapshot()) == (0, before)


@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_other_peoples_lines_are_not_ours(repo, how):
    repo.base(BASE).git("switch", "-qc", "work")
    repo.approved().write({NEW_TESTS: TEST, "src/ours.py": "A = 1"}).commit()
    repo.git("switch", "-q", "main")
    repo.write({CODE: WORK[CODE]}).git("commit", "-qam", "Theirs")
    repo.git("switch", "-q", "work")
    repo.git(how, "-q", "main")
    result = repo.pytest()
    assert (result.json["base"], result.first_no()) == (repo.git("rev-parse", "main"), "exercised")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives a limit on memory")
@pytest.mark.usefixtures("without_units")
def test_a_mutant_that_eats_memory_counts_for_nothing(repo):
    """Only the mutant that takes the branch could be caught, and only if it got its 2 GB.

    Those bytes are never touched, so they cost no time, and the limit on CPU plays no part.
    """
    code = """
        def fill(n, sizes):
            if n > {}:
                sizes.append(len(bytes(2 * 10**9)))
        """
    test = """
        import pytest
        from calc import fill

        @pytest.mark.ac("AC-1")
        def test_a_small_number_needs_no_room():
            sizes = []
            fill(2, sizes)
            assert sizes == []
        """
    repo.base({CODE: code.format(9)}).approved("- kind: keep")
    criterion = repo.write({CODE: code.format(5), NEW_TESTS: test}).settle().criterion()
    sensitive = criterion["checks"]["sensitive"]
    assert sensitive["result"] == "no", sensitive


def test_a_clone_finds_the_base_after_a_rebase_replaced_it(repo):
    repo.base(BASE).git("switch", "-qc", "work")
    repo.commit("Earlier work")
    repo.approved().write(WORK).commit()
    repo.git("switch", "-q", "main")
    repo.write({"src/theirs.py": "A = 1"}).commit()
    repo.git("rebase", "-q", "main", "work")
    repo.git("clone", "-q", repo.root.as_uri(), "../clone")
    result = Repo(repo.root.parent / "clone").pytest()
    assert (result.status, result.json["base"]) == (0, repo.git("rev-parse", "HEAD~"))


def test_a_settled_phase_that_is_not_committed_does_not_prove_the_next(repo):
    assert honest(repo).settle().status == 0
    index = repo.snapshot()[".git/index"]
    repo.approved(path=".cadence/phases/02-more/02-01-DRAFT.md")
    repo.write({"tests/test_again.py": TEST})
    assert (repo.settle().first_no(), repo.snapshot()[".git/index"]) == ("exercised", index)
    repo.write({CODE: WORK[CODE] + "def more(x):\n    return x * 2\n"})
    assert repo.write({"tests/test_again.py": TEST.replace("double", "more")}).settle().status == 0
    repo.commit()
    repo.git("clone", "-q", repo.root.as_uri(), "../clone")
    result = Repo(repo.root.parent / "clone").cadence(
        "verify", "phase", "--changed", "--base", "HEAD~"
    )
    assert result.status == 0, result.text


def test_a_named_base_holds_although_the_work_is_on_the_default_branch(repo):
    repo.base(BASE).write({**WORK, DRAFT: draft_text()}).commit()
    repo.git("switch", "-q", "--detach")
    assert repo.cadence("draft", "approve", "--base", "HEAD~").status == 0
    result = repo.pytest()
    assert (result.status, result.json["base"]) == (0, repo.git("rev-parse", "HEAD~"))


@pytest.mark.parametrize("pattern", ["*.{snap,gold}", "**/*.{snap,gold}", "./src/calc/", "src/*"])
def test_roles_are_corrected_by_globs_as_hooks_read_them(repo, pattern):
    repo.base({**BASE, ".cadence/config.toml": f'tests = ["{pattern}"]\n'})
    layout = FileRoles(Project(repo.root))
    assert (layout.role("src/calc/a.gold"), layout.role("lib/a.txt")) == ("test", "product")


@pytest.mark.parametrize(
    ("args", "name"),
    [
        (["-c", "ci/unit.ini"], "ci/unit.ini"),
        (["--config-file=ci/unit.ini"], "ci/unit.ini"),
        (["-x", "tests"], "tests/pytest.ini"),
        (["--ignore", "tests"], "pyproject.toml"),
    ],
)
def test_the_settings_that_pytest_args_lead_to_are_the_ones_frozen(repo, args, name):
    files = dict.fromkeys(("ci/unit.ini", "tests/pytest.ini"), "[pytest]\n")
    repo.base({**BASE, **files, ".cadence/config.toml": f"pytest_args = {args}\n"})
    assert pytest_settings(Project(repo.root))[0] == repo.root / name
    assert FileRoles(Project(repo.root)).role(name) == "config"


def test_a_package_may_ship_tools_for_testing(repo):
    names = ("__init__", "test/__init__", "test/client", "tests/__init__", "tests/factories")
    layout = FileRoles(Project(repo.base({f"pkg/{name}.py": "" for name in names}).root))
    assert layout.role("pkg/test/client.py") == "product"
    assert layout.role("pkg/tests/factories.py") == "test"


def test_init_tells_a_monorepos_sources_from_its_tests(repo):
    repo.base({"libs/a/src/a/__init__.py": "", "libs/a/tests/unit/test_a.py": "", "setup.py": ""})
    found = init(repo.root)
    assert (found.sources, found.tests) == (("libs/a/src/", "setup.py"), ("libs/a/tests/",))


def test_doctor_misses_the_marker_where_our_plugin_is_not_installed(repo, apart):
    repo.cadence("init")
    assert "`ac` marker" not in repo.cadence("doctor").out
    repo.write({"pytest.ini": "[pytest]\npythonpath = src\n"})
    assert "pytest.ini does not register the `ac` marker" in repo.cadence("doctor").out


def test_settings_that_pytest_args_lead_to_later_get_the_marker_too(repo):
    repo.base({**BASE, "ci/pytest.ini": "[pytest]\npythonpath = ../src\n"}).cadence("init")
    args = ("config", "set", "pytest_args", "--", "-c,ci/pytest.ini,--rootdir,.")
    assert "ci/pytest.ini lacks the `ac` marker" in repo.cadence(*args).err
    repo.cadence("init")
    assert "marker" not in repo.cadence(*args).err
    result = repo.approved().write(WORK).settle()
    assert (result.status, "no approved task" in result.text) == (0, False), result.text
