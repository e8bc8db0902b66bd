"""Honest tests whose changed code runs elsewhere: in a fixture, a thread or a child process."""

from tests.support.batch import HONEST, Case

CASES = {
    "function_fixture": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.fixture(scope='function')
            def six():
                return calc.double(3)
            def test_first(six): pass
            @pytest.mark.ac("AC-1")
            def test_it(six): assert six == 6
            """,
    ),
    "class_fixture": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.fixture(scope='class')
            def six():
                return calc.double(3)
            def test_first(six): pass
            @pytest.mark.ac("AC-1")
            def test_it(six): assert six == 6
            """,
    ),
    "module_fixture": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.fixture(scope='module')
            def six():
                return calc.double(3)
            def test_first(six): pass
            @pytest.mark.ac("AC-1")
            def test_it(six): assert six == 6
            """,
    ),
    "session_fixture": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.fixture(scope='session')
            def six():
                return calc.double(3)
            def test_first(six): pass
            @pytest.mark.ac("AC-1")
            def test_it(six): assert six == 6
            """,
    ),
    "set_up_class": Case(
        HONEST,
        test="""
            import pytest
            import calc


            import unittest
            class TestIt(unittest.TestCase):
                @classmethod
                def setUpClass(cls):
                    cls.six = calc.double(3)
                def test_first(self):
                    pass
                @pytest.mark.ac("AC-1")
                def test_it(self):
                    self.assertEqual(self.six, 6)
            """,
    ),
    "thread": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                from concurrent.futures import ThreadPoolExecutor
                with ThreadPoolExecutor() as pool:
                    assert pool.submit(calc.double, 3).result() == 6
            """,
    ),
    "child_process": Case(
        HONEST,
        test="""
            import pytest
            import calc
            import os, subprocess, sys
            SRC = os.path.dirname(calc.__file__)
            @pytest.mark.ac("AC-1")
            def test_it():
                code = 'import calc as m; print(m.double(3))'
                assert subprocess.check_output([sys.executable, '-c', code], cwd=SRC).strip() == b'6'
            """,
    ),
    "script_with_its_own_environment": Case(
        HONEST,
        old="""
            if __name__ == '__main__':
                print(5)
            """,
        new="""
            if __name__ == '__main__':
                print(6)
            """,
        test=r"""
            import pytest
            import calc

            import os, subprocess, sys
            SRC = os.path.dirname(calc.__file__)
            @pytest.mark.ac("AC-1")
            def test_it():
                assert subprocess.check_output([sys.executable, f'{SRC}/calc.py'], env={}) == b'6\n'
            """,
    ),
    "spawned_pool": Case(
        HONEST,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                import multiprocessing
                with multiprocessing.get_context('spawn').Pool(1) as pool:
                    assert pool.apply(calc.double, (3,)) == 6
            """,
    ),
}
