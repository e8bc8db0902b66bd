"""Tests that were deleted or switched off, read from a file's text without parsing it.

This is an early word to the agent. Settle judges by running the suite.
"""

from __future__ import annotations

import os

from cadence.base.encoding import decoded
from cadence.hook_policy.checkout import Checkout, file_name
from cadence.hook_policy.events import listed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cadence.model.hooks import Snapshot

RUNS, MAY_SKIP, SKIPS = 0, 1, 2
_MARKS = {
    SKIPS: (
        "mark.skip(",
        "mark.skip)",
        "mark.skip ",
        "mark.xfail",
        "@skip(",
        "unittest.skip(",
        "expectedFailure",
        "skipif(True",
    ),
    MAY_SKIP: ("skipif(", "skipIf(", "skipUnless("),
}
_CALLS = ("pytest.skip(", "pytest.xfail(", "self.skipTest(", "raise unittest.SkipTest")


def remember(checkout: Checkout, base: str, path: str) -> None:
    """Note a file's tests before its first edit, which spares that edit a call to git."""
    name = f"tests-{file_name(base)}.json"
    if path not in (known := checkout.load(name).get("files", {})):
        checkout.save(name, {"files": known | {path: _tests_now(checkout, path)}})


def found(checkout: Checkout, snapshot: Snapshot, path: str) -> list[str]:
    before = _tests_before(checkout, snapshot["base"], path)
    return losses(path, before, _tests_now(checkout, path), snapshot["replaces"])


def _tests_now(checkout: Checkout, path: str) -> dict[str, int]:
    if not os.path.isfile(checkout.path(path)):
        return {}
    with open(checkout.path(path), "rb") as file:
        return _tests_of(path, file.read())


def _tests_before(checkout: Checkout, base: str, path: str) -> dict[str, int]:
    name = f"tests-{file_name(base)}.json"
    known: dict[str, dict[str, int]] = checkout.load(name).get("files", {})
    if path not in known:
        from pathlib import Path

        from cadence.workspace.repository import git

        source = git.contents_at(Path(checkout.root), base, [path]).get(path, b"")
        known[path] = _tests_of(path, source)
        checkout.save(name, {"files": known})
    return known[path]


def _tests_of(path: str, source: bytes) -> dict[str, int]:
    return tests_in(source) if path.endswith(".py") else script_tests_in(source)


def script_tests_in(source: bytes) -> dict[str, int]:
    """Each test's `SUITE::TITLE`, with how far it is switched off."""
    from cadence.hook_policy.decisions.script_tests import marks_by_test

    found = marks_by_test(decoded(source))
    is_focused = any("only" in marks for marks in found.values())
    tests = {}
    for name, marks in found.items():
        if marks & {"skip", "todo", "fails", "failing"} or (is_focused and "only" not in marks):
            tests[name] = SKIPS
        else:
            tests[name] = MAY_SKIP if marks & {"skipIf", "runIf"} else RUNS
    return tests


def tests_in(source: bytes) -> dict[str, int]:
    """Each test's name (`Class::test` for a method), with how far it is switched off."""
    tests: dict[str, int] = {}
    body: dict[str, int] = {}
    scopes: list[tuple[int, str, int]] = []
    marked = module = RUNS
    for indent, line in _statements(decoded(source)):
        while scopes and indent <= scopes[-1][0]:
            scopes.pop()
        if line.startswith("@"):
            marked = max(marked, _mark(line))
        elif line.startswith(("def ", "async def ", "class ")):
            name = line.removeprefix("async ").split()[1].partition("(")[0].partition(":")[0]
            level = max(marked, scopes[-1][2] if scopes else RUNS)
            scopes.append((indent, name, level))
            if name.startswith("test") and not line.startswith("class "):
                tests[_name(scopes)] = level
            marked = RUNS
        elif not scopes and line.startswith(("pytestmark", *_CALLS)):
            module = max(module, _mark(line), MAY_SKIP if line.startswith(_CALLS) else RUNS)
        elif (name := _name(scopes)) in tests:
            # Deeper than the body's first line, a skip stands under a condition.
            is_conditional = indent > body.setdefault(name, indent)
            if line.startswith(_CALLS):
                tests[name] = max(tests[name], MAY_SKIP if is_conditional else SKIPS)
    return {name: max(level, module) for name, level in tests.items()}


def losses(
    path: str, before: dict[str, int], now: dict[str, int], replaces: list[str]
) -> list[str]:
    def is_retired(name: str) -> bool:
        return any(f"{path}::{name}::".startswith(f"{each}::") for each in replaces)

    gone = [name for name in before if name not in now and not is_retired(name)]
    if not path.endswith(".py"):
        from cadence.hook_policy.decisions.script_tests import own_title

        arrived = {own_title(name) for name in now if name not in before}
        gone = [name for name in gone if own_title(name) not in arrived]
    # A new test may have a real condition; an old one ran without it.
    off = [name for name in now if now[name] > before.get(name, MAY_SKIP) and not is_retired(name)]
    said = []
    if gone:
        said.append(
            f"Cadence: deleted from {path}: {listed(gone)}. Settle refuses a test that vanished, "
            "unless it only moved or a criterion names it in `replaces`. Restore it."
        )
    if off:
        how = "skipped or xfailed" if path.endswith(".py") else "switched off"
        said.append(
            f"Cadence: now {how} in {path}: {listed(off)}. That proves nothing, and "
            "settle refuses it. Make it pass, or report `cadence block TASK --notes WHY`."
        )
    return said


def _name(scopes: list[tuple[int, str, int]]) -> str:
    return "::".join(name for _, name, _ in scopes)


def _mark(line: str) -> int:
    line += " "
    return next((level for level, marks in _MARKS.items() if any(m in line for m in marks)), RUNS)


def _statements(source: str) -> list[tuple[int, str]]:
    """Lines with their indent, but for comments, closing brackets and long strings."""
    kept, quote = [], ""
    for line in source.splitlines():
        text = line.lstrip()
        if not quote and text and text[0] not in "#)]}":
            kept.append((len(line) - len(text), text))
        if quote:
            quote = "" if line.count(quote) % 2 else quote
        elif '"""' in line or "'''" in line:
            quote = next((each for each in ('"""', "'''") if line.count(each) % 2), "")
    return kept
