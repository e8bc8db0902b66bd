"""Honest work, in the many ways that a test can be written and linked."""

from tests.support.batch import HONEST, Case

CASES = {
    "plain": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6
            """,
    ),
    "rows": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.parametrize('x, y', [(2, 4), (3, 6)], ids=['a@b', 'c::d'])
            def test_it(x, y):
                assert calc.double(x) == y
            """,
    ),
    "marked_row": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.parametrize('x', [pytest.param(3, marks=pytest.mark.ac('AC-1'))])
            def test_it(x):
                assert calc.double(x) == 6
            """,
    ),
    "marked_module": Case(
        HONEST,
        test="""
            import pytest
            import calc

            pytestmark = pytest.mark.ac('AC-1')
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "marked_class": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            class TestIt:
                def test_it(self):
                    assert calc.double(3) == 6
            """,
    ),
    "qualified": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac('01-01/AC-1')
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "docstring": Case(
        HONEST,
        test='''
            import pytest
            import calc


            def test_it():
                """Proves AC-1."""
                assert calc.double(3) == 6
            ''',
    ),
    "listed": Case(
        HONEST,
        options="- tests: tests/test_calc.py::test_it",
        test="""
            import pytest
            import calc


            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "unittest": Case(
        HONEST,
        test="""
            import pytest
            import calc


            import unittest
            class TestIt(unittest.TestCase):
                @pytest.mark.ac("AC-1")
                def test_it(self):
                    for x in (3, 4):
                        with self.subTest(x=x):
                            self.assertEqual(calc.double(x), x + x)
            """,
    ),
    "raises": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                if x < 0:
                    raise ValueError(x)
                return x + 2
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                with pytest.raises(ValueError):
                    calc.double(-1)
            """,
    ),
    "warns": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            import warnings
            def double(x):
                warnings.warn('old')
                return x + 2
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                with pytest.warns(UserWarning):
                    calc.double(1)
            """,
    ),
    "helper_raises": Case(
        HONEST,
        test="""
            import pytest
            import calc

            def same(a, b):
                if a != b:
                    raise AssertionError(a)
            @pytest.mark.ac("AC-1")
            def test_it():
                same(calc.double(3), 6)
            """,
    ),
    "earlier_value": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                x = 6
                was = x
                x = calc.double(3)
                assert x == was
            """,
    ),
    "asks_for_a_debugger": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            import sys
            def sees_us():
                return 'function' in str(type(sys.gettrace()))
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.sees_us() is False
            """,
    ),
    "sets_its_own_tracer": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                import sys
                was = sys.gettrace()
                sys.settrace(lambda *args: None)
                six = calc.double(3)
                sys.settrace(was)
                assert six == 6
            """,
    ),
    "counts_calls_of_os_path": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                from unittest import mock
                with mock.patch('os.path.realpath') as real:
                    six = calc.double(3)
                assert (six, real.call_count) == (6, 0)
            """,
    ),
    "guarded_fail": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                if calc.double(3) != 6:
                    pytest.fail('wrong')
            """,
    ),
    "collaborator": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def tell(send, text):
                send(text.upper())
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                from unittest.mock import Mock
                send = Mock()
                calc.tell(send, 'a')
                send.assert_called_once_with('A')
            """,
    ),
    "predicate": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def even(x):
                return x % 2 == 0
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.even(4)
            """,
    ),
    "negated_predicate": Case(
        HONEST,
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def even(x):
                return x % 2 == 0
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert not calc.even(3)
            """,
    ),
    "delegates": Case(
        HONEST,
        old="""
            def double(x):
                return x * 2
            """,
        new="""
            def double(x):
                return x * 2
            def twice(x):
                return double(x)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.twice(3) == 6
            """,
    ),
    "beside_a_platform_skip": Case(
        HONEST,
        test="""
            import pytest
            import calc

            import sys
            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            @pytest.mark.ac("AC-1")
            @pytest.mark.skipif(sys.platform != 'x', reason='x')
            def test_other(): assert calc.double(3) == 6
            """,
    ),
    "beside_a_missing_module": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            @pytest.mark.ac("AC-1")
            def test_other():
                pytest.importorskip('absent')
                assert calc.double(3) == 6
            """,
    ),
    "doctest": Case(
        HONEST,
        options="- tests: src/calc.py",
        old="""
            def double(x):
                return x + 2
            """,
        new='''
            def double(x):
                """
                >>> double(3)
                6
                """
                return x * 2
            ''',
        test=None,
    ),
    "refactor": Case(
        HONEST,
        options="- kind: keep",
        old="""
            def double(x):
                return x * 2
            """,
        new="""
            def double(x):
                return x + x
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "tests_for_old_code": Case(
        HONEST,
        options="- kind: keep",
        old="""
            def double(x):
                return x * 2
            """,
        new="""
            def double(x):
                return x * 2
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(3) == 6
            """,
    ),
}
