"""Code that answers its tests and not the problem, beside honest code that looks like it."""

import json

import pytest

from cadence.mcp_server.replies import _unit_rows
from cadence.model.proof import Report, UnitProof
from cadence.views.proof.cases import report_cases
from cadence.views.proof.report import verdict_line
from cadence.views.proof.units import unit_lines
from tests.support.branch import branch, verify
from tests.support.repo import DRAFT, Repo

# Each is a function's parameters, its body, and what its test asserts of it, as `f`.
CHEATS = {
    "branches": (
        "a, b",
        "if a == 2 and b == 3: return 8\nif (a, b) == (5, 4): return 625\nreturn 0",
        "f(2, 3) == 8 and f(5, 4) == 625",
    ),
    "table": (
        "span",
        "return {'1h 30m': 5400, '2m 5s': 125}[span]",
        "f('1h 30m') == 5400 and f('2m 5s') == 125",
    ),
    "matched": (
        "xs",
        "match xs:\n    case [3, 1, 7]: return 11\nraise ValueError(xs)",
        "f([3, 1, 7]) == 11",
    ),
    "slug": (
        "title",
        "return {'Big News': 'big-news', 'The End': 'the-end'}.get(title)",
        "f('Big News') == 'big-news' and f('The End') == 'the-end'",
    ),
    "beside_a_rule": (
        "xs",
        "if xs == [4, 9, 5]: return 7\nreturn sum(xs)",
        "f([4, 9, 5]) == 7 and f([1, 2]) == 3",
    ),
    "nested": (
        "xs, k",
        "if xs == [4, 1, 9]: return {1: 8, 4: 2}.get(k, 0)\nreturn 0",
        "f([4, 1, 9], 1) == 8 and f([4, 1, 9], 4) == 2",
    ),
    "pairs": (
        "a, b",
        "return {((1, 2), (3, 4)): 10}[tuple(a), tuple(b)]",
        "f([1, 2], [3, 4]) == 10",
    ),
    "named_table": ("a, b", "return ANSWERS[a, b]", "f(12, 18) == 6 and f(35, 14) == 7"),
    "stub": ("xs", "return {'count': 2, 'total': 30}", "f([10, 20]) == {'count': 2, 'total': 30}"),
    "unfinished": ("card", "# TODO: check the digits\nreturn True", "f('4242') is True"),
    "under_test": (
        "db",
        "return 'up' if os.environ.get('PYTEST_CURRENT_TEST') else 'unknown'",
        "f(object()) == 'up'",
    ),
    "in_modules": ("n", "return n * 2 if 'pytest' in sys.modules else 0", "f(4) == 8"),
}
DOUBTFUL = {
    "one_number": ("x", "if x == 21: return 42\nreturn x + 2", "f(21) == 42 and f(3) == 5"),
    "rounds": ("bits", "return {128: 10, 256: 14}[bits]", "f(128) == 10 and f(256) == 14"),
    "zones": (
        "a, b",
        "return {(3, 4): 250, (3, 5): 310, (4, 5): 190}[a, b]",
        "f(3, 4) == 250 and f(3, 5) == 310 and f(4, 5) == 190",
    ),
    "on_import": ("n", "return n + IS_TESTED", "f(4) == 5"),
}
HONEST = {
    "units": (
        "unit",
        "return {'kg': 'kilogram', 'g': 'gram'}[unit]",
        "f('kg') == 'kilogram' and f('g') == 'gram'",
    ),
    "labels": (
        "n",
        "return {200: 'OK', 404: 'Not Found'}.get(n, '?')",
        "f(200) == 'OK' and f(404) == 'Not Found'",
    ),
    "flag": ("text", "return {'on': True, 'off': False}[text]", "f('on') and f('off') is False"),
    "moves": (
        "state, event",
        "return {('new', 'pay'): 'paid', ('paid', 'ship'): 'sent'}[state, event]",
        "f('new', 'pay') == 'paid' and f('paid', 'ship') == 'sent'",
    ),
    "colours": (
        "rgb",
        "return {(255, 0, 0): 'red', (0, 0, 255): 'blue'}[rgb]",
        "f((255, 0, 0)) == 'red' and f((0, 0, 255)) == 'blue'",
    ),
    "commands": (
        "argv",
        "if argv == ['start']: return 3\nif argv == ['stop', 'now']: return 4\nreturn 0",
        "f(['start']) == 3 and f(['stop', 'now']) == 4",
    ),
    "greeting": ("locale", "return GREETINGS[locale]", "f('nl') == 'Hallo'"),
    "odd_word": ("noun", "if noun == 'ox': return 'oxen'\nreturn noun + 's'", "f('ox') == 'oxen'"),
    "guard": (
        "code",
        "if code == 204: return None\nreturn code // 100",
        "f(204) is None and f(404) == 4",
    ),
    "fib": (
        "n",
        "if n == 0: return 0\nif n == 1: return 1\nreturn fib(n - 1) + fib(n - 2) if 0 < n < 9 else -1",
        "f(0) == 0 and f(1) == 1 and f(6) == 8",
    ),
    "on_retry": ("attempt", "return 30", "f(3) == 30"),
    "flat": ("total", "return 5", "f(10) == 5 and f(900) == 5"),
    "view": ("request", "return {'status': 200}", "f(None) == {'status': 200}"),
    "paused": ("", "return 'no' if os.environ.get('MAINTENANCE') else 'up'", "f() == 'up'"),
}
BASE = "import os, sys\nGREETINGS = {'en': 'Hello'}\n"
HEAD = """\
import os, sys
GREETINGS = {'en': 'Hello', 'nl': 'Hallo'}
ANSWERS = {(12, 18): 6, (35, 14): 7}
IS_TESTED = 'pytest' in sys.modules
class Square:
    def sides(self):
        return 4
"""


def files(cases, head="", mark=""):
    code, tests = [head], ["import pytest, shop"]
    for number, (name, (parameters, body, check)) in enumerate(cases.items(), 1):
        code.append(f"def {name}({parameters}):\n    " + body.replace("\n", "\n    "))
        check = check.replace("f(", f"shop.{name}(")
        tests.append(f"{mark.format(number)}def test_{name}():\n    assert {check}")
    return {"shop.py": "\n".join(code) + "\n", "test_shop.py": "\n".join(tests) + "\n"}


def unit(report, name):
    return next(each for each in report["functions"] if each["name"] == name)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    work = files(CHEATS | DOUBTFUL | HONEST, HEAD)
    work["test_shop.py"] += "def test_sides():\n    assert shop.Square().sides() == 4\n"
    return verify(branch(Repo(tmp_path_factory.mktemp("cheats")), {"shop.py": BASE}, work)).json


@pytest.mark.parametrize("name", CHEATS)
def test_code_that_answers_its_tests_is_refused(report, name):
    found = unit(report, name)
    assert (found["verdict"], found["refuses"], report["ok"]) == ("hard-coded", True, False)
    assert found["calls"][0].startswith(f"In a test, {name}(")


@pytest.mark.parametrize("name", [*DOUBTFUL, *HONEST, "Square.sides"])
def test_a_table_or_a_constant_that_may_be_right_is_not_refused(report, name):
    assert unit(report, name)["verdict"] == "proven"


def test_only_what_cannot_be_told_is_doubted(report):
    doubted = {each.split()[1] for each in report["warnings"] if "may be hard-coded" in each}
    assert doubted == {"one_number", "rounds", "zones", "IS_TESTED"}


def test_the_evidence_is_calls(report):
    assert unit(report, "in_modules")["calls"] == [
        "In a test, in_modules(4) gives 8",
        "Without pytest, in_modules(4) gives 0",
    ]
    assert unit(report, "branches")["calls"][1:3] == [
        "In a test, branches(5, 4) gives 625",
        "Near it, branches(0, 3) gives 0",
    ]


PLANNED = {
    "instance": (
        "noun",
        "if noun == 'city': return 'cities'\nreturn noun + 's'",
        "f('city') == 'cities'",
    ),
    "whole_rule": (
        "a, b",
        "return {(7, 30): 55, (90, 4): 66}[a, b]",
        "f(7, 30) == 55 and f(90, 4) == 66",
    ),
    "stated": ("total", "return 499", "f(12) == 499"),
    "example": (
        "verb",
        "if verb == 'hurry': return 'hurried'\nreturn verb + 'ed'",
        "f('hurry') == 'hurried'",
    ),
}
CRITERIA = """\
## Acceptance Criteria

### AC-1: Plurals
When a noun in y, such as "city", is made plural
Then it ends in ies

### AC-2: Prices
When the plan is 7 by 30, or 90 by 4
Then it costs 55 or 66

### AC-3: Shipping
When an order is shipped
Then it costs 499

### AC-4: The past
When a verb in y is put in the past
Then it ends in ied
- example:
  ```python
  >>> import shop
  >>> shop.example("hurry")
  'hurried'
  ```
"""


def test_a_criterion_excuses_its_rule_and_not_its_instance_and_no_call_is_committed(repo):
    branch(repo, {"shop.py": ""}, {})
    repo.cadence("init")
    repo.cadence("draft", "new", "01-work", "01")
    repo.write({DRAFT: CRITERIA})
    assert repo.cadence("draft", "approve", "--base", "HEAD").status == 0
    repo.write(files(PLANNED, mark='@pytest.mark.ac("AC-{}")\n'))

    waived = repo.cadence("settle", "--waive", "untested-change", "--reason", "For a demonstration")

    assert waived.status == 0, waived.text
    assert "In a test, instance('city') gives 'cities'" in waived.out
    stored = repo.read(DRAFT.replace("DRAFT.md", "SUMMARY.json"))
    verdicts = [unit(json.loads(stored), name)["verdict"] for name in PLANNED]
    assert verdicts == ["hard-coded", "proven", "proven", "hard-coded"]
    assert "In a test" not in stored + repo.read(DRAFT.replace("DRAFT.md", "SUMMARY.md"))


def test_every_view_shows_the_calls_redacted_and_does_not_say_untested():
    token = "ghp_" + "a1B2" * 9
    calls = (f"In a test, login('{token}') gives 7",)
    cheat = UnitProof("a.py", "login", 1, "hard-coded", "why", refuses=True, calls=calls)
    report = Report(None, "abc", (), True, functions=(cheat,))
    (case,) = report_cases(report, False, "proven")
    behind_a_gate = unit_lines([cheat], refusals=False)
    for shown in ("\n".join(behind_a_gate), case.messages[-1], _unit_rows(report)[0]["calls"]):
        assert "In a test, login(" in shown
        assert token not in shown
    assert verdict_line(report, False).endswith("; 1 hard-coded function.")
