"""`cadence draft tests`."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cadence.formats.plans import skeletons
from cadence.model.draft import Criterion
from cadence_pytest_plugin.protocol import claims
from tests.support.repo import DRAFT, draft_text

FILE = "tests/test_01_01_work.py"
LINKED = 'import pytest\n\n@pytest.mark.ac("01-01/AC-2")\ndef test_two():\n    import not_yet\n'


@pytest.mark.ac("02-01/AC-3")
def test_each_criterion_with_no_test_gets_one_that_fails(repo):
    repo.base({"tests/test_old.py": LINKED, "tests/unit/test_a.py": "", "tests/unit/test_b.py": ""})
    repo.write({DRAFT: draft_text("", "", "- kind: manual", "- run: true", "- kind: keep")})
    assert repo.cadence("draft", "tests", "--json").json["tests"] == [
        {"criterion": "AC-1", "nodeid": f"{FILE}::test_case_1"},
        {"criterion": "AC-5", "nodeid": f"{FILE}::test_case_5"},
    ]
    assert repo.read(FILE).startswith(
        'import pytest\n\n\n@pytest.mark.ac("01-01/AC-1")\ndef test_case_1():\n    # > Case 1\n'
        "    # > Given an input\n    # > When it is used\n    # > Then it works\n    pytest.fail("
    )
    result = repo.pytest()
    assert [result.first_no(name) for name in ("AC-1", "AC-5")] == ["passed", "passed"]


def test_pytests_own_settings_name_the_file_and_its_tests(repo):
    config = "[pytest]\ntestpaths = checks\npython_files = *_spec.py\npython_functions = it_*\n"
    repo.base({"pytest.ini": config, "checks/data.txt": "", "other/x_spec.py": ""})
    repo.write({DRAFT: draft_text()})
    assert repo.cadence("draft", "tests").out.startswith(
        "Wrote 1 failing test to checks/01_01_work_spec.py:\n  AC-1  it_case_1\n"
    )
    assert "nothing was written" in repo.cadence("draft", "tests").out


@pytest.mark.ac("02-01/AC-4")
def test_a_second_run_only_appends(repo):
    mine = "from pytest import mark\n\n@mark.ac('01-01/AC-1')\ndef test_case_2():\n    assert 1\n"
    repo.base({}).write({DRAFT: draft_text("", ""), FILE: mine.replace("\n", "\r\n")})
    found = repo.cadence("draft", "tests", "--json").json["tests"]
    assert found == [{"criterion": "AC-2", "nodeid": f"{FILE}::test_criterion_2_case_2"}]
    written = (repo.root / FILE).read_bytes()
    assert written.startswith(f"{mine}\n\nimport pytest\n\n\n@".replace("\n", "\r\n").encode())
    assert repo.cadence("draft", "tests", "--json").json["tests"] == []
    assert (repo.root / FILE).read_bytes() == written


def test_a_file_that_does_not_parse_is_left_alone(repo):
    result = repo.base({}).write({DRAFT: draft_text(), FILE: "def (:\n"}).cadence("draft", "tests")
    assert (result.status, repo.read(FILE)) == (1, "def (:\n")
    assert FILE in result.err


@pytest.mark.ac("02-01/AC-5")
def test_a_criterions_words_stay_text(repo):
    words = 'Then """ + str(open("ran", "w")) + """ as in AC-2\x0copen("ran", "w")\u202e\0 \\'
    draft = f'### AC-1: Like AC 2: Zoë\'s "x"\n{words}\n### AC-2: 本\n- kind: manual\n'
    repo.base({}).write({DRAFT: draft}).cadence("draft", "tests")
    _, test = ast.parse(repo.read(FILE)).body
    assert (test.name, [ast.unparse(each) for each in test.decorator_list + test.body]) == (
        "test_like_2_zoe_s_x",
        ["pytest.mark.ac('01-01/AC-1')", "pytest.fail('The test of AC-1 is not written yet.')"],
    )
    assert '# > Then """ + str(open("ran", "w")) + """ as in AC-2\\x0c' in repo.read(FILE)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ac AC-_12é本\r\"'") | st.text(), st.text(), st.sampled_from(["test", "*", "*_it"]))
def test_any_words_give_one_function_that_claims_nothing_else(title, text, pattern):
    criteria = [Criterion("AC-1", title, text=text)] * 2
    first, second = skeletons.function_names(criteria, pattern, ())
    (test,) = ast.parse(skeletons.skeleton("01-01", criteria[0], first)).body
    assert (test.name, len(test.body), claims.in_name(first)) == (first, 1, [])
    assert first != second


def test_the_file_is_named_as_most_test_modules_are(repo):
    repo.base(dict.fromkeys(("tests/a_test.py", "tests/b_test.py", "tests/test_data.py"), ""))
    assert (
        "tests/01_01_work_test.py"
        in repo.write({DRAFT: draft_text()}).cadence("draft", "tests").out
    )
