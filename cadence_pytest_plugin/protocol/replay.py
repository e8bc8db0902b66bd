"""What the engine and the recorder exchange for a replay: values as data, and the calls to make.

A value is `[kind, text, parts]`, where `parts` are values too:

| Kind                                    | Text            | Parts                      |
| `None`, `bool`, `int`, `float`, `str`   | the value       |                            |
| `bytes`, `Decimal`, `date`, `datetime`  | its usual text  |                            |
| `timedelta`                             | its seconds     |                            |
| `list`, `tuple`, `set`, `frozenset`     |                 | its items                  |
| `dict`                                  |                 | an `entry` for each key    |
| `entry`                                 |                 | its key and its value      |
| `enum`                                  | `module:Class`  | its name, and all the names |
| `class`                                 | `module:Class`  |                            |
| `new`, an object that a plain call made | `module:Class`  | a `field` for each argument |
| `field`                                 | its name        | its value                  |
| `kept`, an argument that is none of these | its class     |                            |
| `object`, a result that is none of these | its `repr`     | its public `field`s        |
| `iterator`                              |                 | its first items            |
| `cut`, a part too deep, or met before   |                 |                            |
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    Node = list[Any]

    class Trial(TypedDict):
        """One call to make."""

        id: int
        arguments: dict[str, Node]
        """By parameter. One that is `kept` stays as the test passed it."""
        conditions: list[str]
        """Python expressions of the parameters. If one is true, the input is invalid."""
        hide_pytest: bool

    class Batch(TypedDict):
        """Calls of one function."""

        module: str
        name: str
        owner: str
        """The class that the function is looked up on, as `module:Class`, if it is a method."""
        test: str
        key: str
        """The test and its call that supply the `kept` arguments. Empty if there are none."""
        trials: list[Trial]

    class Plan(TypedDict):
        """All the calls of one run."""

        batches: list[Batch]
        files: list[str]
        """Those whose lines are recorded."""
        seconds: float
        """For one call."""
        apart: bool
        """Make each call in a fork of its own, so that none meets what another left behind."""
        hash_seed: int
