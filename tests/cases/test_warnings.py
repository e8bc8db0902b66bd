"""Projects in which warnings are errors, and filters name the product's own classes."""

import pytest

from tests.support.calc import BASE

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

STRICT = "[pytest]\npythonpath = src\nfilterwarnings =\n    error\n"
ADDS, DOUBLES = "def f(x):\n    return x + 2\n", "def f(x):\n    return x * 2\n"
TEST = "import m, pytest\n{}\ndef test_it():\n    assert m.f({}) == {}\n"


def verdict(repo):
    [row] = repo.cadence("verify", "changes", "--json").json["criteria"]
    return row["verdict"]


# The product is at the top here, since pytest 7 reads filters before it applies `pythonpath`.
@pytest.mark.parametrize(
    ("setting", "mark", "given", "expected"),
    [
        ("    ignore::m.New\n", "", 2, "unproven"),
        ("    ignore::m.New\n", "", 3, "proven"),
        ("addopts = -W ignore::m.New\n", "", 3, "proven"),
        ("", "@pytest.mark.filterwarnings('ignore::m.New')", 3, "proven"),
    ],
)
@pytest.mark.usefixtures("without_units")
def test_a_filter_for_a_new_warning_is_no_failure_on_the_base(repo, setting, mark, given, expected):
    work = {
        "pytest.ini": STRICT + setting,
        "m.py": f"class New(Warning): ...\n{DOUBLES}",
        "tests/test_m.py": TEST.format(mark, given, 2 * given),
    }
    assert verdict(repo.base({"pytest.ini": STRICT, "m.py": ADDS}).write(work)) == expected


@pytest.mark.usefixtures("without_units")
def test_the_base_keeps_a_filter_for_a_class_that_the_work_merely_imports(repo):
    code = "import warnings\nclass Old(Warning): ...\ndef f(x):\n    warnings.warn('', Old)\n"
    repo.base({"pytest.ini": f"{STRICT}    ignore::m.Old\n", "m.py": f"{code}    return x + 2"})
    work = {
        "m.py": f"{code}    return x * 2",
        "api.py": "from m import Old",
        "tests/test_m.py": TEST.format("", 2, 4),
    }
    assert verdict(repo.write(work)) == "unproven"


@pytest.mark.parametrize(("factor", "refused"), [(2, False), (3, True)])
def test_a_deprecation_excuses_only_the_warning_in_an_edited_test(repo, factor, refused):
    old = TEST.format("", 3, 6)
    repo.base({"pytest.ini": STRICT, "src/m.py": DOUBLES, "tests/test_m.py": old}).approved()
    warns = "import warnings\ndef f(x):\n    warnings.warn('', DeprecationWarning)\n"
    work = {
        "src/m.py": f"{warns}    return x * {factor}\ndef g(x):\n    return x + 1\n",
        "tests/test_m.py": TEST.format("@pytest.mark.filterwarnings('ignore')", 3, 3 * factor),
        "tests/test_g.py": TEST.format("@pytest.mark.ac('AC-1')", 1, 2).replace("m.f", "m.g"),
    }
    repo.write(work).cadence("done", "T1")
    result = repo.cadence("settle")
    assert (result.status, "was made to fit" in result.text) == (int(refused), refused), result.text


def test_tests_may_move_off_a_name_that_the_work_deprecates(repo):
    code = (
        "import warnings\nnew = 1\ndef __getattr__(name):\n    if name != 'old':\n"
        "        raise AttributeError(name)\n    warnings.warn('', DeprecationWarning)\n    return 1\n"
    )
    test = "import m, pytest\ndef test_it():\n    with pytest.deprecated_call():\n        m.old\n"
    repo.base(
        {**BASE, "pytest.ini": STRICT, "src/m.py": "old = 1", "conftest.py": "from m import old"}
    )
    repo.write({"src/m.py": code, "conftest.py": "from m import new", "tests/test_m.py": test})
    result = repo.cadence("verify", "changes")
    assert result.status == 0, result.text
