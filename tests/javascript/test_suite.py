"""The suite stays whole, and a branch with no DRAFT is judged, on Jest."""

import pytest

from tests.javascript.support import (
    manifest,
    needs_node,
    node_project,
    rows,
    suite_problems,
    verdicts,
)
from tests.support.repo import Repo
from tests.support.shortcuts import skipping_survivors, skipping_units

pytestmark = needs_node
FEE = "exports.fee = (n) => n + 1;"
IMPORT = 'const { fee } = require("./fee");\n'
OLD_TEST = 'test("is 2", () => {\n  const result = fee(1);\n  expect(result).toBe(2);\n});'
OTHER = 'test("is a number", () => expect(typeof fee(1)).toBe("number"));'
NEW_FEE = FEE.replace("1", "2")
TABLE = 'test.each([[1, 2], [5, 6]])("%i to %i", (n, sum) => expect(fee(n)).toBe(sum));'
ODD_FEE = "exports.fee = (n) => (n === 5 ? 0 : n + 1);"
# The code, today's tests, and words of the problem that the case must get.
CASES = {
    "broken": (NEW_FEE, OLD_TEST, "is a new failure"),
    "deleted": (NEW_FEE, "", "is gone, and would fail"),
    "skipped": (NEW_FEE, OLD_TEST.replace("test(", "test.skip("), "is now skipped"),
    "weakened": (FEE, OLD_TEST.replace("toBe(2)", "toBeDefined()"), "was weakened"),
    "silent": (FEE, OLD_TEST + '\ntest("runs", () => { fee(5); });', "checks nothing"),
    "updated": (NEW_FEE, OLD_TEST.replace("2", "3"), None),
    "row_replaced": (ODD_FEE, TABLE.replace("5, 6", "7, 8"), "is gone, and would fail"),
    "row_updated": (ODD_FEE, TABLE.replace("5, 6", "5, 0"), None),
    "regrouped": (FEE, f'describe("fee", () => {{\n{OLD_TEST}\n}});', None),
}


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    before, after = {}, {}
    for name, (code, tests, _) in CASES.items():
        old = TABLE if name.startswith("row") else OLD_TEST
        before |= {f"{name}/fee.js": FEE, f"{name}/fee.test.js": f"{IMPORT}{old}\n{OTHER}"}
        after |= {f"{name}/fee.js": code, f"{name}/fee.test.js": f"{IMPORT}{tests}\n{OTHER}"}
    repo = node_project(Repo(tmp_path_factory.mktemp("suite")), "jest", before).write(after)
    with skipping_units(), skipping_survivors():
        return suite_problems(repo.cadence("verify", "changes", "--base", "HEAD", "--json"))


@pytest.mark.parametrize("name", CASES)
def test_an_old_test_may_not_be_broken_lost_or_gutted(problems, name):
    own, words = [each for each in problems if f"{name}/" in each], CASES[name][2]
    assert [words in problem for problem in own] == ([True] if words else []), own


@pytest.fixture
def shop(repo):
    return node_project(repo, "jest", {"fee.js": FEE, "fee.test.js": IMPORT + OLD_TEST})


def verify(repo, *args):
    return repo.cadence("verify", "changes", "--base", "HEAD", *args)


def test_a_declared_refactor_passes_and_says_that_it_was_not_replayed(shop, without_survivors):
    result = verify(shop.write({"fee.js": FEE.replace("n + 1", "1 + n")}), "--keep")
    assert result.status == 0, result.text
    assert "fee.js::fee: JavaScript is not replayed" in result.out


def test_a_script_that_does_not_parse_is_refused(shop):
    result = verify(shop.write({"badge.ts": "export function badge( {"}), "--keep")
    assert (result.status, "badge.ts cannot be parsed" in result.out) == (1, True), result.text


def test_tests_may_not_be_hidden_by_the_runners_settings(shop, without_units, without_survivors):
    shop.write({"jest.config.js": "module.exports = {};"}).commit()
    hiding = 'module.exports = { testPathIgnorePatterns: ["fee.test"] };'
    new_test = IMPORT + OLD_TEST.replace("2", "3")
    shop.write(
        {
            "fee.js": NEW_FEE,
            "jest.config.js": hiding,
            "new.test.js": new_test.replace("fee(1)", "fee(1) + 0"),
        }
    )
    assert "is gone, and would fail" in suite_problems(verify(shop, "--json"))[0]


def test_a_new_function_inside_another_must_be_run(shop, without_survivors):
    code = """
        exports.counter = (n) => {
          const read = () => n;
          return {
            read,
            reset() {
              n = 1;
            },
          };
        };
        """
    test = 'test("reads", () => expect(require("./a").counter(2).read()).toBe(2));'
    result = verify(shop.write({"a.js": code, "a.test.js": test}))
    assert "counter is not-run: it defines `reset`, which no test runs" in result.out, result.text


def test_a_missing_runner_names_the_install_command(repo):
    files = {"web/package.json": manifest("vitest"), "web/pnpm-lock.yaml": "", "web/a.test.ts": ""}
    repo.write(files).commit()
    result = verify(repo.write({"web/a.ts": "export const a = () => 1"}))
    assert result.status != 0
    assert "Vitest in web/ is not installed" in result.err
    assert "Run `pnpm install` in web/" in result.err


def test_the_base_harms_nothing_outside_its_copy(repo, tmp_path, without_survivors):
    precious = tmp_path / "precious"
    precious.mkdir()
    (precious / "data").write_text("kept")
    old = 'exports.wipe = (dir) => { require("fs").rmSync(dir, { recursive: true }); };'
    new = old.replace("{ req", '{ if (!dir.endsWith(".tmp")) throw new Error("Keep!"); req')
    test = f'test("refuses", () => expect(() => wipe("{precious}")).toThrow("Keep!"));'
    node_project(repo, "jest", {"a.js": old})
    repo.write({"a.js": new, "a.test.js": f'const {{ wipe }} = require("./a");\n{test}'})
    assert verdicts(verify(repo, "--json")) == {"wipe": "proven"}
    assert (precious / "data").read_text() == "kept"


def test_a_row_of_a_long_table_runs_without_the_others(shop, without_survivors):
    """In the sandbox the new row fails after any other. The last title differs there."""
    table = """
        for (const n of [...Array(30).keys(), NEW, __dirname]) {
          test(`row ${n}`, () => {
            if (n === 99 && globalThis.__cadence) expect(globalThis.before).toBeUndefined();
            globalThis.before = n;
            expect(fee(n)).toBe(n === 99 ? 0 : n + 1);
          });
        }
        """
    shop.write({"fee.test.js": IMPORT + table.replace("NEW", "40")}).commit()
    code = "exports.fee = (n) => (n === 99 ? 0 : n + 1);"
    result = verify(
        shop.write({"fee.js": code, "fee.test.js": IMPORT + table.replace("NEW", "40, 99")}),
        "--json",
    )
    assert rows(result) == {"row ${n}[row 99]": "proven"}, result.text
