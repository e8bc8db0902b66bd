import re
import shlex
from typing import get_args

import pytest

from cadence.engine.extensions import plugins
from cadence.engine.planning.explanations import explain
from cadence.hookspecs import Gate
from cadence.model.proof import CHECKS, Result, Verdict
from cadence.planning.glossary import ALIASES, GLOSSARY


def test_every_check_gate_and_verdict_has_its_own_text():
    assert tuple(GLOSSARY["check"]) == CHECKS
    assert tuple(GLOSSARY["verdict"]) == get_args(Verdict)
    assert tuple(GLOSSARY["result"]) == get_args(Result)
    assert set(GLOSSARY["gate"]) == {gate.name for gate in plugins.gates()}
    for group, terms in GLOSSARY.items():
        for name, text in terms.items():
            assert explain(name).startswith(f"{name} ({group})\n{text}")
    for alias, name in ALIASES.items():
        assert explain(alias) == explain(name)


def test_every_command_that_it_names_exists(repo):
    texts = " ".join(text for terms in GLOSSARY.values() for text in terms.values())
    for command in set(re.findall(r"`cadence ([^`]+)`", texts)):
        assert repo.cadence(*shlex.split(command), "--help").status == 0, command


@pytest.mark.parametrize("typed", [["failed-before"], ["Failed", "Before"], ["FAILED_BEFORE"]])
def test_spelling_makes_no_difference_and_no_project_is_needed(repo, typed):
    assert repo.cadence("explain", *typed).out.startswith("failed_before (check)")


def test_an_unknown_term_names_the_nearest(repo):
    result = repo.cadence("explain", "sensitiv")
    assert (result.status, "Did you mean sensitive?" in result.err) == (2, True)


def test_where_a_gate_runs_comes_from_the_gate(monkeypatch):
    assert "`cadence settle`, in the standard profile from the tier complex" in explain(
        "code-review"
    )

    def check(work):
        """The changelog has a line."""

    monkeypatch.setattr(plugins, "gates", lambda: [Gate("changelog", check)])
    assert "The changelog has a line.\nIt runs at `cadence settle`, in every" in explain(
        "changelog"
    )
