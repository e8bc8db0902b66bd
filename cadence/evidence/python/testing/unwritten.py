"""Finds a name that a test expects of the product, and that no product file holds."""

import ast
import re

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.edits import Origin, imports
from cadence.evidence.python.syntax.nodes import is_text, last_name, root_name
from cadence.evidence.python.syntax.source import Source, nodes_of
from cadence.model.record import Test


def unwritten_name(test: Test, change: ChangedCode) -> str:
    """A name that the test or its marks want from the product, which lacks it. Empty if none.

    `skipif(not hasattr(shop, "refund"))` looks like a real condition. But if `refund` appears
    nowhere in the product, the test is skipped on every machine.
    """
    source = change.now(test.path)
    nodes = nodes_of(source.bindings.get("pytestmark", ()))
    if own := source.definitions.get(test.name):
        nodes += [*ast.walk(own.node), *nodes_of(own.ancestors())]
    origins = _product_imports(source, change)
    wanted: set[str] = set()
    for node in nodes:
        wanted.update(_names_wanted_by(node, origins))
    # Any mention will do, since a name may be made in ways that no reading can follow.
    for path in change.layout.files:
        if wanted and path.endswith(".py") and change.is_product(path):
            text = f"{path} {change.now(path).text}"
            wanted = {name for name in wanted if not re.search(rf"\b{re.escape(name)}\b", text)}
    return min(wanted, default="")


def _product_imports(source: Source, change: ChangedCode) -> dict[str, Origin]:
    """What the file imports from the product, at its top or in any function."""
    origins = {}
    for statement in source.statements:
        for name, origin in imports(statement).items():
            path = origin.module.replace(".", "/") + ".py"
            if origin.package in change.layout.packages and not change.is_test_side(path):
                origins[name] = origin
    return origins


def _names_wanted_by(node: ast.AST, origins: dict[str, Origin]) -> list[str]:
    """The product's names in `refund`, `shop.refund` or `hasattr(shop, "refund")`."""
    if isinstance(node, ast.Name) and node.id in origins:
        origin = origins[node.id]
        return list(filter(None, [*origin.module.split("."), origin.name]))
    if isinstance(node, ast.Attribute) and _is_module(node.value, origins):
        return [] if node.attr.startswith("__") else [node.attr]  # Python supplies `__file__`.
    if isinstance(node, ast.Call) and last_name(node) in ("hasattr", "getattr") and node.args[1:]:
        holder, attribute = node.args[:2]
        if root_name(holder) in origins and is_text(attribute):
            return [str(attribute.value)]
    return []


def _is_module(node: ast.AST, origins: dict[str, Origin]) -> bool:
    """Whether it names a module of the product. A class may inherit its attributes from a library."""
    return isinstance(node, ast.Name) and node.id in origins and not origins[node.id].name
