"""Calls that are made again with other arguments, and what that shows.

All of this may hold secrets from the tests' runs. It is redacted when shown, and never committed.
"""

import enum
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Lines = Mapping[str, frozenset[int]]
_COLLECTIONS = {
    "list": "[{}]",
    "tuple": "({})",
    "set": "{{{}}}",
    "frozenset": "frozenset({{{}}})",
    "iterator": "iter([{}])",
}


@dataclass(frozen=True, slots=True)
class Data:
    """A value, in the form that `cadence_pytest_plugin.protocol.replay` describes."""

    kind: str
    value: Any = ""
    parts: tuple["Data", ...] = ()

    @classmethod
    def of(cls, node: list[Any]) -> "Data":
        return cls(node[0], node[1], tuple(map(cls.of, node[2])))

    @classmethod
    def plain(cls, value: bool | int | float | str | None) -> "Data":
        return cls("None" if value is None else type(value).__name__, value)

    @property
    def node(self) -> list[Any]:
        return [self.kind, self.value, [part.node for part in self.parts]]

    def walk(self) -> Iterator["Data"]:
        """It, and all that it holds."""
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def is_literal(self) -> bool:
        """Whether its text is Python that gives an equal value."""
        return all(part.kind not in ("kept", "object", "cut") for part in self.walk())

    def __str__(self) -> str:
        """As Python code, where it can be."""
        name, items = str(self.value).rpartition(":")[2], ", ".join(map(str, self.parts))
        match self.kind:
            case "dict":
                pairs = (": ".join(map(str, entry.parts)) for entry in self.parts)
                return f"{{{', '.join(pairs)}}}"
            case "set" | "frozenset" if not items:
                return f"{self.kind}()"
            case "tuple" if len(self.parts) == 1:
                return f"({items},)"
            case kind if kind in _COLLECTIONS:
                return _COLLECTIONS[kind].format(items)
            case "field":
                return f"{self.value}={items}"
            case "new":
                return f"{name}({items})"
            case "enum":
                return f"{name}.{self.parts[0].value}"
            case "class":
                return name
            case "cut":
                return "..."
            case "kept":
                return f"<{self.value}>"
            case "object":
                is_bare = (
                    self.value.startswith("<") and self.value[1:-1].isidentifier() and self.parts
                )
                return f"{self.value[:-1]} {items}>" if is_bare else str(self.value)
        return _scalar_text(self)


def _scalar_text(data: Data) -> str:
    match data.kind:
        case "bytes":
            return repr(data.value.encode("latin-1"))
        case "Decimal":
            return f"Decimal({data.value!r})"
        case "date" | "datetime":
            return f"{data.kind}.fromisoformat({data.value!r})"
        case "timedelta":
            return f"timedelta(seconds={data.value!r})"
        case "float" if repr(data.value) in ("nan", "inf", "-inf"):
            return f"float('{data.value}')"
    return repr(data.value)


Arguments = tuple[tuple[str, Data], ...]
"""By parameter, in the function's order."""


@dataclass(frozen=True)
class Seed:
    """A call through which a test reached changed code."""

    path: str
    module: str
    owner: str
    """For a method, its class as `module:Class`."""
    name: str
    arguments: Arguments
    defaulted: frozenset[str] = frozenset()
    """The parameters that the caller left out."""
    key: str = ""
    """Which of the test's calls it is. Empty if the product made it."""
    targets: Mapping[str, int] = field(default_factory=dict, compare=False)
    """The changed functions that it reached, as `path::name`, and through how many calls."""
    is_async: bool = False
    is_property: bool = False

    @property
    def function(self) -> str:
        """Such as `Cart.total`."""
        return ".".join(filter(None, [self.owner.rpartition(":")[2], self.name]))

    @property
    def needs_its_test(self) -> bool:
        """Whether it has an argument that only its test can build."""
        return any(value.kind == "kept" for _, value in self.passed(self.arguments))

    def passed(self, arguments: Arguments) -> Arguments:
        """Without those left at their defaults, which another version of the code may have changed."""
        usual = dict(self.arguments)
        return tuple((n, v) for n, v in arguments if n not in self.defaulted or v != usual[n])

    def shown(self, arguments: Arguments) -> str:
        """The call with these arguments, as one would type it. A test's object goes by a name."""
        passed, name = dict(self.passed(arguments)), self.function.removesuffix(".__init__")
        texts, is_positional = [], True
        for position, (parameter, value) in enumerate(arguments):
            is_positional = is_positional and parameter not in self.defaulted
            text = parameter if value.kind == "kept" else str(value)
            if position == 0 and parameter in ("self", "cls"):
                name = f"{value.value.lower() if value.kind == 'kept' else value}.{self.name}"
            elif parameter in passed:
                texts.append(text if is_positional or "[" in parameter else f"{parameter}={text}")
        call = name if self.is_property else f"{name}({', '.join(texts)})"
        return f"await {call}" if self.is_async else call


class Status(enum.StrEnum):
    """How a replayed call ended. `runtime/replay/calling.py` in the plugin explains each."""

    RETURNED = "returned"
    RAISED = "raised"
    ENDLESS = "endless"
    INVALID = "invalid"
    UNFIT = "unfit"
    BLOCKED = "blocked"


@dataclass(frozen=True)
class Answer:
    """What one replayed call did."""

    status: Status
    result: Data | None = None
    raised: tuple[str, ...] = ()
    """The exception's class and its ancestors."""
    is_meant: bool = False
    """The project's own code raised it, on purpose."""
    before: Mapping[str, Data] = field(default_factory=dict)
    after: Mapping[str, Data] = field(default_factory=dict)
    """The arguments that a call can change."""
    printed: str = ""
    lines: Lines = field(default_factory=dict)
    """Those that it ran in changed files."""
    hidden: int = 0
    """A digest of what it left where no caller looks: in private attributes, and in its module."""

    @property
    def accepts(self) -> bool:
        """Whether the code has an answer for this input, and did not just crash."""
        return self.status is Status.RETURNED or self.is_meant


@dataclass(frozen=True)
class Difference:
    """An input for which the old code and the new code behave differently."""

    function: str
    call: str
    was: str
    now: str
    pinned: bool = False
    """A test would notice the return to `was`."""
    refuses: bool = False
    """The work claims to keep this behaviour."""
    assertion: str = ""
    """Code for a test that would pin the old result."""
    condition: str = ""
    """What would declare this input invalid."""
    tests: tuple[str, ...] = ()
    """Those whose calls it was varied from."""

    def __str__(self) -> str:
        return f"{self.call}: was {self.was}, now {self.now}"


@dataclass(frozen=True)
class Replayed:
    """What the replay of one change found."""

    differences: tuple[Difference, ...] = ()
    """Those that refuse come first, and then the most surprising."""
    calls: int = 0
    """The different inputs that the old code accepted, and that both versions were given."""
    compared: tuple[str, ...] = ()
    """The changed functions that those calls ran, as `path::name`."""
    not_compared: Mapping[str, str] = field(default_factory=dict)
    """The others that had an old version, each with the reason."""
    invalid: tuple[str, ...] = ()
    """The declarations that excused some input."""
    claims_to_keep: bool = False
    """The work says that some function behaves as it did."""
    ran_every_line: tuple[str, ...] = ()
    """Those of `compared` in which enough calls ran every new line, and every line that is gone."""

    @property
    def refusing(self) -> list[Difference]:
        return [difference for difference in self.differences if difference.refuses]
