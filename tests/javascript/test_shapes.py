"""`verify changes` on Vitest, in one workspace that has the shapes of real projects."""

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
from tests.support.shortcuts import skipping_survivors

pytestmark = needs_node
BASE = {
    "package.json": manifest("vitest", workspaces=["packages/*"]),
    "vitest.config.ts": """
        export default {
          resolve: { alias: { "@": `${import.meta.dirname}/src` } },
          oxc: { jsx: { runtime: "automatic" } },
          test: { globals: true, pool: "threads" },
        };
        """,
    "packages/money/package.json": '{"name": "money", "type": "module", "main": "index.ts"}',
    "packages/money/index.ts": "export const cents = (euros: number) => euros * 10;",
    "src/types.ts": "export interface Item { price: number }",
    "src/rates.json": '{"vat": 19}',
    "src/clock.ts": "export const hour = () => new Date().getHours();",
    "src/shop.ts": """
        import { hour } from "@/clock";
        import rates from "./rates.json";

        export class Cart {
          private items: number[] = [];
          add(price: number) {
            this.items.push(price);
          }
          total(): number {
            return this.items.reduce((sum, price) => sum + price, 0);
          }
        }
        export const greeting = () => "Hello";
        export const vat = () => rates.vat;
        export const receipt = (total: number) => ({ total });
        """,
    "src/shop.test.ts": """
        import { cents } from "money";
        import { Cart, greeting, receipt, vat } from "@/shop";

        vi.mock("@/clock", () => ({ hour: () => 20 }));

        test("total", () => {
          const cart = new Cart();
          cart.add(2);
          expect(cart.total()).toBe(2);
        });
        test("receipt", () => {
          expect(receipt(3)).toMatchSnapshot();
        });
        """,
    "src/__snapshots__/shop.test.ts.snap": """
        // Vitest Snapshot v1

        exports[`receipt 1`] = `
        {
          "total": 3,
        }
        `;
        """,
}
BADGE = """
    export function Badge({ count }: { count: number }) {
      return <span role="status">{count > 9 ? "many" : "few"}</span>;
    }
    export const Banner = () => <p data-testid="banner">Sale</p>;
    """
BADGE_TESTS = """
    // @vitest-environment jsdom
    import { render, screen } from "@testing-library/react";
    import { Badge, Banner } from "./Badge";

    test("component", () => {
      render(<Badge count={10} />);
      screen.getByText("many");
    });
    test("element is only found", () => {
      render(<Banner />);
      expect(screen.getByTestId("banner")).toBeTruthy();
    });
    """
NEW_TESTS = """
test("workspace", () => expect(cents(2)).toBe(200));
test("mocked module", () => expect(greeting()).toBe("Good evening"));
test("data", () => expect(vat()).toBe(20));
"""


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("vitest"))
    node_project(repo, "vitest", BASE, money="packages/money")
    repo.edit("packages/money/index.ts", "10", "100")
    repo.edit("src/types.ts", "price: number", "price: number; name?: string")
    repo.edit("src/rates.json", "19", "20")
    repo.edit("src/shop.ts", '"Hello"', '(hour() > 18 ? "Good evening" : "Hello")')
    repo.edit("src/shop.ts", "sum + price", "price + sum")
    repo.edit("src/shop.ts", "({ total });", '({ total, unit: "EUR" });\nexport const f = () => 1;')
    repo.edit("src/__snapshots__/shop.test.ts.snap", "3,", '3,\n  "unit": "EUR",')
    repo.write({"src/Badge.tsx": BADGE, "src/Badge.test.tsx": BADGE_TESTS})
    repo.write({"src/shop.test.ts": repo.read("src/shop.test.ts") + NEW_TESTS})
    before = repo.git("status", "--porcelain", "--ignored"), repo.git("diff")
    with skipping_survivors():
        result = repo.cadence("verify", "changes", "--base", "HEAD", "--json")
    return result, before == (repo.git("status", "--porcelain", "--ignored"), repo.git("diff"))


@pytest.mark.parametrize("title", ["workspace", "mocked module", "data", "receipt", "component"])
def test_each_shape_can_prove_its_change(judged, title):
    assert rows(judged[0])[title] == "proven"


def test_to_find_an_element_is_to_check_no_value(judged):
    assert rows(judged[0])["element is only found"] == "unproven"


def test_each_changed_unit_gets_its_verdict(judged):
    assert verdicts(judged[0]) == {
        "cents": "proven",
        "Badge": "proven",
        "Banner": "unchecked",
        "src/rates.json": "proven",
        "Cart.total": "guarded",
        "greeting": "proven",
        "receipt": "proven",
        "f": "not-run",
        "src/types.ts": "exempt",
    }
    assert (judged[0].status, suite_problems(judged[0])) == (1, [])


def test_the_missing_replay_is_named(judged):
    assert judged[0].json["replay"]["not_compared"]["src/shop.ts::Cart.total"] == (
        "JavaScript is not replayed"
    )


def test_nothing_is_added_to_the_project(judged):
    assert judged[1]
