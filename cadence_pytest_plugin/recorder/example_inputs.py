"""Gives an example that uses Hypothesis inputs that the code cannot have been fitted to."""

from __future__ import annotations

import shlex
import sys

import pytest

from cadence_pytest_plugin.protocol.examples import FOUND_INPUT
from cadence_pytest_plugin.recorder import compat

_LEAST_INPUTS = 100


def is_generated(item: pytest.Item) -> bool:
    """Whether Hypothesis chooses the test's inputs."""
    return hasattr(getattr(item, "function", None), "hypothesis")


def use_seed(item: pytest.Item, seed: int, shrinks: bool) -> None:
    """Have Hypothesis draw from this seed, whatever the project's profile says."""
    if not isinstance(item, pytest.Function) or not is_generated(item):
        return
    hypothesis = sys.modules["hypothesis"]
    hypothesis.seed(seed)(item.function)
    current, is_its_own = compat.hypothesis_settings(item.function)
    phases = [hypothesis.Phase.explicit, hypothesis.Phase.generate]
    settings = hypothesis.settings(
        current,
        database=None,
        derandomize=False,
        phases=[*phases, hypothesis.Phase.shrink] if shrinks else phases,
        max_examples=current.max_examples if is_its_own else _LEAST_INPUTS,
        report_multiple_bugs=False,
        # A test is far slower while its lines are recorded.
        deadline=None,
        suppress_health_check=[*current.suppress_health_check, hypothesis.HealthCheck.too_slow],
    )
    compat.set_hypothesis_settings(item.function, settings)


def say_how_to_repeat(error: BaseException, nodeid: str, seed: int) -> None:
    """Add a note with the input, on one line, and the command that draws it again."""
    notes = getattr(error, "__notes__", [])
    # Hypothesis writes the call that failed, with an argument and perhaps a comment on each line.
    call = next((note for note in notes if note.rstrip().endswith(")")), "")
    arguments = [line.partition(",  # ")[0].strip(" ,") for line in call.split("\n")[1:-1]]
    shown = ", ".join(line for line in arguments if not line.startswith("#")) or "its inputs"
    command = shlex.join(["pytest", nodeid, f"--hypothesis-seed={seed}"])
    note = f"{FOUND_INPUT}{shown[:300]}. To repeat that, run `{command}`."
    vars(error)["__notes__"] = [*notes, note]
