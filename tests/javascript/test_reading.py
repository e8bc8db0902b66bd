"""What is read from scripts and manifests, with no runner."""

import json
import random
from textwrap import dedent

import pytest

from cadence.evidence.change.diff import Change
from cadence.evidence.javascript.instrument import instrumented
from cadence.evidence.javascript.mutants import mutants_of
from cadence.evidence.javascript.reverts import reverted
from cadence.evidence.javascript.source import Source
from cadence.evidence.language.syntax import unit_of
from cadence.workspace.node.packages import NodePackages
from cadence.workspace.node.scripts import test_command as command_of
from cadence.workspace.project import Project
from tests.javascript.support import manifest

SAMPLE = dedent("""\
    import { memo } from "react"
    const LIMIT = 3, NAMES = ["a", `b${1}`]
    export class Cart {
      #items: number[] = []
      add(price = 1) { if (price < 0) throw new RangeError("negative"); this.#items.push(price) }
      get size() { return this.#items.length ?? 0 }
    }
    export const Row = memo(({ n }: { n: number }) => <li title="row">Item {n > 1 && <b>{n}</b>}
      of many</li>)
    export const api = { get: (id) => fetch(`/items/${id}`), async drop(id) { await log(id) } }
    app.post("/cart", async (request) => {
      outer: for (const line of request.lines) {
        switch (line.kind) { case "x": continue outer; default: break }
        if (/^a/.test(line.name)) count++
        else return"none"
      }
    })
    """)


def source_of(text, is_test_code=False):
    return Source("shop.tsx", text.encode(), is_test_code)


def test_each_outermost_function_is_a_unit_named_after_what_holds_it():
    names = dict.fromkeys(unit_of(each).name for each in source_of(SAMPLE).statements)
    assert list(names) == [
        *("<imports>", "LIMIT, NAMES", "Cart", "Cart.add", "Cart.size", "Row"),
        *("api", "api.get", "api.drop", 'app.post("/cart")'),
    ]


@pytest.mark.parametrize(
    "saved", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n")], ids=["lf", "bom"]
)
def test_every_mutant_parses_with_its_probes_and_moves_no_line(saved):
    source = source_of(saved)
    assert [s.meaning for s in source.statements] == [
        s.meaning for s in source_of(SAMPLE).statements
    ]
    mutants = [mutant for each in source.statements for mutant in mutants_of(each, source)]
    assert len({mutant.id for mutant in mutants}) == len(mutants) > 40
    for mutant in mutants:
        text = instrumented(Source("shop.tsx", mutant.mutated_file(), False), "v").decode()
        assert (source_of(text).error, text.count("\n")) == ("", SAMPLE.count("\n")), mutant.id


def test_a_revert_of_all_edits_gives_the_old_code_and_one_of_a_unit_leaves_the_others():
    edits = {
        "LIMIT, NAMES": ("= 3", "= 4"),
        "Cart.add": ("< 0", "<= 0"),
        "Cart.size": ("?? 0", "?? 1"),
        "api.get": ("/items", "/things"),
        'app.post("/cart")': ("count++", "count--"),
    }
    chance = random.Random(19)
    for _ in range(10):
        first, *others = chance.sample(sorted(edits), 3)
        without_first = SAMPLE
        for unit in others:
            without_first = without_first.replace(*edits[unit])
        old, new = source_of(SAMPLE), source_of(without_first.replace(*edits[first]))
        assert reverted(old, new).decode() == SAMPLE
        assert reverted(old, new, first).decode() == without_first


@pytest.mark.parametrize(
    "code",
    [
        'export type * from "a"',
        "interface Box<in out T> { a: T }",
        'const a = await vi.importActual<typeof import("./a")>("./a",)',
        "type F = {\n  (): void\n  <U>(a: U): U\n}",
        'const a = <a href="?a=1&b=2">x & y</a>',
    ],
)
def test_syntax_that_the_grammar_lacks_is_no_error(code):
    assert source_of(code).error == ""


def test_a_tests_digest_outlasts_its_title_and_layout_and_not_its_checks():
    def digest(code):
        return source_of(code, is_test_code=True).tests[0].digest

    first = digest('it("a", () => { expect(f(1)).toBe("x"); });')
    assert first == digest("describe('s', () => it('b', () => {\n expect(f(1,)).toBe('x') }))")
    assert first != digest('it("a", () => { expect(f(1)).toBe("y"); });')


OLD = "export function fee(n: number) {\n  return n + 1;\n}\n"
EXEMPT = {
    "types": (OLD.replace("n: number)", "n: 1 | 2): number"), "only its types"),
    "layout": ("export function fee(n: number) { return (n + 1) } // A fee.", "only its types"),
    "logs": (OLD.replace("  return", "  console.warn(n);\n  return"), "only logs"),
    "renamed": (OLD.replace("fee", "charge"), "only renamed"),
    "exports": (OLD + 'export { a } from "./a";', "only imports or exports"),
    "logs_and_works": (OLD.replace("  return", "  console.log(queue.pop());\n  return"), ""),
    "changed": (OLD.replace("+ 1", "+ 2"), ""),
}


def test_what_changes_no_behaviour_is_exempt(repo):
    old = {f"{name}.ts": OLD.replace("+ 1", f"+ 1 + {name}") for name in EXEMPT}
    repo.write({"package.json": manifest("vitest"), **old})
    base = repo.commit()
    for name, (text, _) in EXEMPT.items():
        repo.write({f"{name}.ts": text.replace("+ 1", f"+ 1 + {name}")})
    found = {each.unit.path: each.exempt for each in Change(Project(repo.root), base).units}
    for name, (_, reason) in EXEMPT.items():
        assert reason in found[f"{name}.ts"] and bool(found[f"{name}.ts"]) == bool(reason), name


def packages_of(root, files):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text if isinstance(text, str) else json.dumps(text), "utf-8")
    return NodePackages(root, list(files))


VITEST = {"scripts": {"test": "vitest"}}


@pytest.mark.parametrize(
    ("files", "found"),
    [
        ({"package.json": {"devDependencies": {"prettier": "3"}}}, []),
        ({"package.json": "{{ template }}"}, []),
        ({"web/package.json": "\ufeff" + manifest("jest")}, [("web", "jest")]),
        ({"package.json": manifest("vitest"), "a/package.json": {"name": "a"}}, [("", "vitest")]),
        ({"package.json": VITEST, "a/package.json": VITEST}, [("", "vitest"), ("a", "vitest")]),
        (
            {"package.json": VITEST, "vitest.config.ts": "projects: []", "a/package.json": VITEST},
            [("", "vitest")],
        ),
    ],
)
def test_packages_are_found_from_their_manifests(tmp_path, files, found):
    packages = packages_of(tmp_path, files).packages
    assert [(each.folder, each.runner) for each in packages] == found


def test_a_library_is_reached_by_the_runners_of_the_packages_that_depend_on_it(tmp_path):
    app = {**VITEST, "dependencies": {"lib": "workspace:*"}}
    files = {"lib/package.json": {"name": "lib"}, "app/package.json": app, "b/package.json": VITEST}
    assert [each.folder for each in packages_of(tmp_path, files).reaching("lib/a.ts")] == ["app"]


def test_the_test_script_gives_the_runners_settings():
    unit = "TZ=UTC node --experimental-vm-modules node_modules/.bin/jest -c unit.js --watch src"
    command = command_of({"test": "npm run lint && npm run jest", "lint": "eslint", "jest": unit})
    assert (command.runner, command.options, command.words) == (
        "jest",
        {"config": "unit.js"},
        ("src",),
    )
    assert command.variables["TZ"] == "UTC"
    assert command.variables["NODE_OPTIONS"].split() == ["--experimental-vm-modules"]


def test_tests_among_the_listed_sources_stay_tests(repo):
    repo.write({"pyproject.toml": '[tool.cadence]\nsources = ["src"]\n', "package.json": "{}"})
    change = Change(Project(repo.root), repo.commit())
    tests = ("src/a.test.ts", "src/__tests__/a.js", "src/__snapshots__/a.test.ts.snap")
    assert list(filter(change.is_product, (*tests, "src/a.ts"))) == ["src/a.ts"]


@pytest.mark.parametrize(
    ("one", "other", "are_alike"),
    [
        ("const [a] = xs", "const [, a] = xs", False),
        ("const [a] = xs", "const [a,] = xs", True),
        ("f(<p>Hello {a}</p>)", "f(<p>Hello{a}</p>)", False),
        ("f(<p>{a} {b}</p>)", "f(<p>{a}{b}</p>)", False),
        ("f(<p>Hello you {a}</p>)", 'f(<p>\r\n  Hello\n  you{" "}\n  {a}\n</p>)', True),
    ],
)
def test_only_layout_that_changes_nothing_is_ignored(one, other, are_alike):
    first, second = (source_of(code).statements[0].meaning for code in (one, other))
    assert (first == second) == are_alike


def test_a_stub_is_exempt_and_styles_are_unknown(repo):
    component = "<template><p /></template>\n<style>p { color: red }</style>"
    repo.write({"package.json": manifest("vitest"), "A.vue": component, "B.vue": component})
    base = repo.commit()
    stub = 'export function refund() { throw new Error("Not implemented") }'
    red = {"A.vue": component.replace("red", "tan"), "B.vue": component.replace("<p", "<b")}
    repo.write({"a.ts": stub, **red})
    measured = Change(Project(repo.root), base).measured_units
    assert [each.unit.path for each in measured] == ["B.vue"]


@pytest.mark.parametrize("now", [manifest("jest").replace("}}", "},}"), "{}", manifest("vitest")])
def test_a_manifest_may_not_leave_its_tests_without_a_runner(repo, now):
    base = repo.write({"web/package.json": manifest("jest"), "web/a.test.js": ""}).commit()
    repo.write({"web/package.json": now})
    problems = Change(Project(repo.root), base).parse_errors()
    assert ["no longer names jest" in each.message for each in problems] == [True] * (
        "vitest" not in now
    )
