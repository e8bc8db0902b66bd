"""A tiny project with a bug in `double`, and the honest work that fixes it."""

CODE, OLD_TESTS, NEW_TESTS = "src/calc.py", "tests/test_old.py", "tests/test_new.py"
BASE = {
    CODE: "def double(x):\n    return x + 2\n\n\ndef half(x):\n    return x / 2\n",
    OLD_TESTS: "import pytest\nfrom calc import half\n\n\ndef test_half():\n    assert half(4) == 2\n",
}
TEST = """\
import pytest
from calc import double


@pytest.mark.ac("AC-1")
def test_double():
    assert double(3) == 6
"""
WORK = {CODE: BASE[CODE].replace("x + 2", "x * 2"), NEW_TESTS: TEST}


def honest(repo, *criteria, base=None, **options):
    """Approved, built and ready to settle."""
    return repo.base(BASE | (base or {})).approved(*criteria, **options).write(WORK)
