"""Finds a name that a test expects of the product, and that no product file holds."""

import ast
import re
from collections.abc import Iterator

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import imports
from cadence.evidence.python.syntax.source import Source, is_text, last_name, root_name
from cadence.model.record import Test


def unwritten_name(test: Test, change: ChangedCode) -> str:
    source = change.now(test.path)
    own = source.definitions.get(test.name)
    nodes = list(ast.walk(own.node)) if own else []
    nodes += [node for outer in (own.ancestors() if own else ()) for node in outer.nodes]
    nodes += [node for each in source.bindings.get("pytestmark", ()) for node in each.nodes]
    wanted = set(_wanted(nodes, source, change))
    paths = (
        p for p in change.layout.files if wanted and p.endswith(".py") and change.is_product(p)
    )
    for path in paths:
        text = f"{path} {change.now(path).text}"
        wanted = {name for name in wanted if not re.search(rf"\b{re.escape(name)}\b", text)}
    return min(wanted, default="")


def _wanted(nodes: list[ast.AST], source: Source, change: ChangedCode) -> Iterator[str]:
    origins = {
        name: origin
        for each in source.statements
        for name, origin in imports(each).items()
        if origin[1].partition(".")[0] in change.layout.packages
        and not change.is_test_side(origin[1].replace(".", "/") + ".py")
    }
    for node in nodes:
        if isinstance(node, ast.Name) and node.id in origins:
            yield from filter(None, [*origins[node.id][1].split("."), origins[node.id][2]])
        elif isinstance(node, ast.Attribute) and _is_module(node.value, origins):
            yield from [] if node.attr.startswith("__") else [node.attr]
        elif isinstance(node, ast.Call) and last_name(node) in ("hasattr", "getattr"):
            is_ours = bool(node.args) and root_name(node.args[0]) in origins
            yield from (str(each.value) for each in node.args[1:2] if is_ours and is_text(each))


def _is_module(node: ast.AST, origins: dict[str, tuple[int, str, str]]) -> bool:
    """A class may inherit its attributes from a library, so only a module's are looked for."""
    return isinstance(node, ast.Name) and node.id in origins and not origins[node.id][2]
