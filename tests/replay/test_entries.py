"""Through which functions a changed one is replayed."""

from tests.support.branch import branch, verify

SHAPES = """
class Shape:
    is_round = False

    def __init__(self, size):
        self.size = size
        if self.is_round:
            self.size = {}
"""
SUBCLASS = """
class {0}(Shape):
    is_round = {1}

    def __init__(self, size):
        super().__init__(size)
"""
NAMES = ("Bar", "Box", "Cube", "Wheel")
TESTS = "import shapes\n" + "".join(
    f"def test_{name}():\n    assert shapes.{name}(4).size == {8 if name == 'Wheel' else 4}\n"
    for name in NAMES
)


def test_the_one_caller_that_reaches_the_changed_branch_is_among_them(repo):
    """New tests make every shape, and the others come first by name."""
    subclasses = "".join(SUBCLASS.format(name, name == "Wheel") for name in NAMES)
    base = {"shapes.py": SHAPES.format("size * 2") + subclasses}
    head = {"shapes.py": SHAPES.format("abs(size) * 2") + subclasses, "test_shapes.py": TESTS}
    result = verify(branch(repo, base, head))
    assert [each["function"] for each in result.json["differences"]] == ["Wheel.__init__"]
