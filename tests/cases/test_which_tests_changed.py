"""`verify changes` gives a row to each test that the work added or edited, and to no other."""

from tests.support.branch import branch, verify

STEPS = """
from pytest_bdd import parsers, scenarios, then
import shop

scenarios("shop.feature")

@then(parsers.parse("{count:d} cost {amount:d}"))
def cost(count, amount):
    assert shop.price(count) == amount
"""
FEATURE = "Feature: Shop\n  Scenario: One\n    Then 1 cost 3\n"
LOCAL_CLASS = """
def test_{}():
    class Order:
        count = {}

    assert shop.price(Order.count) == {}
"""


def ids(result):
    return [found["id"] for found in result.json["criteria"]]


def test_a_new_scenario_is_a_new_test(repo, monkeypatch):
    monkeypatch.setenv("PYTEST_PLUGINS", "cadence_pytest_plugin,pytest_bdd.plugin")
    base = {"shop.py": "def price(n):\n    return 3 * n\n", "test_shop.py": STEPS}
    head = {"shop.feature": FEATURE + "  Scenario: Two\n    Then 2 cost 6\n"}
    result = verify(branch(repo, base | {"shop.feature": FEATURE}, head))
    assert ids(result) == ["test_shop.py::test_two"]


def test_a_local_class_is_no_helper_and_a_file_in_testpaths_is_not_edited(repo):
    old = "import shop\n" + LOCAL_CLASS.format("one", 1, 3) + LOCAL_CLASS.format("ten", 10, 30)
    base = {
        "pytest.ini": "[pytest]\ntestpaths = test_shop.py test_other.py",
        "shop.py": "def price(n):\n    return 3 * n\n",
        "test_shop.py": old,
        "test_other.py": "def test_other():\n    assert int('1') == 1\n",
    }
    head = {
        "shop.py": "def price(n):\n    return 3 * n - n // 10\n",
        "test_shop.py": old.replace("= 10", "= 20").replace("30", "58"),
    }
    result = verify(branch(repo, base, head))
    assert (result.status, ids(result)) == (0, ["test_shop.py::test_ten"]), result.text
