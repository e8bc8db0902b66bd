"""The verdicts on changed functions, on every surface. The runs are real, and the verdicts given."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cadence.engine.verify.packages import merged
from cadence.mcp_server.brevity import compact, estimate
from cadence.model.proof import Excerpt, Report, Survivor, UnitProof
from cadence.views.proof.report import report_lines
from tests.support.agent import Agent
from tests.support.mcp_host import grant, in_process
from tests.support.work import BASE, CODE, HONEST, SUMMARY, configured, gates, records, waiving

CALC, TEST = "src/calc.py", "tests/test_calc.py::test_it"
SECRET = "ghp_" + "a1B2c3D4e5" * 4
SEEN = f"`login(password='open sesame')` gives -98123, and the mutant <b>{SECRET}</b>."
SURVIVOR = Survivor(CALC, 6, "return n - 99", "return n + 99", "Assert on the result.", SEEN)
PROVEN = UnitProof(CALC, "double", 1, "proven", "a new test notices a fault", (TEST,))
UNCHECKED = UnitProof(
    CALC, "login", 5, "unchecked", "no test notices a fault", (TEST,), "Assert on it.", True, (SURVIVOR,)
)  # fmt: skip
NOT_RUN = UnitProof(CALC, "Cart.drop", 9, "not-run", "no test runs it", (), "Add a test.", True)
UNKNOWN = UnitProof("web/app.js", "", 1, "unknown", "its language is not supported")
GUARDED, EXEMPT = replace(PROVEN, verdict="guarded"), replace(PROVEN, verdict="exempt")
UNRUN = (Excerpt(CALC, 7, "raise Locked"), Excerpt(CALC, 10, "del self.rows[key]"))
MANY = [replace(UNCHECKED, name=f"function_{n}", line=n + 5) for n in range(100)]
VERIFY = ("verify", "changes", "--base", "HEAD")


@pytest.fixture
def judge(monkeypatch, without_units):
    """Makes every full run give these verdicts."""
    given = {}

    def patch(module, name, amend):
        real = getattr(import_module(module), name)
        monkeypatch.setattr(f"{module}.{name}", lambda *args: amend(real(*args)))

    def amended(report):
        return replace(report, **given)

    patch("cadence.engine.verify.changes", "_judged", lambda both: (amended(both[0]), both[1]))
    patch("cadence.engine.verify.criteria", "judge_draft", amended)
    patch("cadence.engine.loop.settle", "prove", amended)
    return lambda *units, unrun=(): given.update(functions=units, unrun=unrun)


@pytest.fixture
def branch(repo):
    return repo.base(BASE).write(CODE | HONEST)


@pytest.fixture
def built(repo):
    return configured(repo).approved().write(CODE | HONEST)


def assert_redacted(text):
    assert "gives -98123" in text
    assert SECRET not in text and "sesame" not in text


def test_a_refusing_unit_refuses_a_proven_branch_and_is_told_once(branch, judge):
    judge(PROVEN, UNKNOWN, UNCHECKED, NOT_RUN, unrun=UNRUN)
    assert branch.cadence(*VERIFY, "--html", CALC).status == 2
    result = branch.write({"out.html": "stale"}).cadence(*VERIFY, "--html", "out.html")
    assert result.status == 1
    headline, fixes, names, unknown = result.out.split("\n\n")[:4]
    assert headline == "Refused, with 2 things to fix."
    lines = fixes.split("\n")
    assert lines.pop(5).startswith("    `login(password=")
    assert lines == [
        "To fix:",
        "  src/calc.py:5 login is unchecked: no test notices a fault.",
        "    src/calc.py:6  Assert on the result.",
        "    - return n - 99",
        "    + return n + 99",
        "    Next: Assert on it.",
        "  src/calc.py:9 Cart.drop is not-run: no test runs it.",
        "    Next: Add a test.",
    ]
    assert names.split("\n") == [
        "Changed functions (1 proven, 1 unchecked, 1 not-run, 1 unknown):",
        "  unchecked: login",
        "  not-run: Cart.drop",
        "  unknown: web/app.js",
        "  proven: double",
    ]
    assert unknown.endswith("  web/app.js is unknown: its language is not supported.")
    assert result.out.count("Cart.drop is") == result.out.count("n + 99") == 1
    assert "Changed lines that no test runs:\n  src/calc.py:7\n    raise Locked\n\n" in result.out
    assert "1 proven; 2 untested functions;" in result.out
    assert_redacted(result.out)

    page = branch.read("out.html")
    assert "<h1>Refused, with 2 things to fix</h1>" in page
    assert page.index("Cart.drop is not-run") < page.index(TEST) < page.index('id="diff"')
    assert ("out.html" in page, (branch.root / ".cadence").exists()) == (False, False)
    assert_redacted(page)


def test_the_json_and_cis_pages_have_the_units(branch, judge, monkeypatch, tmp_path):
    judge(PROVEN, UNKNOWN, UNCHECKED, unrun=UNRUN)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(page := tmp_path / "page.md"))
    result = branch.cadence(*VERIFY, "--json", "--junit", str(junit := tmp_path / "out.xml"))
    proven, unknown, unchecked = result.json["functions"]
    assert (result.status, result.json["ok"], len(result.json["unreached"])) == (1, False, 2)
    assert proven == {
        "path": CALC,
        "name": "double",
        "line": 1,
        "verdict": "proven",
        "reason": PROVEN.reason,
        "tests": [TEST],
    }
    assert (unchecked["refuses"], unchecked["next"]) == (True, "Assert on it.")
    assert "refuses" not in unknown
    assert_redacted(unchecked["survivors"][0]["observed"])
    assert "::error title=To fix (Cadence),file=src/calc.py,line=5::" in result.err
    assert "::warning title=Not shown to be tested (Cadence),file=web/app.js" in result.err
    assert_redacted(result.err)
    assert "Cadence: Refused" in page.read_text() and "login is unchecked" in page.read_text()
    cases = ElementTree.parse(junit).iter("testcase")
    assert [(case.get("name"), case[0].tag) for case in cases] == [
        (TEST, "system-out"),
        ("src/calc.py login", "failure"),
        ("web/app.js", "skipped"),
    ]


@pytest.mark.parametrize(
    ("units", "flags", "status", "errors"),
    [
        ([GUARDED, EXEMPT], ["--keep"], 0, 0),
        ([GUARDED, NOT_RUN], ["--keep"], 1, 0),
        ([GUARDED, UNKNOWN], ["--keep"], 1, 1),
        ([EXEMPT], [], 0, 0),
        ([GUARDED, EXEMPT], [], 1, 1),
    ],
)
def test_a_change_with_no_new_test_is_judged_by_its_units(
    repo, judge, units, flags, status, errors
):
    repo.base(BASE | {"tests/test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"})
    judge(*units)
    result = repo.write(CODE).cadence(*VERIFY, "--json", *flags)
    assert (result.status, len(result.json["errors"])) == (status, errors)


def test_a_hundred_functions_fit_on_a_screen():
    sound = [replace(PROVEN, name=f"sound_{n}") for n in range(100)]
    units = (*sound, *(replace(NOT_RUN, name=f"idle_{n}") for n in range(100)))
    lines = list(report_lines(Report(None, "", (), full=True, functions=units, unrun=())))
    assert len(lines) == 14
    assert lines[-3:-1] == ["    Next: Add a test.", "  and 90 more (--json has them all)"]
    assert lines[-1].endswith("sound_4 and 95 more")


def test_of_two_packages_suites_the_better_verdict_counts():
    def report(folder, units, lines):
        units = tuple(replace(unit, path=folder + unit.path) for unit in units)
        unrun = tuple(Excerpt(folder + CALC, line, "x") for line in lines)
        return Report(None, "", (), full=True, functions=units, unrun=unrun)

    login = replace(GUARDED, name="login", line=5)
    ours = report("../lib/", [replace(NOT_RUN, name="double"), login, NOT_RUN], [2, 10])
    others = {"../lib": report("", [PROVEN, UNCHECKED, NOT_RUN], [7, 10])}
    others["../api"] = report("", [UNCHECKED], [7])
    whole = merged(Path("/top/app"), ours, others)
    assert [(unit.title, unit.verdict) for unit in whole.functions] == [
        ("../lib/src/calc.py:1 double", "proven"),
        ("../lib/src/calc.py:5 login", "guarded"),
        ("../lib/src/calc.py:9 Cart.drop", "not-run"),
        ("../api/src/calc.py:5 login", "unchecked"),
    ]
    assert whole.functions[-1].tests == (f"../api/{TEST}",)
    assert whole.functions[-1].survivors[0].path == f"../api/{CALC}"
    assert [(line.path[3:6], line.line) for line in whole.unrun] == [("lib", 10), ("api", 7)]


def test_settle_refuses_until_the_gate_is_waived_and_commits_no_value(built, judge):
    tests = tuple(f"tests/test_a.py::test_{n}[{row}]" for n in range(9) for row in "ab")
    judge(replace(PROVEN, tests=tests), UNCHECKED, NOT_RUN, unrun=UNRUN)
    refused = built.cadence("settle")
    assert refused.status == 1
    assert "untested-change: refused\n  src/calc.py:5 login is unchecked" in refused.out
    assert refused.out.count("Cart.drop") == refused.out.count("n + 99") == 1
    assert_redacted(refused.out)

    result = built.settle(*waiving("untested-change"))
    assert (result.status, gates(result)["untested-change"]["status"]) == (0, "waived")
    assert result.json["functions"][0]["tests"] == [f"tests/test_a.py::test_{n}" for n in range(3)]
    assert "`src/calc.py:9 Cart.drop` is not-run" in built.read(SUMMARY.replace("json", "md"))
    assert built.cadence("recommendation", "harvest").status == built.cadence("handoff").status == 0
    holders = [name for name, data in records(built).items() if b"98123" in data]
    assert holders == [".cadence/local/last-report.json"]

    doubts = built.cadence("report", "--json").json["doubts"]
    titles = {doubt["title"]: doubt["level"] for doubt in doubts}
    assert titles["src/calc.py:9 Cart.drop is not-run"] == "high"
    assert titles["1 changed statement run by no test"] == "medium"


def test_a_full_run_fails_on_a_unit_and_the_page_shows_it_as_text(built, judge):
    judge(PROVEN, UNCHECKED, replace(NOT_RUN, name="<script>"))
    assert built.cadence("verify", "coverage", "--full").status == 1
    explained = built.cadence("verify", "coverage", "--full", "--explain", "AC-1")
    assert "login is unchecked" in explained.out and "<script>" not in explained.out
    assert built.cadence("report").status == 0
    page = built.read(".cadence/local/report.html")
    section = page.partition('<section id="functions">')[2]
    assert section.index("&lt;script&gt;") < section.index("double")
    assert "<script>" not in page and "&lt;b&gt;[redacted]" in section
    assert_redacted(page)


def test_an_agent_hears_of_untested_functions_in_few_words(built, judge):
    judge(*MANY)
    grant(built, "settle", "waivers")
    with in_process(built.root) as host:
        reply = host.call("verify_coverage", full=True)
        text, data = reply.content[0].text, reply.structured_content
        assert "100 unchecked" in text and "function_0 is unchecked" in text
        assert estimate(text) + estimate(compact(data)) < 500
        assert_redacted(text)
        for heard in (Agent("claude-code", built.root).start(), Agent("codex", built.root).stop()):
            assert "src/calc.py:5 function_0: no test notices a fault" in heard.heard
            assert "and 97 more" in heard.heard
        assert "untested-change refused" in host.call("settle").content[0].text
        assert host.ok("settle", waive=["untested-change"], reason="Agreed")["settled"]
