"""A SPEC: the objective and criteria of a phase, agreed before its DRAFT is written."""

from dataclasses import dataclass
from typing import Literal

from cadence.model.draft import Draft


@dataclass(frozen=True)
class Spec:
    plan: Draft
    """Its id, title, objective and criteria."""
    constraints: tuple[str, ...]
    open_questions: tuple[str, ...]
    status: Literal["PENDING", "APPROVED", "EDITED"]
    """`EDITED`: it changed after its approval."""
