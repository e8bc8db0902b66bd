"""The calls that a test made, as the recorder saw them. They may hold secrets, and are never stored."""

import enum
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

_MOST_LETTERS = 100


class Shape(enum.Enum):
    """What a check of presence, truth or success can tell of a value, beside its type."""

    FULL = "full"
    """Other values have its type and its truthiness, as with 6 or "a"."""
    LONE = "lone"
    """No other value has both, as with True, 0, [] and None."""
    SUCCESS = "success"
    """An exit code of 0 or a 2xx status, which says only that nothing went wrong."""


@dataclass(frozen=True, slots=True)
class Value:
    """A description of a value, down to a few levels."""

    kind: str
    """Its type's name. All the project's own classes are `object`, and their names are texts."""
    text: str = ""
    """What tells it from others of its kind, apart from its parts. A digest may follow a NUL."""
    shape: Shape = Shape.FULL
    parts: Mapping[str, "Value"] = field(default_factory=dict)
    """Its items and attributes, by labels such as `[0]` and `.total`."""
    is_whole: bool = False
    """It has no parts beside these."""

    @property
    def is_none(self) -> bool:
        return self.kind == "None"

    @property
    def holds_a_success(self) -> bool:
        """Whether it is a good status, or has one, as a response does."""
        return any(value.shape is Shape.SUCCESS for value in (self, *self.parts.values()))

    def __str__(self) -> str:
        if self.kind == "object" or not self.text:
            return f"<{self.text or self.kind}>"
        return _without_digest(self.text)


@dataclass(frozen=True, slots=True)
class Call:
    """Test code entering the product or a library, and what came back."""

    key: str
    """The same in every run: its place in the test, its function, and how many came before."""
    result: Value
    """What it returned, raised or, for a constructor, made."""
    name: str = ""
    """Empty for a test's start, which only records the `state` that it finds."""
    arguments: tuple[str, ...] = ()
    inputs: int = 0
    """A digest of the arguments, in which an object stands for its class. 0 if there are none."""
    raised: tuple[str, ...] = ()
    """The exception's class and its ancestors, if it raised."""
    state: Mapping[str, Value] = field(default_factory=dict)
    """Its arguments as it left them, and the module-level values that the test names."""
    returns_its_input: bool = False
    runs_product: bool = False
    objects: frozenset[int] = frozenset()
    """The identities of its arguments and its result, which tell what calls of one run share."""
    path: str = ""
    line: int = 0
    """Where it left the product's function, if it is a call of one."""

    @property
    def place(self) -> tuple[str, int]:
        """The file and the line that made it. The file is empty if a framework made it."""
        path, _, line = self.key.rsplit(" ", 2)[0].rpartition(":")
        return path, int(line or 0)

    @property
    def gives_nothing(self) -> bool:
        """Whether it returned None or just its input, so that not raising may be all that it does."""
        return not self.raised and (self.result.is_none or self.returns_its_input)

    def __str__(self) -> str:
        shown = list(self.arguments)
        # A library's function has many parameters that the test left at their defaults.
        while not self.path and shown[1:] and shown[-1] in ("None", "True", "False"):
            shown.pop()
        return shown_call(self.name, shown)


def shown_call(name: str, arguments: Iterable[str]) -> str:
    """Such as `price(2)`. Arguments that are too long to read are left out."""
    text = ", ".join(map(_without_digest, arguments))
    return f"{name}({text if len(text) <= _MOST_LETTERS else '…'})"


def _without_digest(text: str) -> str:
    """A long text ends in a NUL and eight digits, which may stand inside a list of such texts."""
    first, *rest = text.split("\0")
    return first + "".join(piece[8:] for piece in rest)
