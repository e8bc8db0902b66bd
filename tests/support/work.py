"""One small change with its test, for the tests of gates and of the loop."""

import json
from contextlib import contextmanager

from tests.support.loopback import Answer, serving
from tests.support.repo import DRAFT

BASE = {"src/calc.py": "def double(n):\n    return n\n"}
CODE = {"src/calc.py": "def double(n):\n    return n * 2\n"}
_TEST = (
    "import pytest\nfrom calc import double\n\n@pytest.mark.ac('AC-1')\ndef test_it():\n    {}\n"
)
HONEST = {"tests/test_calc.py": _TEST.format("assert double(3) == 6")}
HOLLOW = {"tests/test_calc.py": _TEST.format("double(3)")}
SUMMARY = DRAFT.replace("DRAFT.md", "SUMMARY.json")


def configured(repo, **keys):
    repo.base(BASE).cadence("init")
    for key, value in keys.items():
        result = repo.cadence("config", "set", key.replace("__", "."), value)
        assert result.status == 0, result.text
    return repo


def waiving(*names):
    """The options that waive these gates or criteria."""
    options = ["--reason", "Agreed"]
    for name in names:
        options += ["--waive", name]
    return tuple(options)


def gates(result):
    return {each["gate"]: each for each in result.json["gates"]}


def statuses(result):
    return {name: each["status"] for name, each in gates(result).items()}


def records(repo):
    """Every file under `.cadence/` that is meant to last."""
    paths = (path for path in (repo.root / ".cadence").rglob("*") if path.is_file())
    passing = ("*.lock", "*.tmp", "local/.gitignore")
    lasting = (path for path in paths if not any(map(path.match, passing)))
    return {path.relative_to(repo.root).as_posix(): path.read_bytes() for path in lasting}


def findings(*severities):
    """An OpenAI-compatible server's answer."""
    found = [{"severity": each, "message": f"A {each} fault."} for each in severities]
    message = {"content": json.dumps({"findings": found})}
    return Answer({"choices": [{"finish_reason": "stop", "message": message}]})


@contextmanager
def model_server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with serving() as server:
        server.answers = [findings()]
        server.keys = {
            "reviewer__provider": "local",
            "reviewer__model": "m",
            "reviewer__base_url": server.url,
        }
        yield server
