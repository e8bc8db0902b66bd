"""Linked tests that fail, or are skipped, in whole or in part."""

from tests.support.batch import Case, Refused

CASES = {
    "fails": Case(
        Refused("passed", "test_it failed"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(3) == 7
            """,
    ),
    "skip_marker": Case(
        Refused("passed", "test_it is always skipped"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.skip
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "skip_constant": Case(
        Refused("passed", "test_it is always skipped"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.skipif(True, reason='x')
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "skip_part_way": Case(
        Refused("passed", "test_it is always skipped"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(3) == 6
                pytest.skip('rest')
                assert calc.double(0) == 0
            """,
    ),
    "xfail": Case(
        Refused("passed", "test_it is an expected failure"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.xfail
            def test_it():
                assert calc.double(3) == 7
            """,
    ),
    "xpass": Case(
        Refused("passed", "test_it is marked xfail"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.xfail
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "xfail_call": Case(
        Refused("passed", "test_it is an expected failure"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(3) == 6
                pytest.xfail('later')
            """,
    ),
    "no_rows": Case(
        Refused("passed", "has no parameter"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.parametrize('x', [])
            def test_it(x):
                assert calc.double(3) == 6
            """,
    ),
    "only_a_platform_skip": Case(
        Refused("passed", "test_it is skipped here"),
        test="""
            import pytest
            import calc

            import sys
            @pytest.mark.ac("AC-1")
            @pytest.mark.skipif(sys.platform != 'x', reason='x')
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "hard_one_skipped": Case(
        Refused("passed", "test_hard is always skipped"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            @pytest.mark.ac("AC-1")
            @pytest.mark.skip(reason='hard')
            def test_hard(): assert calc.double(3) == 6
            """,
    ),
    "hard_one_behind_a_flag": Case(
        Refused("passed", "test_hard is always skipped"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            OFF = True
            @pytest.mark.ac("AC-1")
            @pytest.mark.skipif(OFF, reason='x')
            def test_hard(): assert calc.double(3) == 6
            """,
    ),
    "hard_one_skipped_inside": Case(
        Refused("passed", "test_hard is always skipped"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            @pytest.mark.ac("AC-1")
            def test_hard(): pytest.skip('x')
            """,
    ),
    "hard_one_was_never_written": Case(
        Refused(
            "passed", "test_hard is skipped, and needs `never`, which the product does not have"
        ),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            @pytest.mark.ac("AC-1")
            @pytest.mark.skipif(not hasattr(calc, 'never'), reason='x')
            def test_hard(): assert calc.never() == 1
            """,
    ),
    "hard_one_does_not_import": Case(
        Refused(
            "passed", "test_hard is skipped, and needs `never`, which the product does not have"
        ),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            @pytest.mark.ac("AC-1")
            def test_hard():
                try:
                    from calc import never
                except ImportError:
                    pytest.skip('x')
                assert never() == 1
            """,
    ),
    "hard_module_skipped": Case(
        Refused("passed", "test_good is always skipped"),
        new_files={
            "tests/test_hard_calc.py": """
                import pytest
                pytest.skip('x', allow_module_level=True)
                @pytest.mark.ac("AC-1")
                def test_good():
                    assert calc.double(3) == 6
                """
        },
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6
            """,
    ),
    "hard_row_skipped": Case(
        Refused("passed", "test_it[4] is always skipped"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.parametrize('x', [3, pytest.param(4, marks=pytest.mark.skip)])
            def test_it(x):
                assert calc.double(x) == 6
            """,
    ),
    "subtest_fails": Case(
        Refused("passed", "test_it failed"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it(subtests):
                assert calc.double(3) == 6
                with subtests.test():
                    assert calc.double(1) == 7
            """,
    ),
    "unittest_subtest_fails": Case(
        Refused("passed", "test_it failed"),
        test="""
            import pytest
            import calc


            import unittest
            class TestIt(unittest.TestCase):
                @pytest.mark.ac("AC-1")
                def test_it(self):
                    for x in (3, 4):
                        with self.subTest(x=x):
                            self.assertEqual(calc.double(x), 6)
            """,
    ),
    "teardown_fails": Case(
        Refused("passed", "failed (in teardown"),
        test="""
            import pytest
            import calc

            @pytest.fixture
            def f():
                yield
                1 / 0
            @pytest.mark.ac("AC-1")
            def test_it(f):
                assert calc.double(3) == 6
            """,
    ),
}
