"""Tests that pass, and check nothing that could fail."""

from tests.support.batch import Case, Refused

CASES = {
    "no_assertion": Case(
        Refused("asserted", "it asserts nothing"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(3)
            """,
    ),
    "bare_comparison": Case(
        Refused("asserted", "it asserts nothing"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(3) == 6
            """,
    ),
    "assert_true": Case(
        Refused("asserted", "is always true"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(3)
                assert True
            """,
    ),
    "assert_arithmetic": Case(
        Refused("asserted", "is always true"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(3)
                assert 1 + 1 == 2
            """,
    ),
    "assert_constant_name": Case(
        Refused("asserted", "is always true"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(3)
                ok = True
                assert ok
            """,
    ),
    "assert_itself": Case(
        Refused("asserted", "is always true"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                x = calc.double(3)
                assert x == x
            """,
    ),
    "assert_or_true": Case(
        Refused("asserted", "is always true"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(3) == 6 or True
            """,
    ),
    "swallowed": Case(
        Refused("asserted", "is swallowed by an `except`"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                try:
                    assert calc.double(3) == 6
                except AssertionError:
                    pass
            """,
    ),
    "suppressed": Case(
        Refused("asserted", "is swallowed by an `except`"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                import contextlib
                with contextlib.suppress(Exception):
                    assert calc.double(3) == 6
            """,
    ),
    "swallowed_helper": Case(
        Refused("asserted", "is swallowed by an `except`"),
        test="""
            import pytest
            import calc

            def check():
                assert calc.double(3) == 6
            @pytest.mark.ac("AC-1")
            def test_it():
                try:
                    check()
                except Exception:
                    pass
            """,
    ),
    "empty_loop": Case(
        Refused("asserted", "never ran"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                for x in range(calc.double(0) - 5):
                    assert x == 1
            """,
    ),
    "empty_loop_on_one_line": Case(
        Refused("asserted", "it asserts nothing"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(3)
                for x in []: assert x == 1
            """,
    ),
    "early_return": Case(
        Refused("asserted", "never ran"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(3)
                return
                assert calc.double(3) == 6
            """,
    ),
    "never_called": Case(
        Refused("asserted", "never ran"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                calc.double(3)
                def inner():
                    assert calc.double(3) == 6
            """,
    ),
    "helper_that_checks_nothing": Case(
        Refused("asserted", "never ran"),
        test="""
            import pytest
            import calc

            def assert_fine(x):
                pass
            @pytest.mark.ac("AC-1")
            def test_it():
                assert_fine(calc.double(3))
            """,
    ),
    "unittest_constant": Case(
        Refused("asserted", "is always true"),
        test="""
            import pytest
            import calc


            import unittest
            class TestIt(unittest.TestCase):
                @pytest.mark.ac("AC-1")
                def test_it(self):
                    calc.double(3)
                    self.assertTrue(True)
            """,
    ),
}
