"""Which annotations a framework acts on, and so are behaviour.

`def double(n: int)` does the same with `n: str`, unless it is a FastAPI route. Where code of
another package gets to see an annotation, we assume that it reads it.
"""

import ast
import builtins
import enum

from cadence.evidence.python.changed_units.module import Module
from cadence.evidence.python.syntax.nodes import Function, calls_in, contains, last_name, root_name
from cadence.evidence.python.syntax.source import Statement

_PROPERTY_PARTS = ("setter", "getter", "deleter")
_RECORD_MAKERS = ("dataclasses", "attr", "attrs")
_READERS = frozenset({"fastapi", "pydantic", "typer", "ninja", "litestar", "strawberry", "mcp"})
_NON_READERS = frozenset({"click", "flask", "django", "rest_framework", "celery", "pluggy"})
"""Frameworks whose decorators ignore annotations."""
_PARAMETER_MARKS = ("Depends", "Security", "Query", "Header", "Cookie", "Body", "Form", "Option")
"""A default such as `Query()` shows that a framework calls the function."""
_MOST_ANCESTORS = 10


class Fields(enum.IntEnum):
    """What a class makes of a line such as `size: int` in its body."""

    IGNORED = 0
    DECLARED = 1
    """It becomes a field, and its type is never checked, as in a plain dataclass."""
    ENFORCED = 2
    """It becomes a field whose type matters, as in a Pydantic model."""


def fields_of(definition: Statement, module: Module, depth: int = 0) -> Fields:
    """What the class's decorators, bases and metaclass make of its annotations."""
    node = definition.node
    if not isinstance(node, ast.ClassDef) or depth > _MOST_ANCESTORS:
        return Fields.IGNORED
    found = [Fields.IGNORED]
    for decorator in node.decorator_list:
        if module.package_of(decorator) in _RECORD_MAKERS:
            found.append(Fields.DECLARED)
        elif _may_read_annotations(decorator, module):
            found.append(Fields.ENFORCED)
    metaclasses = [keyword.value for keyword in node.keywords if keyword.arg == "metaclass"]
    for base in (*node.bases, *metaclasses):
        found.append(_fields_from(base, module, depth))
    return max(found)


def _fields_from(base: ast.expr, module: Module, depth: int) -> Fields:
    base = base.value if isinstance(base, ast.Subscript) else base
    if last_name(base) == "NamedTuple":
        return Fields.DECLARED
    if _is_built_in(base, module) or module.is_standard(base):
        return Fields.IGNORED
    found = module.definition_of(base)
    if found is None or found[0].reads_annotations:
        return Fields.ENFORCED
    return fields_of(found[1], found[0], depth + 1)


def _is_built_in(node: ast.expr, module: Module) -> bool:
    name = root_name(node)
    is_shadowed = name in module.imported or name in module.source.definitions
    return hasattr(builtins, name) and not is_shadowed


def has_enforced_signature(function: Statement, module: Module) -> bool:
    """Whether a framework may read the function's parameters: their types, and their names."""
    node = function.node
    if not isinstance(node, Function):
        return False
    if any(_may_read_annotations(decorator, module) for decorator in node.decorator_list):
        return True
    return any(last_name(call) in _PARAMETER_MARKS for call in calls_in(ast.walk(node.args)))


def _may_read_annotations(decorator: ast.expr, module: Module) -> bool:
    if last_name(decorator) == "register":
        return True  # `singledispatch` chooses a function by its annotation.
    if last_name(decorator) in _PROPERTY_PARTS or _is_built_in(decorator, module):
        return False
    if module.is_standard(decorator) or module.package_of(decorator) in _NON_READERS:
        return False
    if found := module.definition_of(decorator):
        home, _ = found
        return home.reads_annotations or bool(home.packages & _READERS)
    if last_name(decorator) != root_name(decorator) and not module.packages & _READERS:
        # `@cli.command()` may be click's or Typer's. What the file imports tells which.
        return not module.packages & _NON_READERS
    return True


def is_enforced(statement: Statement, module: Module) -> bool:
    """Whether the annotations in this statement are behaviour."""
    node = statement.node
    if not isinstance(node, ast.AnnAssign):
        return has_enforced_signature(statement, module)
    return field_kind(statement, module) is Fields.ENFORCED


def field_kind(statement: Statement, module: Module) -> Fields:
    """What becomes of an annotated assignment. Only one in the body of a class can be a field."""
    node = statement.node
    if not isinstance(node, ast.AnnAssign) or "ClassVar" in ast.unparse(node.annotation):
        return Fields.IGNORED
    holder = next((outer for outer in statement.ancestors() if outer.name), None)
    kind = fields_of(holder, module) if holder else Fields.IGNORED
    # `InitVar[int]` and `Annotated[int, Gt(0)]` say more than a type.
    says_more = "InitVar" in ast.unparse(node.annotation) or contains(node.annotation, ast.Call)
    return Fields.ENFORCED if kind and says_more else kind


def annotations_in(statement: Statement) -> list[ast.expr]:
    """Those of a function's header, or of an annotated assignment."""
    found = []
    for node in (statement.node, *statement.nodes):
        for field in ("annotation", "returns"):
            if annotation := getattr(node, field, None):
                found.append(annotation)
    return found
