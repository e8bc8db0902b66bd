"""What a refused settle said, kept so that `next` can repeat its advice."""

from dataclasses import dataclass

from cadence.model.proof import Problem


@dataclass(frozen=True)
class Objection:
    """The first problem of one gate that refused."""

    gate: str
    problem: Problem
    more: int = 0
    """How many other problems the gate found."""
    criterion: str = ""
    """The criterion that the problem is about, if any."""


@dataclass(frozen=True)
class Refusal:
    base: str
    tree: str
    """A digest of what was judged: the plan, and all that differed from the base."""
    objections: tuple[Objection, ...]
