"""Old tests that the work weakens, and new ones that check nothing. No product code changes."""

import pytest

from tests.support.branch import branch, verify
from tests.support.repo import Repo

CODE = """
    def price(count):
        return count * 3

    def tax(cents):
        return cents // 5

    def tip(cents):
        return cents // 10

    def label(name):
        return name.upper()

    def validate(name):
        if not name:
            raise ValueError(name)
    """
OLD_TESTS = """
    from shop import *

    def test_gutted():
        assert price(2) == 6

    def test_reworded():
        assert tax(100) == 20

    def test_split():
        assert tip(100) == 10
        assert label("a") == "A"
    """
NEW_TESTS = """
    from shop import *

    def expect(actual, expected):
        if actual != expected:
            raise ValueError(actual)

    def test_gutted():
        assert price(2) is not None

    def test_reworded():
        expect(tax(100), 20)

    def test_split():
        assert tip(100) == 10

    def test_split_off():
        assert label("a") == "A"

    def test_calls_nothing():
        pass

    def test_drops_the_result():
        tax(50)

    def test_swallows_its_check():
        try:
            assert tax(50) == 999
        except AssertionError:
            pass

    def test_does_not_raise():
        validate("Ann")
    """


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("weak") / "project")
    base = {"shop.py": CODE, "test_shop.py": OLD_TESTS}
    return verify(branch(repo, base, {"test_shop.py": NEW_TESTS}))


def named_with(result, words):
    """The tests that a problem of the suite names with these words."""
    names = set()
    for problem in result.json["suite"]["problems"]:
        if words in problem["message"]:
            names.add(problem["message"].split()[0].removeprefix("test_shop.py::"))
    return names


def test_only_a_test_whose_catch_is_lost_was_weakened(result):
    assert named_with(result, "was weakened") == {"test_gutted"}


def test_a_new_test_must_check_something_unless_not_raising_is_all(result):
    silent = {"test_calls_nothing", "test_drops_the_result", "test_swallows_its_check"}
    assert named_with(result, "is new, and checks nothing") == silent


def test_they_refuse_the_branch(result):
    assert result.status == 1


def test_a_smoke_test_that_follows_a_new_rule_has_lost_nothing(repo):
    old = "def sign(key):\n    return key * 2\n"
    new = old.replace(
        "    return", "    if len(key) < 2:\n        raise ValueError(key)\n    return"
    )
    smoke = "import pytest, keys\n\ndef test_signs():\n    keys.sign('a')\n"
    rule = "\ndef test_short():\n    pytest.raises(ValueError, keys.sign, 'a')\n"
    head = {"keys.py": new, "test_keys.py": smoke.replace("'a'", "'ab'") + rule}
    found = verify(branch(repo, {"keys.py": old, "test_keys.py": smoke}, head))
    assert (found.status, found.json["suite"]["problems"]) == (0, [])
