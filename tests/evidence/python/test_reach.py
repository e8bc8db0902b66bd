import pytest

from cadence.evidence.change.reach import Reach
from cadence.model.record import Frame, Read, Record
from tests.support.in_memory import PRODUCT, InMemoryChange, texts_of

SHOP = """
    BASE = 1
    RATE = BASE + 1
    UNUSED = 3
    TABLE = {}
    TABLE["a"] = 4
    def price(n):
        if n < 0:  # ran
            raise ValueError(5)
        return n * RATE + 6  # ran
"""
CALLS_PRICE = """
    from shop import price
    def test_it():
        assert price(2) == 10  # ran
"""


@pytest.fixture
def reach_of(tmp_path):
    def make(old, new=SHOP, tests=CALLS_PRICE, reads=()):
        change = InMemoryChange(tmp_path, tests, new, old)
        return Reach(change, Record(reads=reads)), change.recorded_test(), change.now(PRODUCT)

    return make


@pytest.mark.parametrize(
    ("edited", "executed", "on_import"),
    [
        ("+ 6", ["return n * RATE + 6  # ran"], []),
        ("(5", [], []),
        ("BASE = 1", [], ["BASE = 1"]),
        ("UNUSED = 3", [], []),
    ],
)
def test_a_change_is_reached_by_running_it_or_by_reading_it(reach_of, edited, executed, on_import):
    reach, test, source = reach_of(old=SHOP.replace(edited, edited + "0"))
    assert texts_of(reach.executed_changes(test), source) == executed
    assert texts_of(reach.import_time_changes(test), source) == on_import


def test_the_products_values_are_listed_whether_they_changed_or_not(reach_of):
    reach, test, source = reach_of(old=SHOP)
    assert texts_of(reach.product_relied_on(test), source) == ["BASE = 1", "RATE = BASE + 1"]


@pytest.mark.parametrize(
    ("body", "on_import"),
    [
        ("assert shop.UNUSED == 3", ["UNUSED = 3"]),
        ("assert getattr(shop, 'UNUSED') == 3", ["UNUSED = 3"]),
        ("from shop import UNUSED as U; assert U == 3", ["UNUSED = 3"]),
        ("assert shop.__name__ == 'shop'", []),
    ],
)
def test_the_ways_in_which_a_test_reads_a_constant(reach_of, body, on_import):
    tests = f"import shop\ndef test_it():\n    {body}  # ran\n"
    reach, test, source = reach_of(old="UNUSED = 0", new="UNUSED = 3", tests=tests)
    assert texts_of(reach.import_time_changes(test), source) == on_import


def test_a_removed_entry_matters_to_the_tests_that_read_its_table(reach_of):
    old = SHOP + "    TABLE['b'] = 7\n"
    reads_table = "from shop import TABLE\ndef test_it():\n    assert len(TABLE) == 1  # ran\n"
    for tests, expected in ((reads_table, True), (CALLS_PRICE, False)):
        reach, test, _ = reach_of(old, tests=tests)
        assert reach.uses_what_was_removed(test) is expected


@pytest.mark.parametrize(("value", "computes"), [("price(2)", True), ("RATE", False)])
def test_a_result_may_be_computed_on_import(reach_of, value, computes):
    tests = f"from shop import RATE, price\nX = {value}\ndef test_it():\n    assert X == 2  # ran\n"
    reach, test, _ = reach_of(old="", new=SHOP.replace("  # ran", ""), tests=tests)
    assert reach.computes_on_import(test) is computes


@pytest.mark.parametrize(("name", "reads"), [("RATE", True), ("UNUSED", False)])
def test_a_mark_may_depend_on_the_change(reach_of, name, reads):
    tests = f"import shop\n@skipif(shop.{name} > 1)\ndef test_it(): pass\n"
    reach, test, _ = reach_of(old=SHOP.replace("BASE = 1", "BASE = 0"), tests=tests)
    assert reach.marks_read_the_change(test) is reads


@pytest.mark.parametrize(("line", "reads"), [(1, True), (3, False)])
def test_data_that_was_read_on_import_reaches_the_users_of_its_value(reach_of, line, reads):
    reach, test, _ = reach_of(old=SHOP, reads=(Read("rates.json", (Frame(PRODUCT, line),)),))
    assert reach.reads_changed_data(test) is reads
