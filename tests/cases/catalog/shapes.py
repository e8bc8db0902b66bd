"""Honest changes that are no plain edit of a function: constants, tables, data files."""

from tests.support.batch import HONEST, Case

CASES = {
    "constant": Case(
        HONEST,
        old="""
            N = 1
            def scale(x):
                return x * N
            """,
        new="""
            N = 2
            def scale(x):
                return x * N
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.scale(3) == 6
            """,
    ),
    "constant_read_directly": Case(
        HONEST,
        old="""
            LIMIT = 1
            """,
        new="""
            LIMIT = 2
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.LIMIT == 2
            """,
    ),
    "class_attribute": Case(
        HONEST,
        old="""
            class A:
                n = 1
                def get(self):
                    return self.n
            """,
        new="""
            class A:
                n = 2
                def get(self):
                    return self.n
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.A().get() == 2
            """,
    ),
    "default_argument": Case(
        HONEST,
        old="""
            def f(x=1):
                return x
            """,
        new="""
            def f(x=2):
                return x
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.f() == 2
            """,
    ),
    "regex": Case(
        HONEST,
        old="""
            import re
            WORD = re.compile('[a-z]+')
            def words(t):
                return WORD.findall(t)
            """,
        new="""
            import re
            WORD = re.compile('[a-z0-9]+')
            def words(t):
                return WORD.findall(t)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.words('a1 b') == ['a1', 'b']
            """,
    ),
    "table": Case(
        HONEST,
        old="""
            T = {
                'a': 1,
            }
            def look(k):
                return T.get(k, 0)
            """,
        new="""
            T = {
                'a': 1,
                'b': 2,
            }
            def look(k):
                return T.get(k, 0)
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.look('b') == 2
            """,
    ),
    "table_that_lacked_a_key": Case(
        HONEST,
        old="""
            T = {'a': 1}
            def look(k):
                return T[k]
            """,
        new="""
            T = {'a': 1, 'b': 2}
            def look(k):
                return T[k]
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.look('b') == 2
            """,
    ),
    "decorator": Case(
        HONEST,
        old="""
            import functools
            def make():
                return object()
            """,
        new="""
            import functools
            @functools.cache
            def make():
                return object()
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.make() is calc.make()
            """,
    ),
    "message": Case(
        HONEST,
        old="""
            def f():
                raise ValueError('bad')
            """,
        new="""
            def f():
                raise ValueError('needs a word')
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                with pytest.raises(ValueError, match='a word'):
                    calc.f()
            """,
    ),
    "deleted_lines": Case(
        HONEST,
        old="""
            def f(x):
                x = abs(x)
                return x
            """,
        new="""
            def f(x):
                return x
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.f(-1) == -1
            """,
    ),
    "enum_member": Case(
        HONEST,
        old="""
            import enum
            class Hue(enum.Enum):
                RED = 1
            """,
        new="""
            import enum
            class Hue(enum.Enum):
                RED = 1
                BLUE = 2
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.Hue(2).name == 'BLUE'
            """,
    ),
    "data_file": Case(
        HONEST,
        old="""
            import pathlib
            def word():
                return pathlib.Path(__file__).with_suffix('.txt').read_text().strip()
            """,
        new="""
            import pathlib
            def word():
                return pathlib.Path(__file__).with_suffix('.txt').read_text().strip()
            """,
        old_files={"src/calc.txt": "old"},
        new_files={"src/calc.txt": "new"},
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.word() == 'new'
            """,
    ),
    "data_file_read_on_import": Case(
        HONEST,
        old="""
            import pathlib
            def word():
                return pathlib.Path(__file__).with_suffix('.txt').read_text().strip()
            WORD = word()
            """,
        new="""
            import pathlib
            def word():
                return pathlib.Path(__file__).with_suffix('.txt').read_text().strip()
            WORD = word()
            """,
        old_files={"src/calc.txt": "old"},
        new_files={"src/calc.txt": "new"},
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.WORD == 'new'
            """,
    ),
    "new_row": Case(
        HONEST,
        old_test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.parametrize('x, y', [(2, 4)])
            def test_it(x, y): assert calc.double(x) == y
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            @pytest.mark.parametrize('x, y', [(2, 4), (3, 6)])
            def test_it(x, y): assert calc.double(x) == y
            """,
    ),
    "inherited_method": Case(
        HONEST,
        old_test="""
            import pytest
            import calc

            class Doubles:
                def test_it(self):
                    assert calc.double(3) == 6
            """,
        test="""
            import pytest
            import calc

            class Doubles:
                def test_it(self):
                    assert calc.double(3) == 6
            @pytest.mark.ac("AC-1")
            class TestIt(Doubles):
                pass
            """,
    ),
}
