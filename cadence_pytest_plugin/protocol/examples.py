"""A DRAFT's examples, as the engine hands them to pytest."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class ExampleCode(TypedDict):
        """One example. It is run as a module of its own."""

        claim: str
        """Its criterion, such as `01-01/AC-2`."""
        first: int
        last: int
        """Its lines in the file's `source`."""
        tests: list[str]
        """The names of its test functions and classes."""
        awaits: bool
        """Its one test was made from statements that use `await`."""

    class ExampleFile(TypedDict):
        """A DRAFT, seen as a file of tests."""

        path: str
        source: str
        """Python, in which each example keeps the lines that it has in the DRAFT."""
        examples: list[ExampleCode]
        retired: list[str]
        """Its tests that later work has replaced, by their node ids without the file."""

    class Examples(TypedDict):
        """All that one command collects."""

        files: list[ExampleFile]
        home: str
        """The folder of tests whose fixtures they get."""
        seed: int
        """For Hypothesis. It is new for each command, and the same in all of its runs."""


FOUND_INPUT = "Hypothesis chose "
"""Starts the line of a failure's message that gives the input, and how to repeat it."""


def is_draft(path: str) -> bool:
    """Whether the file is one whose examples are tests."""
    return path.endswith("DRAFT.md")
