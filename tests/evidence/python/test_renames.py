"""Which edits to a test only follow a rename, a move or a new signature."""

from types import SimpleNamespace

import pytest

from cadence.evidence.change.diff import ChangedFile
from cadence.evidence.python.testing.renames import Renames
from cadence.model.record import Test
from tests.support.in_memory import PRODUCT, TESTS, source_of

OLD_CODE = "def area(width, height): ...\ndef tax(amount): ...\ndef fee(days, rate=2): ...\n"
NEW_CODE = "class Size: ...\ndef area(size): ...\ndef tax(amount, percent): ...\ndef fee(days, rate=2): ...\n"


def only_follows(old, new):
    before = {PRODUCT: source_of(OLD_CODE), TESTS: source_of(old, TESTS)}
    now = {PRODUCT: source_of(NEW_CODE), TESTS: source_of(new, TESTS)}
    change = SimpleNamespace(
        before=before.get,
        now=now.get,
        product=[ChangedFile(PRODUCT, "product", before[PRODUCT].data, now[PRODUCT].data)],
        tests=[ChangedFile(TESTS, "test", before[TESTS].data, now[TESTS].data)],
        layout=SimpleNamespace(is_test_module=TESTS.__eq__),
    )
    return Renames(change).only_follows(Test(f"{TESTS}::test_it", path=TESTS, name="test_it"))


@pytest.mark.parametrize(
    ("old", "new", "follows"),
    [
        ("assert area(2, 3) == 6", "assert area(Size(2, 3)) == 6", True),
        ("assert area(2, 3) == 6", "size = Size(w=2, h=3); assert area(size) == 6", True),
        ("assert shop.area(2, 3) == 6", "assert Size(2, 3).area() == 6", True),
        ("assert area(2, 1) == 2", "assert area(2) == 2", True),
        ("got = tax(50); assert got == 5", "got = tax(50, 10); assert got == 5", True),
        ("assert area(2, 3) == 6", "assert area(Size(2, 3)) == 5", False),
        ("assert area(2, 3) == 6", "assert area(Size(2, 3)) >= 6", False),
        ("assert area(2, 3) == 6", "assert area(Size(1, 6)) == 6", False),
        ("assert area(-2, 3) == 6", "assert area(Size(abs(-2), 3)) == 6", False),
        ("assert tax(50) == 5", "assert tax(25, 20) == 5", False),
        ("assert tax(50) == 5", "tax = min; assert tax(50, 5) == 5", False),
        ("assert tax(50) == 5; assert tax(0) == 0", "assert tax(50, 10) == 5", False),
        ("assert tax(50) == 5", "assert tax(50, 10) == 5; assert tax(50, 0) == 0", False),
        ("assert fee(1) == tax(20)", "assert fee(1) == tax(20, 10)", False),
        ("assert fee(3) == 6", "assert fee(3, rate=2) == 6", False),
    ],
)
def test_an_edit_to_the_body(old, new, follows):
    assert only_follows(f"def test_it(): {old}", f"def test_it(): {new}") == follows


TEST = "WANT = 5\nOTHER = 1\ndef levy(n): return tax(n)\ndef test_it(): assert levy(50) == WANT\n"
FOLLOWED = TEST.replace("tax(n)", "tax(n, 10)")


@pytest.mark.parametrize(
    ("old", "new", "follows"),
    [
        (TEST, FOLLOWED, True),
        (TEST, FOLLOWED.replace("OTHER = 1", "OTHER = 2"), True),
        (TEST.replace("test_it", "test_old"), FOLLOWED, True),
        (TEST, FOLLOWED.replace("WANT = 5", "WANT = 6"), False),
        (TEST, FOLLOWED + "def tax(amount, percent): return 5\n", False),
        (TEST, FOLLOWED + "shop.RATE = 2\n", False),
        (TEST.replace("test_it", "unused"), FOLLOWED, False),
    ],
)
def test_an_edit_around_the_test(old, new, follows):
    assert only_follows(old, new) == follows
