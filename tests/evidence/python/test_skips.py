import pytest

from cadence.evidence.python.testing.skips import why_always_skipped
from cadence.model.record import Failure, Frame
from tests.support.in_memory import TESTS, InMemoryChange

ALWAYS = "is always skipped"


@pytest.fixture
def why_skipped(tmp_path):
    """The answer for `test_it`. If a line ends in `# skips`, the skip was raised there."""

    def why(tests, reason="later", has_asserted=False):
        change = InMemoryChange(tmp_path, tests, new="def price(): pass")
        frames = tuple(Frame(TESTS, line) for line in change.lines_marked(TESTS, "# skips"))
        failure = Failure(("Skipped",), reason, frames)
        test = change.recorded_test(skip_reason=f"Skipped: {reason}", failure=failure)
        return why_always_skipped(test, change, has_asserted)

    return why


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        ("mark.skipif(sys.platform == 'win32', reason='later')", ""),
        ("mark.skipif('sys.platform == \"win32\"', reason='later')", ""),
        ("mark.skipif(condition=os.name == 'nt', reason=WHY)", ""),
        ("skipUnless(shutil.which('git'), 'later')", ""),
        ("mark.skipif(not hasattr(shop, 'price'), reason='later')", ""),
        ("a_librarys_decorator", ""),
        ("mark.skip(reason='later')", ALWAYS),
        ("mark.skipif(True, reason='later')", ALWAYS),
        ("mark.skipif('1 == 1', reason='later')", ALWAYS),
        ("mark.skipif(OFF, reason='later')", ALWAYS),
        ("mark.skipif(os.name == 'nt' or True, reason='later')", ALWAYS),
        (
            "mark.skipif(not hasattr(shop, 'refund'), reason='later')",
            "is skipped, and needs `refund`, which the product does not have",
        ),
    ],
)
def test_a_mark_needs_a_real_condition(why_skipped, mark, expected):
    assert why_skipped(f"import shop\nOFF = True\n@{mark}\ndef test_it(): pass\n") == expected


def test_a_mark_is_found_by_its_reason_elsewhere_in_the_module(why_skipped):
    tests = """
        on_linux = mark.skipif(sys.platform != "linux", reason="needs Linux")
        some_day = mark.skipif(True, reason="later")
        @on_linux
        @some_day
        def test_it(): pass
    """
    assert (why_skipped(tests, "needs Linux"), why_skipped(tests, "later")) == ("", ALWAYS)


@pytest.mark.parametrize(
    ("header", "has_asserted", "expected"),
    [
        ("if os.name == 'nt':", False, ""),
        ("if os.name == 'nt':", True, "is skipped part-way through"),
        ("if 1:", False, ALWAYS),
        ("with lock:", False, ALWAYS),
    ],
)
def test_a_call_of_skip_needs_one_too(why_skipped, header, has_asserted, expected):
    tests = f"def test_it():\n    {header}\n        pytest.skip('later')  # skips\n"
    assert why_skipped(tests, has_asserted=has_asserted) == expected


def test_importorskip_is_for_other_projects_modules(why_skipped):
    tests = "def test_it(): pass"
    assert why_skipped(tests, "could not import 'numpy': No module named 'numpy'") == ""
    assert "own module" in why_skipped(tests, "could not import 'shop.tax': No module named")
