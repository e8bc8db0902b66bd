import io
import json

import pytest

from cadence.formats.external.slash_commands import COMMANDS, END_OF_ARGUMENTS
from tests.support.agent import CONTRACT, building

PROGRESS = CONTRACT.replace("CONTRACT", "PROGRESS")


@pytest.fixture
def slash(repo, monkeypatch):
    def run(name, typed, ending=END_OF_ARGUMENTS):
        stdin = io.TextIOWrapper(io.BytesIO(f"{typed}\n{ending}\n".encode()))
        monkeypatch.setattr("sys.stdin", stdin)
        result = repo.cadence("slash", name)
        assert (result.status, result.err) == (0, "")
        return result.out

    building(repo)
    return run


def test_arguments_stay_text(repo, slash):
    slash("done", 'T1 --notes "it\'s $(x) `y`; é"')
    assert json.loads(repo.read(PROGRESS))["tasks"]["T1"]["notes"] == "it's $(x) `y`; é"


def test_a_refusal_is_printed_with_status_0(slash):
    text = slash("done", "T9")
    assert "has no task `T9`" in text
    assert "exit status 2" in text


def test_nothing_runs_on_arguments_that_are_not_whole(repo, slash):
    assert "Nothing ran" in slash("done", "T1 --notes it's")
    assert "Nothing ran" in slash("done", "T1", ending="")
    assert not (repo.root / PROGRESS).exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_exists(repo, name):
    assert repo.cadence(*COMMANDS[name].runs.split(), "--help").status == 0
