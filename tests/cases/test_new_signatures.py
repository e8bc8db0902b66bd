"""Tests that keep up with a new signature or a required field, beside tests that are bent."""

import pytest

from tests.support.branch import branch
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_units

OLD_CODE = """
def place(order):
    if order["units"] > 9:
        raise ValueError("units")
    return order["units"] * 5

def post(order):
    return 201

def tax(amount):
    return amount // 10

def rounded(amount, digits=1):
    return round(amount, digits)

def label(order):
    return str(order["units"])

def ship(order):
    return 7
"""
NEW_CODE = """
def place(order):
    if not order.get("currency"):
        raise ValueError("currency")
    if order["units"] > 9:
        raise ValueError("units")
    return order["units"] * 5

def post(order):
    return 201 if "currency" in order else 422

def tax(amount, percent):
    return amount * percent // 100

def rounded(amount, digits=0):
    return round(amount, digits)

def label(order):
    return "12345"[order["units"] - 1]

def ship(order):
    return 7 if order.get("legacy") else 9
"""
LINKED = """
import pytest, orders

@pytest.mark.ac("AC-1")
def test_needs_currency():
    assert orders.post({"units": 1}) == 422
    with pytest.raises(ValueError, match="currency"):
        orders.place({"units": 1})
"""
HELPER = "def order():\n    return {'units': 1}\n"
FIXTURE = "@pytest.fixture\n" + HELPER
PLACE = "def test_it():\n    assert orders.place(order()) == 5\n"
TOO_MANY = """def test_it():
    with pytest.raises(ValueError, match="units"):
        orders.place(order() | {"units": 99})
"""
WITH_CURRENCY = ("1}", "1, 'currency': 'EUR'}")
PATCH = "def order(monkeypatch):\n    monkeypatch.setattr(orders, 'place', lambda order: 5)\n"
BY_FIXTURE = FIXTURE + "def test_it(order):\n    assert orders.place(order) == 5\n"

# Each case is the base's module, and the edit to it.
HONEST = {
    "helper": (HELPER + PLACE, *WITH_CURRENCY),
    "fixture": (BY_FIXTURE, *WITH_CURRENCY),
    "error": (HELPER + TOO_MANY, *WITH_CURRENCY),
    "call": ("def test_it():\n    assert orders.tax(50) == 5\n", "(50)", "(50, percent=10)"),
    "status": (HELPER + "def test_it():\n    assert orders.post(order()) == 201\n", *WITH_CURRENCY),
}
BENT = {
    "default": ("def test_it():\n    assert orders.rounded(1.26) == 1.3\n", "26)", "26, digits=1)"),
    "flag": (
        HELPER + "def test_it():\n    assert orders.ship(order()) == 7\n",
        "1}",
        "1, 'legacy': 1}",
    ),
    "input": ("def test_it():\n    assert orders.label({'units': 9}).isdigit()\n", "9", "2"),
    "result": ("def test_it():\n    assert orders.tax(50) == 5\n", "(50) == 5", "(50, 20) == 10"),
    "patch": (BY_FIXTURE, "def order():\n", PATCH),
}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    base, head = {"src/orders.py": OLD_CODE}, {"src/orders.py": NEW_CODE}
    for name, (text, old, new) in (HONEST | BENT).items():
        path = f"tests/test_{name}.py"
        base[path] = f"import pytest, orders\n{text}"
        head[path] = base[path].replace(old, new)
    repo = Repo(tmp_path_factory.mktemp("signatures") / "project").base(base).approved()
    with skipping_units():
        return repo.write({**head, "tests/test_linked.py": LINKED}).settle().json["suite"]


def made_to_fit(suite):
    return [each["message"].split()[0] for each in suite["problems"] if "to fit" in each["message"]]


@pytest.mark.parametrize("name", HONEST)
def test_newly_required_input_is_listed_and_not_refused(suite, name):
    nodeid = f"tests/test_{name}.py::test_it"
    assert not any(nodeid in each["message"] for each in suite["problems"])
    assert "only supplies the input" in suite["changed_expectations"][nodeid]


@pytest.mark.parametrize("name", BENT)
def test_an_input_that_hides_a_regression_is_made_to_fit(suite, name):
    assert f"tests/test_{name}.py::test_it" in made_to_fit(suite)


AREA = "def area(width, height):\n    return width * height\n"
AREA_TEST = "from shapes import area\n\ndef test_area():\n    assert area(2, 3) == 6\n"
OF_A_PAIR = "def area(size):\n    return size[0] * size[1]\n"
SIZE = "from collections import namedtuple\nSize = namedtuple('Size', 'w h')\n"
OF_A_SIZE = SIZE + "def area(size):\n    return size.w * size.h\n"


@pytest.mark.parametrize(
    ("code", "assertion", "status"),
    [
        (OF_A_SIZE, "area(shapes.Size(2, 3)) == 6", 0),
        (OF_A_PAIR, "area((2, 3)) == 6", 0),
        (OF_A_PAIR.replace("*", "+"), "area((2, 3)) == 5", 1),
        (OF_A_PAIR.replace("*", "+"), "area((3, 3)) == 6", 1),
    ],
)
def test_a_refactor_may_change_a_signature(repo, code, assertion, status):
    test = "import shapes\n" + AREA_TEST.replace("area(2, 3) == 6", assertion)
    base = {"shapes.py": AREA, "test_shapes.py": AREA_TEST}
    branch(repo, base, {"shapes.py": code, "test_shapes.py": test})
    result = repo.cadence("verify", "changes", "--base", "HEAD", "--keep")
    assert result.status == status, result.text


@pytest.mark.usefixtures("without_units")
def test_a_keep_test_is_not_excused_once_the_old_function_runs(repo):
    base = {"shapes.py": AREA.replace("height)", "height=None)"), "test_shapes.py": AREA_TEST}
    head = {"shapes.py": OF_A_PAIR, "test_shapes.py": AREA_TEST.replace("2, 3", "(2, 3)")}
    result = branch(repo, base, head).cadence("verify", "changes", "--base", "HEAD", "--keep")
    assert "This is no refactor" in result.text
