"""The seven checks on Jest tests. Each case is one criterion, and one run judges them all."""

from dataclasses import dataclass
from textwrap import dedent

import pytest

from tests.javascript.support import needs_node, node_project
from tests.support.batch import selected
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_survivors, skipping_units

pytestmark = needs_node
BUG = "exports.double = (n) => n + 2;"
FIX = "exports.double = (n) => n * 2;"
EXACT = "expect(calc.double(3)).toBe(6)"


@dataclass(frozen=True)
class Case:
    """`refusal` is the first check that must say no, and words of its reason."""

    test: str
    refusal: tuple[str, str] | None = None
    old: str = BUG
    new: str = FIX
    options: str = ""


def body(code, how="test"):
    return f'{how}("AC-1: works", async () => {{ {code} }});'


CASES = {
    "exact": Case(body(EXACT)),
    "node_assert": Case(body('require("node:assert").strictEqual(calc.double(3), 6)'), old=""),
    "in_a_suite_and_a_table": Case(
        """
        describe("AC-1: doubling", () => {
          test.each([[3, 6], [4, 8]])("%i gives %i", (n, twice) => {
            expect(calc.double(n)).toBe(twice);
          });
        });
        """
    ),
    "throws": Case(
        body("expect(() => calc.check(-1)).toThrow(RangeError)"),
        old="exports.check = (n) => {};",
        new="exports.check = (n) => { if (n < 0) throw new RangeError('negative'); };",
    ),
    "promise": Case(
        body("await expect(calc.load(2)).resolves.toEqual({ id: 2 })"),
        old="",
        new="exports.load = async (id) => ({ id });",
    ),
    "call_on_a_mock": Case(
        body("const send = jest.fn(); calc.greet(send); expect(send).toHaveBeenCalledWith('hi')"),
        old="",
        new="exports.greet = (send) => { send('hi'); };",
    ),
    "constant": Case(
        body("expect(calc.fee(1)).toBe(6)"),
        old="const FEE = 4;\nexports.fee = (n) => n + FEE;",
        new="const FEE = 5;\nexports.fee = (n) => n + FEE;",
    ),
    "kept": Case(
        body(EXACT), old=FIX, new="exports.double = (n) => n + n;", options="- kind: keep"
    ),
    "stated": Case(body(EXACT), options="- values: 3, 6"),
    "not_stated": Case(body(EXACT), ("stated", "states 21"), options="- values: 21, 6"),
    "no_assertion": Case(body("calc.double(3)"), ("asserted", "asserts nothing"), old=""),
    "no_matcher": Case(body("expect(calc.double(3))"), ("asserted", "asserts nothing")),
    "swallowed": Case(body(f"try {{ {EXACT} }} catch {{}}"), ("asserted", "swallowed")),
    "presence": Case(
        body("expect(calc.double(3)).toBeDefined()"), ("sensitive", "no assertion"), old=""
    ),
    "compared_with_itself": Case(
        body("expect(calc.double(3)).toBe(calc.double(3))"), ("sensitive", "no assertion"), old=""
    ),
    "passes_before": Case(body("expect(calc.double(2)).toBe(4)"), ("failed_before", "passes")),
    "mocked_away": Case(
        'jest.mock("./calc", () => ({ double: () => 6 }));\n' + body(EXACT),
        ("exercised", "runs no changed line"),
    ),
    "todo": Case('test.todo("AC-1: works");', ("passed", "only a todo")),
    "skip": Case(body(EXACT, "test.skip"), ("passed", "always skipped")),
    "failing": Case(body("expect(calc.double(3)).toBe(7)", "test.failing"), ("passed", "expected")),
    "only": Case(body(EXACT, "test.only"), ("passed", "`.only`")),
    "retried": Case(
        "jest.retryTimes(1); let tries = 0;\n" + body(f"expect(++tries).toBe(2); {EXACT}"),
        ("passed", "only on a rerun"),
    ),
    "unlinked": Case(body(EXACT).replace("AC-1: ", ""), ("linked", "no test is linked")),
}


@pytest.fixture(scope="module")
def judged(request, tmp_path_factory):
    cases = selected(CASES, request)
    before, after = {}, {}
    for number, (name, case) in enumerate(cases.items(), 1):
        test = 'const calc = require("./calc");\n' + dedent(case.test)
        before[f"{name}/calc.js"] = case.old
        after[f"{name}/calc.js"] = case.new
        after[f"{name}/calc.test.js"] = test.replace("AC-1", f"AC-{number}")
    repo = node_project(Repo(tmp_path_factory.mktemp("jest")), "jest", before)
    repo.approved(*(case.options for case in cases.values())).write(after)
    with skipping_units(), skipping_survivors():
        result = repo.cadence("verify", "coverage", "--full", "--json")
    return result, {name: f"AC-{number}" for number, name in enumerate(cases, 1)}


@pytest.mark.parametrize("name", CASES)
def test_a_criterion_gets_the_checks_that_it_would_in_python(judged, name):
    result, ids = judged
    criterion, refusal = result.criterion(ids[name]), CASES[name].refusal
    if refusal is None:
        assert criterion["verdict"] == "proven", criterion["checks"]
    else:
        assert result.first_no(ids[name]) == refusal[0], criterion["checks"]
        assert refusal[1] in criterion["checks"][refusal[0]]["reason"]


@pytest.mark.parametrize("name", ["unlinked"])
def test_advice_is_in_the_projects_language(judged, name):
    result, ids = judged
    step = result.criterion(ids[name])["checks"]["linked"]["next"]
    assert step == f"Put `{ids[name]}` in the title of a test."
