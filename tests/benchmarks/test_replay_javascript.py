"""A hollow copy must lose the checks of the commit's tests, and only those."""

import importlib
import sys
from types import SimpleNamespace

import pytest

OLD = """\
export function isHalf(n, half) { expect(half).toBe(n / 2) }
describe('half', () => {
  const rows = [[2, 1]]
  for (const [n, wanted] of rows) {
    it(`halves ${n}`, () => { expect(half(n)).toBe(wanted) })
  }
  it('is old', () => { isHalf(4, half(4)); expect(half(6)).toBe(3) })
  it('is edited', () => { expect(half(8)).toBe(4) })
})
"""


@pytest.fixture
def javascript(replay):
    names = ("syntax", "changed_tests", "weaken", "summary")
    yield SimpleNamespace(**{name: importlib.import_module(f"javascript.{name}") for name in names})
    for name in [name for name in sys.modules if name.partition(".")[0] == "javascript"]:
        del sys.modules[name]


def hollowed(javascript, new):
    old_tree, tree = (javascript.syntax.parse("a.test.ts", text.encode()) for text in (OLD, new))
    old_keys = set(javascript.changed_tests.keys(old_tree, ()))
    chosen = list(javascript.changed_tests.affected(tree, old_keys, (), set()))
    weakener = javascript.weaken.Weakener("a", tree, chosen, lambda _, value: f"present({value})")
    return weakener.rewritten()


def test_new_layout_changes_no_test(javascript):
    new = OLD.replace("'", '"').replace("toBe(3)", "toBe(\n3, // é\n);")
    assert hollowed(javascript, new) == new


def test_an_edited_test_loses_its_old_checks_too(javascript):
    new = OLD.replace("toBe(4)", "toBe(4); expect(half(0)).not.to.equal(1)")
    wanted = OLD.replace("expect(half(8)).toBe(4)", "present(half(8)); present(half(0))")
    assert hollowed(javascript, new) == wanted


def test_a_new_row_hollows_the_tests_of_its_table(javascript):
    new = OLD.replace("[[2, 1]]", "[[2, 1], [3, 1.5]]")
    wanted = new.replace("expect(half(n)).toBe(wanted)", "present(half(n))")
    assert hollowed(javascript, new) == wanted


def test_a_shared_helper_is_copied_so_that_old_tests_keep_their_checks(javascript):
    helper, rest = OLD.split("\n", 1)
    assert hollowed(javascript, OLD + "it('is new', () => isHalf(2, half(2)))") == (
        f"{helper}\nfunction isHalfHollow(n, half) {{ present(half) }}\n{rest}"
        "it('is new', () => isHalfHollow(2, half(2)))"
    )


@pytest.mark.parametrize(
    ("check", "hollow"),
    [
        ("expect(f).toThrow('no')", "void (() => { try { (f)(); } catch (_) {} })()"),
        ("await expect(f()).rejects.toThrow()", "await Promise.resolve(f()).catch(() => {})"),
        ("expect(f()).resolves.toBe(1)", "Promise.resolve(f()).then((found) => present(found))"),
        ("expect(screen.getByText('1')).toBeVisible()", "present(screen.queryByText('1'))"),
        ("await screen.findByText('1')", "await screen.findByText('1').catch(() => null)"),
        ("click(screen.getByText('go'))", "click(screen.getByText('go'))"),
        ("expect.assertions(2)", "void 0"),
    ],
)
def test_each_kind_of_check_still_runs_its_code(javascript, check, hollow):
    test = OLD + "it('is new', async () => { CHECK })"
    assert hollowed(javascript, test.replace("CHECK", check)) == test.replace("CHECK", hollow)


def test_a_crash_is_a_miss_and_a_copy_that_is_not_hollow_is_not_counted(javascript):
    rows = [
        {"commit": "a", "real": "accepted", "hollow": "crash"},
        {"commit": "b", "real": "crash", "hollow": "not-hollow", "hollow_note": "it fails"},
        {"commit": "c", "real": "accepted", "hollow": "refused"},
    ]
    lines = javascript.summary.accuracy([row | {"expect": "accepted"} for row in rows])
    assert "Commits accepted where they should be: 2 of 3 (67%)" in lines
    assert "Hollowed copies refused: 1 of 2 (50%)" in lines
    assert "Crashes: 2" in lines
