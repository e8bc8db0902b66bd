"""`cadence verify changes`."""

import pytest

from tests.support.calc import BASE, CODE, NEW_TESTS, OLD_TESTS, TEST, WORK
from tests.support.repo import Repo

pytestmark = pytest.mark.usefixtures("without_survivors")

PLAIN = TEST.replace('@pytest.mark.ac("AC-1")\n', "")
SETTINGS = "[pytest]\npythonpath = src\n"
PACKAGE = {f"libs/a/{name}": text for name, text in {**BASE, "pytest.ini": SETTINGS}.items()}
GUARD = "def test_guard():\n    assert double(2) == 4\n"
FIXED = {CODE: WORK[CODE], NEW_TESTS: PLAIN}
REFACTOR = {CODE: BASE[CODE].replace("x / 2", "x * 0.5")}


def verify(repo, work, *args, base=None):
    repo.base(BASE | (base or {})).git("switch", "-qc", "work")
    repo.write(work).commit()
    return repo.cadence("verify", "changes", "--base", "main", "--json", *args)


def rows(result):
    return {
        each["id"].partition("::")[2]: "guard" if each["guard"] else each["verdict"]
        for each in result.json["criteria"]
    }


def test_each_new_test_gets_a_row_and_a_guard_is_no_refusal(repo):
    result = verify(repo, {**FIXED, NEW_TESTS: PLAIN + GUARD})
    assert (result.status, rows(result)) == (0, {"test_double": "proven", "test_guard": "guard"})
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert "\nguard " in repo.cadence("verify", "changes").out


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ({CODE: WORK[CODE]}, "no test was added"),
        ({**FIXED, NEW_TESTS: PLAIN.replace("(3) == 6", "(2) == 4")}, "no test proves it"),
        ({**FIXED, NEW_TESTS: PLAIN.replace("== 6", "is not None")}, "no test proves it"),
        ({**FIXED, CODE: WORK[CODE].replace("/ 2", "/ 4"), OLD_TESTS: None}, "would fail"),
        ({**FIXED, CODE: WORK[CODE].replace("/ 2", "/ 4")}, "new failure"),
    ],
)
@pytest.mark.usefixtures("without_units")
def test_refused(repo, work, message):
    result = verify(repo, work)
    assert (result.status, result.json["ok"]) == (1, False)
    assert message in result.out


@pytest.mark.parametrize(
    "work",
    [
        {},
        {"README.md": "Words", "docs/conf.py": "A = 1"},
        {CODE: BASE[CODE].replace("    return x + 2", '    """Twice."""\n    return x+2  # Sic.')},
        {NEW_TESTS: "from calc import double\n" + GUARD},
        {**FIXED, OLD_TESTS: None},
    ],
)
def test_passes(repo, work):
    assert verify(repo, work).status == 0


def test_a_new_data_file_is_a_new_row(repo):
    test = """
        import pathlib, pytest
        from calc import double
        @pytest.mark.parametrize('name', sorted(p.name for p in pathlib.Path('tests/data').iterdir()))
        def test_files(name):
            assert double(int(name)) == int(open(f'tests/data/{name}').read())
    """
    base = {"tests/test_files.py": test, "tests/data/2": "4"}
    result = verify(repo, {CODE: WORK[CODE], "tests/data/3": "6"}, base=base)
    assert (result.status, rows(result)) == (0, {"test_files[3]": "proven"})


def test_a_test_may_be_renamed_with_its_function(repo):
    """Following a rename proves nothing, and a rename needs no proof."""
    result = verify(repo, {path: text.replace("half", "halve") for path, text in BASE.items()})
    assert (result.status, rows(result)) == (0, {"test_halve": "unproven"})
    assert list(result.json["suite"]["moved"].values()) == [f"{OLD_TESTS}::test_halve"]


def test_a_module_may_move_under_keep(repo):
    moved = {"src/sums.py": BASE[CODE], OLD_TESTS: BASE[OLD_TESTS].replace("calc", "sums")}
    assert verify(repo, {**moved, CODE: None}, "--keep").status == 0


@pytest.mark.usefixtures("without_units")
def test_a_file_that_pytest_is_pointed_at_holds_tests(repo):
    base = {"pytest.ini": "[pytest]\npythonpath = src\ntestpaths = test.py"}
    result = verify(repo, {CODE: WORK[CODE], "test.py": PLAIN}, base={**base, "test.py": "A = 1"})
    assert rows(result) == {"test_double": "proven"}


@pytest.mark.usefixtures("without_units")
def test_reordering_definitions_runs_the_suite(repo):
    one, two = "class A: ...\n", "class B(A): ...\n"
    result = verify(repo, {CODE: two + one + BASE[CODE]}, base={CODE: one + two + BASE[CODE]})
    assert (result.status, "cannot be collected" in result.out) == (1, True)


def test_a_product_module_may_end_in_test(repo):
    assert verify(repo, {"src/ab_test.py": "def split():\n    return 1\n"}).status == 1


@pytest.mark.parametrize(
    ("work", "status"),
    [
        (REFACTOR, 0),
        ({CODE: BASE[CODE].replace("x + 2", "2 + x")}, 1),
        ({**REFACTOR, CODE: REFACTOR[CODE].replace("x + 2", "x * 2"), NEW_TESTS: PLAIN}, 1),
    ],
    ids=["old tests run it", "no test runs it", "behaviour changed"],
)
def test_keep(repo, work, status):
    assert verify(repo, work, "--keep").status == status


def test_a_shallow_clone_and_an_unknown_ref_get_the_command_that_fixes_them(repo):
    verify(repo, {"README.md": "Words"})
    assert "git fetch" in repo.cadence("verify", "changes", "--base", "absent").err
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), "../shallow")
    shallow = Repo(repo.root.parent / "shallow")
    result = shallow.cadence("verify", "changes", "--base", "origin/main")
    shallow.git(*result.err.split("`")[-4].split()[1:])
    assert shallow.cadence("verify", "changes", "--base", "origin/main").status == 0


@pytest.mark.usefixtures("without_units")
def test_the_top_of_a_monorepo_names_the_one_package_that_changed(repo):
    repo.base({f"libs/calc/{path}": text for path, text in {**BASE, "setup.py": ""}.items()})
    repo.write({f"libs/calc/{path}": text for path, text in WORK.items()})
    assert "quicker in libs/calc/" in repo.cadence("verify", "changes").err


def test_a_docstring_that_code_reads_may_break_an_old_test(repo):
    test = "import usage\ndef test_it():\n    assert usage.__doc__ == 'Usage: a'\n"
    repo.base({"src/usage.py": '"""Usage: a"""', "tests/test_usage.py": test})
    result = repo.write({"src/usage.py": '"""Usage: b"""'}).cadence("verify", "changes")
    assert (result.status, "is a new failure" in result.out) == (1, True)


@pytest.mark.usefixtures("without_units")
def test_a_changed_test_that_was_never_collected_is_named_with_its_error(repo):
    repo.base({**BASE, "tests/test_web.py": "import absent\n"})
    repo.write({CODE: WORK[CODE], "tests/test_web.py": "import absent\ndef test_it(): ...\n"})
    [error] = repo.cadence("verify", "changes", "--json").json["errors"]
    assert "tests/test_web.py changed" in error["message"]
    assert "No module named 'absent'" in error["message"]


@pytest.mark.usefixtures("without_units")
def test_an_untouched_test_of_import_errors_proves_nothing(repo):
    code = (
        "def load(name):\n    try:\n        __import__(name)\n    except ImportError as error:\n"
        "        return error.__traceback__.tb_next\ndef f():\n    return {}\n"
    )
    test = "import m\ndef test_load():\n    assert m.load('no') is None\ndef test_f():\n    m.f()\n"
    repo.base({"src/m.py": code.format(1), "tests/test_m.py": test})
    repo.write({"src/m.py": code.format(2), "tests/test_m.py": f"{test}    m.f()\n"})
    result = repo.cadence("verify", "changes", "--json")
    assert (result.status, [row["title"] for row in result.json["criteria"]]) == (1, ["test_f"])


def test_an_except_clause_may_be_added_to_an_old_test(repo):
    test = (
        "def test_it():\n    try:\n        assert int('1')\n    except KeyError:\n        raise\n"
    )
    repo.base({"tests/test_m.py": test})
    repo.write({"tests/test_m.py": f"{test}    except OSError:\n        raise\n"})
    assert repo.cadence("verify", "changes").status == 0


@pytest.mark.parametrize("setting", ["filterwarnings = ignore::m.Old", "addopts = -p m_plugin"])
@pytest.mark.usefixtures("without_units")
def test_old_settings_that_no_longer_work_hide_no_emptied_test(repo, setting):
    base = {
        "pytest.ini": f"{SETTINGS}{setting}\n",
        "src/m_plugin.py": "",
        "src/m.py": "class Old(Warning): ...\ndef f(x):\n    return x + 2\n",
        "tests/test_m.py": "import m\ndef test_old():\n    assert m.f(1) == 3\n",
    }
    work = {
        "pytest.ini": SETTINGS,
        "src/m_plugin.py": None,
        "src/m.py": "def f(x):\n    return x * 2\n",
        "tests/test_m.py": "import m\ndef test_old():\n    pass\n",
    }
    assert "now asserts nothing" in repo.base(base).write(work).cadence("verify", "changes").out


@pytest.mark.usefixtures("without_units")
def test_the_new_assertion_may_be_in_a_helper_alone(repo):
    test = "import m\ndef check(x):\n    assert m.f(x) {}\ndef test_it():\n    check(3)\n"
    repo.base({"src/m.py": "def f(x):\n    return x + 2\n", "tests/test_m.py": test.format("> 0")})
    tests = test.format("== 6")
    repo.write({"src/m.py": "def f(x):\n    return x * 2\n", "tests/test_m.py": tests})
    assert rows(repo.cadence("verify", "changes", "--json"))["test_it"] == "proven"


def test_what_another_branch_left_behind_makes_no_project(repo):
    repo.base(PACKAGE).git("switch", "-qc", "try")
    for command in (["init"], ["draft", "new", "01-try", "01"]):
        assert repo.cadence(*command).status == 0
    repo.commit()
    repo.git("switch", "-q", "main")
    assert "local" not in repo.git("status", "--porcelain", "-uall")
    repo.write({f"libs/a/{name}": text for name, text in FIXED.items()})
    [row] = repo.cadence("verify", "changes", "--json", cwd="libs/a").json["criteria"]
    assert (row["id"], row["verdict"]) == (f"{NEW_TESTS}::test_double", "proven")
