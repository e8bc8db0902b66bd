"""A journal that was cut short or damaged never makes a test pass."""

import os

import pytest

from cadence.errors import CadenceError
from cadence.formats.results.journal import read_journal
from cadence_pytest_plugin.protocol.journal import Journal


@pytest.fixture
def path(tmp_path):
    journal = Journal(str(tmp_path))
    journal.write("collected", tests=[{"id": "t.py::é", "selected": True, "claims": []}])
    journal.write("start", id="t.py::é")
    for stage in ("call", "teardown"):
        journal.write("report", id="t.py::é", stage=stage, outcome="passed", reason="")
    return next(tmp_path.iterdir())


def test_wherever_a_kill_cuts_it_the_test_has_not_passed(path):
    whole, outcomes = path.read_bytes(), []
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        outcomes += [test.outcome for test in read_journal(path.parent).tests.values()]
    assert (set(outcomes[:-1]), outcomes[-1]) == ({"not-run", "crashed"}, "passed")


@pytest.mark.parametrize("damage", [b'{"event":"rai', b"\xff", b"\n"])
def test_a_damaged_line_is_refused(path, damage):
    path.write_bytes(damage + path.read_bytes())
    with pytest.raises(CadenceError, match="damaged"):
        read_journal(path.parent)


def test_a_file_that_a_test_opens_in_place_of_the_journal_is_left_alone(tmp_path):
    theirs = tmp_path / "theirs.txt"
    with theirs.open("w") as file:
        number = os.dup(file.fileno())
        os.close(number)
        journal = Journal(str(tmp_path))
        journal.hold_open()  # It gets the lowest free number, which is that one.
        os.dup2(file.fileno(), number)
        journal.write("exit", status=3)
        os.close(number)
    assert (theirs.read_text(), read_journal(tmp_path).final_status) == ("", 3)
