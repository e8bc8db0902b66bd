"""What the work changed in the way that the product is named and called."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from cadence.evidence.python.changed_code import ChangedCode
from cadence.evidence.python.syntax.nodes import Definition, Function, last_name
from cadence.evidence.python.syntax.source import Source, Statement

_Parameters = defaultdict[str, dict[str, list[str]]]
"""For each last name, such as `total`, the parameters of each definition that bears it."""


class Signatures:
    """The product's changed names and signatures. A function is known by its last name."""

    def __init__(self, change: ChangedCode) -> None:
        self.renamed: set[str] = set()
        """Names that the product gained or lost, and the names of its changed modules."""
        self._old: _Parameters = defaultdict(dict)
        self._new: _Parameters = defaultdict(dict)
        for file in change.product:
            if not file.is_python:
                continue
            old, new = change.before(file.path), change.now(file.path)
            self.renamed |= set(_defined(old)) ^ set(_defined(new))
            self.renamed.update(re.findall(r"\w+", file.path.removesuffix(".py")))
            for source, found in ((old, self._old), (new, self._new)):
                for dotted, definition in source.definitions.items():
                    found[definition.name][dotted] = _parameters(definition, source)

    def has_changed(self, name: str) -> bool:
        """Whether a function or class of this name has other parameters than it had."""
        new = self._new[name]
        return any(new.get(dotted) != old for dotted, old in self._old[name].items())

    def is_rearranged(self, name: str) -> bool:
        """Whether it did more than gain parameters at the end, as when two became one object."""
        for dotted, old in self._old[name].items():
            new = self._new[name].get(dotted)
            if new is None or new[: len(old)] != old:
                return True
        return False


def _parameters(definition: Statement, source: Source) -> list[str]:
    """A function's parameters. For a class, those of `__init__`, or else its declared fields."""
    node = source.definitions.get(f"{definition.dotted}.__init__", definition).node
    if isinstance(node, Function):
        positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        return positional + [f"{each.arg}=" for each in node.args.kwonlyargs]
    fields = []
    for member in source.body(definition):
        if isinstance(member.node, ast.Assign | ast.AnnAssign):
            fields += sorted(member.bound_names)
    return fields


def _defined(source: Source) -> Iterator[str]:
    """The name of every class, function, parameter, variable and attribute that the file sets."""
    for node in ast.walk(source.tree):
        if isinstance(node, Definition):
            yield node.name
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            yield last_name(node)
