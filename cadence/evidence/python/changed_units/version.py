"""A unit as one side of the change has it."""

import ast
from dataclasses import dataclass
from functools import cached_property

from cadence.evidence.language.units import Unit
from cadence.evidence.python.changed_units.inert import InertStatements
from cadence.evidence.python.changed_units.module import Module
from cadence.evidence.python.changed_units.tokens import Tokens, tokens_of
from cadence.evidence.python.syntax.source import Statement


@dataclass(frozen=True, eq=False)
class Version:
    """A unit's statements, either today's or the base's."""

    unit: Unit
    statements: list[Statement]
    module: Module
    inert: InertStatements

    @property
    def name(self) -> str:
        """Without its class: `total` for `Cart.total`."""
        return self.unit.name.rpartition(".")[2]

    @property
    def is_class(self) -> bool:
        return isinstance(self.statements[0].node, ast.ClassDef)

    @cached_property
    def tokens(self) -> dict[Statement, Tokens]:
        return {statement: tokens_of(statement, self.module) for statement in self.statements}

    @cached_property
    def active(self) -> list[Statement]:
        """The statements that can change what the code does."""
        return [statement for statement in self.statements if not self.inert.reason(statement)]


def versions_in(module: Module) -> dict[Unit, Version]:
    inert = InertStatements(module)
    return {unit: Version(unit, own, module, inert) for unit, own in module.units.items()}
