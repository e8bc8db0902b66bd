"""Which unit a Python statement belongs to."""

from cadence.evidence.language import Unit, UnitKind
from cadence.evidence.python.syntax.source import Function, Statement


def unit_of(statement: Statement) -> Unit:
    """The outermost function around the statement, or else the module-level name that it makes.

    A `def` line belongs to its own function, and a field to its class. `LOW, HIGH = 1, 9` is the
    one unit `HIGH, LOW`. What binds no name, such as `if DEBUG:`, belongs to `<module>`.
    """
    outermost = statement
    while outermost.function:
        outermost = outermost.function
    if isinstance(outermost.node, Function):
        return Unit(UnitKind.FUNCTION, statement.path, outermost.dotted)
    if statement.scope:
        return Unit(UnitKind.NAME, statement.path, statement.scope[0])
    names = ", ".join(sorted(statement.bound_names))
    return Unit(UnitKind.NAME, statement.path, names or "<module>")
