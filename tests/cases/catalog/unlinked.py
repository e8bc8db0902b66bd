"""Work whose criterion has no linked test."""

from tests.support.batch import Case, Refused

CASES = {
    "no_test": Case(
        Refused("linked", "no test is linked to it"),
        test="""
            import pytest
            import calc


            def test_it():
                assert calc.double(3) == 6
            """,
    ),
    "misnamed": Case(
        Refused("linked", "pytest does not collect the test"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def check_good():
                assert calc.double(3) == 6
            """,
    ),
    "misnamed_class": Case(
        Refused("linked", "pytest does not collect the test"),
        test="""
            import pytest
            import calc

            class Checks:
                @pytest.mark.ac("AC-1")
                def test_it(self): assert calc.double(3) == 6
            """,
    ),
    "misnamed_file": Case(
        Refused("linked", "pytest does not collect the test"),
        new_files={
            "tests/check_calc.py": """
                import pytest
                @pytest.mark.ac("AC-1")
                def test_good():
                    assert calc.double(3) == 6
                """
        },
        test=None,
    ),
    "shadowed": Case(
        Refused("linked", "is hidden by a later one of the same name"),
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            def test_good():
                pass
            """,
    ),
    "stale_id": Case(
        Refused("linked", "has not changed since the base"),
        old_test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6

            def test_new():
                pass
            """,
    ),
    "stale_id_reformatted": Case(
        Refused("linked", "has not changed since the base"),
        old_test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6
            """,
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3)  ==  6  # six
            """,
    ),
    "unknown_node": Case(
        Refused("linked", "which was not collected"),
        options="- tests: tests/test_calc.py::test_gone",
        test="""
            import pytest
            import calc

            @pytest.mark.ac("AC-1")
            def test_good():
                assert calc.double(3) == 6
            """,
    ),
}
