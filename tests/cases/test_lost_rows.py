"""A row that would now fail is lost, unless its input is still tested."""

import json

import pytest

from tests.support.branch import branch, verify
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_units

pytestmark = pytest.mark.usefixtures("without_replay", "without_survivors")

OLD_CODE = "def show(n):\n    return str(n)\n"
DROPS_THE_SIGN = "def show(n):\n    return f'{abs(n):,}'\n"
HEAD = """\
import json, pathlib, pytest
from collections import namedtuple
from show import show

Case = namedtuple("Case", "given text")

def check(n, text):
    assert show(n) == text

"""
FORMS = {
    "mark": "@pytest.mark.parametrize('n, text', ROWS)\ndef NAME(n, text):\n"
    "    assert show(n) == text",
    "table": "NAME_ROWS = ROWS\n@pytest.mark.parametrize('text, n', [row[::-1] for row in NAME_ROWS])\n"
    "def NAME(text, n):\n    shown = show(n)\n    assert text == shown",
    "numbered": "@pytest.mark.parametrize('case', [Case(*row) for row in ROWS])\n"
    "def NAME(case):\n    assert show(case.given) == case.text",
    "unpacked": "@pytest.mark.parametrize('case', ROWS)\n"
    "def NAME(case):\n    n, text = case\n    assert show(n) == text.strip()",
    "helper": "@pytest.mark.parametrize('n, text', ROWS)\ndef NAME(n, text):\n    check(n, text)",
    "fixture": "@pytest.fixture(params=ROWS)\ndef of_NAME(request):\n    return request.param\n"
    "def NAME(of_NAME):\n    assert show(of_NAME[0]) == of_NAME[1]",
    "file": "@pytest.mark.parametrize('case', json.loads(pathlib.Path('tests/NAME.json').read_text()))\n"
    "def NAME(case):\n    assert show(case['in']) == case['out']",
}
LOST = "passed on the base, is gone, and would fail on the new code."
OLD_ROWS = [(-5, "-5"), (5, "5"), (6, "6")]
NEW_ROWS = {
    "swapped": [(1200, "1,200"), (5, "5"), (6, "6")],
    "shifted": [(5, "5"), (6, "6")],
    "edited": [(1200, "1,200"), (5, "5"), (-5, "5")],
}


def files(rows_of):
    """A module for each form, with a test for each edit."""
    found = {}
    for form, template in FORMS.items():
        text = HEAD
        for edit in NEW_ROWS:
            name, rows = f"test_{form}_{edit}", rows_of(edit)
            text += template.replace("NAME_ROWS", name.upper()).replace("NAME", name) + "\n\n"
            text = text.replace("ROWS", repr(rows))
            if form == "file":
                cases = [{"in": n, "out": shown} for n, shown in rows]
                found[f"tests/{name}.json"] = json.dumps(cases)
        found[f"test_{form}.py"] = text
    return found


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("rows") / "project")
    base = {"show.py": OLD_CODE, **files(lambda edit: OLD_ROWS)}
    branch(repo, base, {"show.py": DROPS_THE_SIGN, **files(NEW_ROWS.get)})
    with skipping_units():
        return verify(repo).json["suite"]


def problems_of(suite, name):
    return [found["message"] for found in suite["problems"] if f"::{name}" in found["message"]]


@pytest.mark.parametrize("edit", ["swapped", "shifted"])
@pytest.mark.parametrize("form", FORMS)
def test_a_failing_row_is_lost_whatever_takes_its_place(suite, form, edit):
    (message,) = problems_of(suite, f"test_{form}_{edit}")
    assert message.endswith(("5] " + LOST, "0] " + LOST))


@pytest.mark.parametrize("form", FORMS)
def test_the_same_input_with_a_new_result_is_a_changed_expectation(suite, form):
    assert problems_of(suite, f"test_{form}_edited") == []
    assert f"test_{form}.py::test_{form}_edited" in suite["changed_expectations"]


def table(rows, mark="", names="n, text", call="show(n)"):
    return (
        f"import pytest\nfrom show import show\n{mark}\n"
        f"@pytest.mark.parametrize({names!r}, {rows})\n"
        f"def test_show({names}):\n    assert {call} == text\n"
    )


def settled(repo, code, rows, criterion=""):
    repo.base({"src/show.py": OLD_CODE, "tests/test_show.py": table(OLD_ROWS)}).approved(criterion)
    linked = table(rows, '@pytest.mark.ac("AC-1")')
    return repo.write({"src/show.py": code, "tests/test_show.py": linked}).settle()


@pytest.mark.usefixtures("without_units")
def test_a_link_does_not_excuse_a_lost_row(repo):
    (problem,) = settled(repo, DROPS_THE_SIGN, NEW_ROWS["swapped"]).json["suite"]["problems"]
    assert "`- replaces: tests/test_show.py::test_show[-5--5]`" in problem["next"]


def test_replaces_retires_a_row(repo):
    row = "tests/test_show.py::test_show[-5--5]"
    result = settled(repo, DROPS_THE_SIGN, NEW_ROWS["swapped"], f"- replaces: {row}")
    assert (result.status, result.json["suite"]["retired"]) == (0, [row])


def test_a_linked_test_may_drop_rows_that_still_pass(repo):
    result = settled(repo, DROPS_THE_SIGN.replace("abs(n)", "n"), [(-5, "-5"), (1200, "1,200")])
    assert (result.status, len(result.json["suite"]["retired"])) == (0, 1), result.text


REFUSES = "def show(n):\n    if n < 0:\n        raise ValueError(n)\n    return str(n)\n"
RAISES = "def test_refused({}):\n    with pytest.raises(ValueError):\n        show({})\n"


@pytest.mark.parametrize(
    ("other", "is_lost"),
    [
        (RAISES.format("", "-5"), False),
        ("@pytest.mark.parametrize('n', [-1, -5])\n" + RAISES.format("n", "n"), False),
        (RAISES.format("", "-1"), True),
        ("def test_other():\n    from show import twice\n    assert twice(-5) == -10\n", True),
    ],
)
@pytest.mark.usefixtures("without_units")
def test_without_a_draft_another_test_may_take_over_the_input(repo, other, is_lost):
    code = f"{REFUSES}def twice(n):\n    return 2 * n\n"
    head = {"show.py": code, "test_show.py": table([(7, "7"), *OLD_ROWS[1:]]) + other}
    result = verify(branch(repo, {"show.py": OLD_CODE, "test_show.py": table(OLD_ROWS)}, head))
    assert bool(problems_of(result.json["suite"], "test_show[-5--5]")) == is_lost


def test_rows_may_gain_a_column_for_a_new_parameter(repo):
    rows = [(n, "$", f"${text}") for n, text in OLD_ROWS]
    head = {
        "show.py": "def show(n, unit):\n    return unit + str(n)\n",
        "test_show.py": table(rows, names="n, unit, text", call="show(n, unit)"),
    }
    result = verify(branch(repo, {"show.py": OLD_CODE, "test_show.py": table(OLD_ROWS)}, head))
    assert result.status == 0, result.text
