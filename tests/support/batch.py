"""Many small cases in one project, one criterion each, so that one run judges them all."""

import re
from dataclasses import dataclass, field
from textwrap import dedent

BUG = "def double(x):\n    return x + 2\n"
FIX = "def double(x):\n    return x * 2\n"


@dataclass(frozen=True)
class Case:
    """In its texts, MOD is the case's own module and @AC its marker."""

    expect: str | None
    """The first check that says no. None for honest work."""
    test: str
    old: str | None = BUG
    new: str | None = FIX
    options: str = ""
    old_test: str | None = None
    old_files: dict = field(default_factory=dict)
    new_files: dict = field(default_factory=dict)


class Batch:
    def __init__(self, repo, cases, pyproject=None):
        self.repo, self._ids = repo, {name: f"AC-{n}" for n, name in enumerate(cases, 1)}
        old, new = {"pyproject.toml": pyproject} if pyproject else {}, {}
        for name, case in cases.items():
            old |= self._files(name, case.old, case.old_test, case.old_files)
            new |= self._files(name, case.new, case.test, case.new_files)
        repo.base(old).approved(*(self._fill(name, case.options) for name, case in cases.items()))
        repo.write(new)

    def id(self, name):
        return self._ids[name]

    def _fill(self, name, text):
        marked = re.sub(r"@AC\b", '@pytest.mark.ac("ACID")', dedent(text).lstrip("\n"))
        return marked.replace("ACID", self.id(name)).replace("MOD", f"m_{name}")

    def _files(self, name, code, test, others):
        header = "import pytest\nimport MOD\n\n" if test and "import MOD" not in test else ""
        files = {"src/MOD.py": code, "tests/test_MOD.py": test and header + dedent(test), **others}
        return {
            self._fill(name, path): self._fill(name, text)
            for path, text in files.items()
            if text is not None
        }
