from cadence.evidence.language.syntax import body_digest
from cadence.evidence.python.syntax.source import Source

TEST = "def test_it(x):\n    assert f(x, []) == (lambda: 0)()\n"


def digest(text):
    return body_digest(next(iter(Source("test_it.py", text.encode()).definitions.values())))


def test_a_digest_is_stored_so_it_never_changes():
    assert digest(TEST) == "1b8b06cfb637191b"


def test_it_ignores_the_name_the_marker_and_the_docstring_but_no_value():
    renamed = TEST.replace("test_it(x):", 'test_other(x):\n    """Words."""')
    assert digest(f"@pytest.mark.ac('AC-1')\n{renamed}") == digest(TEST)
    assert len({digest(TEST.replace("0", each)) for each in ("0", "None", "False", "''")}) == 4
