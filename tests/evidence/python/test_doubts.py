"""Doubts about changed code: errors that it discards, and lines that it hides from coverage."""

import pytest

from cadence.evidence.change.diff import Change
from cadence.evidence.python.changed_units import doubts_about
from cadence.workspace.project import Project
from tests.support.branch import branch, verify

PLAIN = "def load(row):\n    return int(row)\n"


def doubts(repo, base, head):
    commit = repo.write(base).commit()
    return doubts_about(Change(Project(repo.write(head).root), commit))


def guarded(handler, body="return int(row)"):
    return f"def load(row):\n    try: {body}\n    {handler}\n"


@pytest.mark.parametrize(
    ("new", "what"),
    [
        (guarded("except Exception: pass"), "every error"),
        (guarded("except: return []"), "every error"),
        (guarded("except (ValueError, ImportError): return None"), "ValueError"),
        (guarded("except KeyError: pass", "a = row[1]; save(a)"), "KeyError"),
        ("def load(row):\n    a = 1\n    with suppress(OSError): save(row)", "OSError"),
        (guarded("except KeyError: pass", "return row['a']"), None),
        (guarded("except ValueError: pass", "ROWS.remove(row)"), None),
        (guarded("except ImportError: pass", "import fast; fast.load(row)"), None),
        (guarded("except ValueError: pass"), "ValueError"),
        (guarded("except ValueError: pass") + "    return float(row)", None),
        (guarded("except ValueError: return False"), None),
        (guarded("except Exception: log.exception(row)"), None),
        (guarded("except Exception: raise Bad(row)"), None),
    ],
)
def test_a_new_handler_that_discards_an_error(repo, new, what):
    found = doubts(repo, {"a.py": PLAIN}, {"a.py": new})
    expected = [f"a.py:3 discards {what}"] if what else []
    assert [doubt.partition(": ")[0] for doubt in found] == expected


def test_a_handler_that_no_longer_raises(repo):
    old, new = guarded("except OSError: raise"), guarded("except OSError: pass")
    assert "a.py:3 discards OSError" in doubts(repo, {"a.py": old}, {"a.py": new})[0]


def test_what_the_base_had_is_no_doubt_even_after_a_move(repo):
    old = guarded("except OSError: pass  # pragma: no cover")
    assert not doubts(repo, {"a.py": old}, {"a.py": None, "b.py": old.replace("int", "float")})


def test_a_new_pragma_is_a_doubt_even_if_no_code_changed(repo):
    new = PLAIN.replace(":\n", ":  # pragma: no cover\n")
    found = doubts(repo, {"a.py": PLAIN}, {"a.py": new, "test_a.py": new})
    assert found == ["a.py:1 has a new comment that excludes code from coverage."]


def test_verify_changes_and_settle_show_doubts(repo):
    test = """
        import pytest
        from a import load
        @pytest.mark.ac("AC-1")
        def test_load():
            assert [load("1"), load("x")] == [1, None]
    """
    head = {"a.py": guarded("except Exception: pass"), "test_a.py": test}
    branch(repo, {"a.py": PLAIN}, head)
    assert "a.py:3 discards every error" in verify(repo).out
    assert "a.py:3 discards every error" in repo.approved(files="`a.py`").cadence("settle").text
