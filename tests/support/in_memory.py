"""A change that is given as texts, for testing the Python front end without git or pytest."""

from functools import cache
from textwrap import dedent
from types import SimpleNamespace

from cadence.evidence.change.diff import ChangedFile
from cadence.evidence.language.edits import edits_between
from cadence.evidence.python.language import PythonLanguage
from cadence.evidence.python.syntax.source import Source
from cadence.model.record import Test

PRODUCT, TESTS = "shop.py", "test_shop.py"


def source_of(text, path=PRODUCT):
    return Source(path, dedent(text).lstrip("\n").encode())


def texts_of(statements, source):
    return [source.segment(found.first, found.last).strip() for found in statements]


class InMemoryChange:
    """A `ChangedCode` of a project with one module, `shop`, and one file of tests."""

    def __init__(self, root, tests, new="", old=""):
        now = {PRODUCT: source_of(new), TESTS: source_of(tests, TESTS)}
        before = {PRODUCT: source_of(old), TESTS: source_of("", TESTS)}
        self.root, self.other_packages = root, {}
        self.layout = SimpleNamespace(files=list(now), packages={"shop": ""})
        self.now, self.before = now.__getitem__, before.__getitem__
        self.edits = cache(lambda path: edits_between(before[path], now[path]))
        self.product = [ChangedFile(PRODUCT, "product", before[PRODUCT].data, now[PRODUCT].data)]
        self.tests = [ChangedFile(TESTS, "test", None, now[TESTS].data)]
        self.files = {file.path: file for file in (*self.product, *self.tests)}
        self.python = PythonLanguage(self)

    def language(self, path):
        return self.python

    def is_code(self, path):
        return True

    def code(self, path):
        return self.now(path)

    def is_product(self, path):
        return path == PRODUCT

    def is_test_side(self, path):
        return path == TESTS

    def lines_marked(self, path, mark):
        lines = self.now(path).text.split("\n")
        return frozenset(number for number, line in enumerate(lines, 1) if line.endswith(mark))

    def recorded_test(self, **facts):
        """The record of `test_it`, which ran the lines that end in `# ran`."""
        lines = {}
        for path in self.files:
            if ran := self.lines_marked(path, "# ran"):
                lines[path] = ran
        nodeid = f"{TESTS}::test_it"
        return Test(nodeid, path=TESTS, name="test_it", lines=lines, own_lines=lines, **facts)
