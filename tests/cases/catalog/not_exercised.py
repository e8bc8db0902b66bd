"""Tests that never run the changed code."""

from tests.support.batch import Case, Refused

CASES = {
    "mocked": Case(
        Refused("exercised", "it runs no changed line"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it(monkeypatch):
                monkeypatch.setattr(calc, 'double', lambda x: 6)
                assert calc.double(3) == 6
            """,
    ),
    "own_copy": Case(
        Refused("exercised", "it runs no changed line"),
        test="""
            import pytest
            import calc

            def double(x):
                return x * 2
            @pytest.mark.ac("AC-1")
            def test_it():
                assert double(3) == 6
            """,
    ),
    "other_code": Case(
        Refused("exercised", "it runs no changed line"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(2) == 4
            """,
    ),
    "name_exists": Case(
        Refused("exercised", "it runs no changed line"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert hasattr(calc, 'triple')
            """,
    ),
    "is_callable": Case(
        Refused("exercised", "it runs no changed line"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                from calc import triple
                assert callable(triple)
            """,
    ),
    "name_is_spelt": Case(
        Refused("exercised", "it runs no changed line"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2

            def triple(x):
                return x * 3
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.triple.__name__ == 'triple'
            """,
    ),
    "comment_only": Case(
        # Alone, "no product code has changed". Beside other cases, "it runs no changed line".
        Refused("exercised", "changed"),
        old="""
            def double(x):
                return x + 2
            """,
        new="""
            def double(x):
                return x + 2  # two
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert calc.double(2) == 4
            """,
    ),
    "keep_runs_nothing": Case(
        Refused("exercised", "it runs no product code"),
        options="- kind: keep",
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_it():
                assert len(dir(calc)) > 3
            """,
    ),
}
