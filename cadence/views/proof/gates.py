"""What gates found, for the terminal."""

from collections.abc import Iterator, Sequence

from cadence.model.loop import GateResult
from cadence.model.proof import Problem
from cadence.views.text import indented, problem_lines


def gate_lines(results: Sequence[GateResult]) -> Iterator[str]:
    """A gate that passed with nothing to say is left out."""
    for gate in results:
        if gate.status != "passed" or gate.note or gate.warnings:
            status = gate.status.replace("-", " ")
            yield f"{gate.gate}: {status}" + (f" ({gate.note})" if gate.note else "")
            is_waived = gate.status == "waived"
            problems = [Problem(p.message) for p in gate.problems] if is_waived else gate.problems
            yield from indented(problem_lines(problems))
            yield from indented(problem_lines([Problem(f"warning: {w}") for w in gate.warnings]))
