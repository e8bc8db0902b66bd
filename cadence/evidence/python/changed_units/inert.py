"""Statements that give a test nothing to check, each with the reason."""

import ast
import re
from functools import cached_property

from cadence.evidence.python.changed_units.annotations import (
    annotations_in,
    field_kind,
    is_enforced,
)
from cadence.evidence.python.changed_units.logs import only_logs
from cadence.evidence.python.changed_units.module import Module
from cadence.evidence.python.syntax.nodes import (
    Function,
    calls_in,
    contains,
    is_docstring,
    is_main_block,
    last_name,
    root_name,
)
from cadence.evidence.python.syntax.source import Statement

TYPES = "only its type annotations changed"
EMPTY = "its body is abstract or empty"
IMPORTS = "it only imports"
_METADATA = re.compile(
    r"__(all|version\w*|authors?|email|license|copyright|credits|maintainer|status|url|title"
    r"|summary|description|docformat|doc|date|lazy_modules)__|VERSION(_INFO)?"
)
_MIGRATION_METADATA = {
    *("revision", "down_revision", "branch_labels", "depends_on"),  # Alembic's
    *("dependencies", "initial", "replaces", "run_before"),  # Django's
}
_TYPE_MAKERS = ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "TypedDict", "TypeAliasType")
_BUILT_IN_TYPES = frozenset(
    ("int", "float", "str", "bytes", "bool", "list", "dict", "set", "frozenset", "tuple", "type")
)
_QUESTIONS = {
    *("len", "isinstance", "hasattr", "getattr", "any", "all", "range", "enumerate", "sorted"),
    *("get", "items", "keys", "values", "startswith", "endswith", "isEnabledFor", "exists"),
}
"""Calls that change nothing, so that a condition which makes them may go with its log line."""


class InertStatements:
    """Says of each statement in a module why it needs no test, if it needs none.

    A block is inert if all that it holds is: `if not rows: log.info("none")` only logs.
    """

    def __init__(self, module: Module) -> None:
        self._module = module
        self._reasons: dict[Statement, str] = {}

    def reason(self, statement: Statement) -> str:
        """Empty if the statement can change what the code does."""
        if isinstance(statement.node, ast.ExceptHandler) and statement.parent:
            return self.reason(statement.parent)  # Even an empty handler stops an error.
        # Inner statements come first. There is no recursion, since `elif`s nest without limit.
        pending = [] if statement in self._reasons else [statement]
        for outer in pending:
            pending += (new for new in self._module.children(outer) if new not in self._reasons)
        for inner in reversed(pending):
            self._reasons[inner] = self._by_place(inner) or self._by_content(inner)
        return self._reasons[statement]

    def _by_place(self, statement: Statement) -> str:
        """The reason that the statement, or a block around it, gives to all that is inside."""
        inner = statement
        for outer in (statement, *statement.ancestors()):
            in_else = inner is not outer and inner.block == "orelse"
            reason = "" if in_else else self._for_whole_block(outer)
            if reason:
                return reason
            inner = outer
        return ""

    def _for_whole_block(self, block: Statement) -> str:
        node = block.node
        if isinstance(node, ast.If) and _is_for_type_checkers(node.test):
            return TYPES
        if block.parent is None and is_main_block(node):
            return "it is a `__main__` block"
        is_run_as_a_program = (
            block.path.rpartition("/")[2] == "__main__.py" and block.parent is None
        )
        if is_run_as_a_program and isinstance(node, ast.Expr | ast.Raise):
            return "it is a `__main__` block"
        if isinstance(node, ast.Expr) and ast.unparse(node).lstrip("_").startswith("sys.path."):
            return "" if block.function else IMPORTS
        if not isinstance(node, Function):
            return ""
        if block.name == "__repr__":
            return "it is a `__repr__`"
        if not block.scope and block.name in self._downgrades:
            return "it is a migration's downgrade"
        return TYPES if "overload" in map(last_name, node.decorator_list) else ""

    def _by_content(self, statement: Statement) -> str:
        node = statement.node
        if isinstance(node, ast.Import | ast.ImportFrom):
            return IMPORTS
        if _is_placeholder(statement):
            return EMPTY
        if only_logs(node):
            return "it only logs"
        if self._is_about_types(statement):
            return TYPES
        if isinstance(node, Function | ast.If | ast.For | ast.Try):
            return self._by_children(statement)
        return self._as_metadata(statement)

    def _by_children(self, block: Statement) -> str:
        if not block.name and not _only_asks(block):
            return ""
        inside = []
        for child in self._module.children(block):
            is_handler = isinstance(child.node, ast.ExceptHandler)
            inside += self._module.children(child) if is_handler else [child]
        reasons = [self._reasons[child] for child in inside]
        if not all(reasons):
            return ""
        reason = next((reason for reason in reasons if reason != EMPTY), EMPTY)
        if block.name and reason == IMPORTS:
            return ""  # Such a function is called for what the import does.
        return reason

    def _as_metadata(self, statement: Statement) -> str:
        names = statement.bound_names
        if statement.function or statement.name or not names:
            return ""
        if not statement.scope and all(map(_METADATA.fullmatch, names)):
            return "it is the package's metadata"
        if self._is_migration and names <= _MIGRATION_METADATA:
            return "it is a migration's metadata"
        return ""

    def _is_about_types(self, statement: Statement) -> bool:
        """Whether it is a bare annotation, a type alias, or the header of a Protocol or TypedDict."""
        node, module = statement.node, self._module
        if isinstance(node, ast.ClassDef):
            bases = [base.value if isinstance(base, ast.Subscript) else base for base in node.bases]
            return not {"Protocol", "TypedDict"}.isdisjoint(map(module.typing_name, bases))
        if isinstance(node, ast.AnnAssign) and node.value is None:
            return not field_kind(statement, module)
        if not self._is_alias(statement):
            return False
        return statement.bound_names.isdisjoint(self._names_in_enforced_annotations)

    def _is_alias(self, statement: Statement) -> bool:
        node = statement.node
        if not isinstance(node, ast.Assign | ast.AnnAssign):
            return type(node).__name__ == "TypeAlias" and not calls_in(statement.nodes)
        value = node.value
        if value is None or statement.scope:
            return False
        if isinstance(value, ast.Call):
            return self._module.typing_name(value) in _TYPE_MAKERS
        if contains(value, ast.Call):
            return False  # `Annotated[int, Field(gt=0)]` holds a rule.
        is_declared = isinstance(node, ast.AnnAssign) and last_name(node.annotation) == "TypeAlias"
        return is_declared or self._is_type(value)

    def _is_type(self, node: ast.expr) -> bool:
        """Whether it can only be a type, as `list[int]` and `Cart | None` can."""
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            for side in (node.left, node.right):
                if ast.unparse(side) in ("None", *_BUILT_IN_TYPES) or self._is_type(side):
                    return True
        if not isinstance(node, ast.Subscript):
            return self._module.typing_name(node) in ("Any", "Self", "NoReturn", "Callable")
        package = self._module.package_of(node)
        return root_name(node) in _BUILT_IN_TYPES or package in ("typing", "collections")

    @cached_property
    def _names_in_enforced_annotations(self) -> set[str]:
        """`Role = Literal["user"]` is a rule, if a Pydantic model in its file has a `role: Role`."""
        names = set()
        for statement in self._module.source.statements:
            if is_enforced(statement, self._module):
                for annotation in annotations_in(statement):
                    names.update(re.findall(r"\w+", ast.unparse(annotation)))
        return names

    @cached_property
    def _is_migration(self) -> bool:
        """Whether the module is one of Alembic's or Django's migrations."""
        source = self._module.source
        is_djangos = "Migration" in source.definitions and "django" in self._module.packages
        return is_djangos or "down_revision" in source.bindings

    @cached_property
    def _downgrades(self) -> set[str]:
        """The functions that undo a migration: `downgrade`, or `undo` in `RunPython(do, undo)`."""
        if not self._is_migration:
            return set()
        source = self._module.source
        backwards = {name for name in source.definitions if name.startswith("downgrade")}
        forwards = set()
        for call in calls_in(ast.walk(source.tree)):
            if last_name(call) == "RunPython":
                named = {keyword.arg: keyword.value for keyword in call.keywords}
                given = dict(zip(("code", "reverse_code"), call.args, strict=False)) | named
                forwards.add(last_name(given.get("code", call)))
                backwards.add(last_name(given.get("reverse_code", call)))
        return backwards - forwards


def _is_placeholder(statement: Statement) -> bool:
    """Whether it does nothing, as `pass` does, or is the whole body of an abstract function."""
    node, holder = statement.node, statement.parent
    if holder and isinstance(holder.node, Function) and node is holder.node.body[-1]:
        match node:
            case ast.Return(value=None | ast.Constant(value=None)):
                return True  # The function would return None anyway.
            case ast.Raise(exc=ast.expr() as error) if last_name(error) == "NotImplementedError":
                return all(map(is_docstring, holder.node.body[:-1]))
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or isinstance(node, ast.Pass)


def _only_asks(header: Statement) -> bool:
    """Whether evaluating the header has no effect. `if not charge(card):` has one."""
    if any(isinstance(node, ast.NamedExpr | ast.Await | ast.Yield) for node in header.nodes):
        return False
    return all(last_name(call) in _QUESTIONS for call in calls_in(header.nodes))


def _is_for_type_checkers(condition: ast.expr) -> bool:
    """Whether it is `TYPE_CHECKING`, or `TYPE_CHECKING or BUILDING_DOCS`."""
    is_either = isinstance(condition, ast.BoolOp) and isinstance(condition.op, ast.Or)
    options = getattr(condition, "values", []) if is_either else [condition]
    return "TYPE_CHECKING" in map(last_name, options)
