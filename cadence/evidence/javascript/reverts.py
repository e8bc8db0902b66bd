"""A script with its old behaviour put back, and today's names kept.

On the base, a test of new work fails for a missing name, whatever it asserts. On this version it can
fail only for what the code does. An old function needs no new signature, since JavaScript ignores
an argument too many.
"""

from collections import Counter

from cadence.evidence.javascript.source import Source
from cadence.evidence.javascript.splicing import Splicer
from cadence.evidence.javascript.statement import Statement, imported_by
from cadence.evidence.language.syntax import unit_of

_Key = tuple[str, int]


def reverted(old: Source, new: Source, unit: str | None = None) -> bytes:
    """The file with this unit put back, by its name, or with all of them."""
    reverter = _Reverter(old, new, unit)
    reverter.merge(_top_of(old), _top_of(new))
    return reverter.splicer.result()


def _top_of(source: Source) -> list[Statement]:
    return [statement for statement in source.statements if not statement.parent]


class _Reverter:
    """Edits today's text, statement by statement."""

    def __init__(self, old: Source, new: Source, unit: str | None) -> None:
        self._old, self._new, self._unit = old, new, unit
        self.splicer = Splicer(new.data)

    def merge(self, old: list[Statement], new: list[Statement]) -> None:
        """For the statements of a module, or the members of a class."""
        was, now = _by_key(old), _by_key(new)
        place = _whole(new[0])[0] if new else len(self._new.data)
        for key, statement in was.items():
            if key in now:
                self._alter(statement, now[key])
                place = _whole(now[key])[1]
            elif text := self._restored(statement, new):
                self.splicer.replace(place, place, b"\n" + text + b";\n")
        for key, statement in now.items():
            if key not in was and self._covers(statement) and _alters_old_names(statement):
                self.splicer.replace(*_whole(statement), b";")

    def _covers(self, statement: Statement) -> bool:
        return self._unit in (None, unit_of(statement).name)

    def _alter(self, old: Statement, new: Statement) -> None:
        if new.is_import:
            return
        has_members = old.inner and new.inner and not (old.is_function or new.is_function)
        is_class = old.name and new.name and has_members
        if is_class and (old.tokens == new.tokens or not self._covers(new)):
            self.merge(old.inner, new.inner)
        elif self._covers(new):
            self._put_back(old, new)
        elif has_members:  # An object, of which one function may be the unit.
            functions = {each.dotted: each for each in old.descendants() if each.is_function}
            for function in filter(self._covers, new.descendants()):
                if function.is_function and function.dotted in functions:
                    self._put_back(functions[function.dotted], function)

    def _put_back(self, old: Statement, new: Statement) -> None:
        text = self._old.data[old.node.start_byte : old.node.end_byte]
        self.splicer.replace(new.node.start_byte, new.node.end_byte, text)

    def _restored(self, statement: Statement, today: list[Statement]) -> bytes:
        """What was removed comes back with its unit, or if the old code may need its name."""
        taken: set[str] = set()
        for other in today:
            taken |= other.bound_names if _declares(other) else set()
        if statement.node.type == "import_statement":
            return self._imports_of(statement, taken)
        if _declares(statement):
            is_wanted = taken.isdisjoint(statement.bound_names)
        else:
            is_wanted = self._covers(statement) and not statement.is_import
        start, end = _whole(statement)
        return self._old.data[start:end] if is_wanted else b""

    def _imports_of(self, statement: Statement, taken: set[str]) -> bytes:
        """The import, for just those of its names that today's file lacks."""
        names, module = imported_by(statement.node), statement.node.child_by_field_name("source")
        if taken.isdisjoint(names) or module is None:
            return statement.node.text or b""
        listed = ", ".join(f"{own} as {name}" for name, own in names.items() if name not in taken)
        return b"import { %b } from %b" % (listed.encode(), module.text or b"") if listed else b""


def _declares(statement: Statement) -> bool:
    """Whether it makes a name, which no second statement may."""
    is_default = statement.bound_names == {"default"}
    return is_default or statement.node.type.endswith(
        ("declaration", "definition", "import_statement")
    )


def _alters_old_names(statement: Statement) -> bool:
    """A new name or route stays. `TABLE.added = 1` changes an old one, and goes."""
    is_export = (statement.node.text or b"").startswith((b"exports", b"module.exports"))
    return not (statement.name or statement.is_import or is_export or _declares(statement))


def _whole(statement: Statement) -> tuple[int, int]:
    """Where it starts and ends, with its `export`."""
    node, parent = statement.node, statement.node.parent
    outer = parent if parent and parent.type == "export_statement" else node
    return outer.start_byte, outer.end_byte


def _by_key(statements: list[Statement]) -> dict[_Key, Statement]:
    """The statements, by what two versions of one have in common: the name that it defines."""
    found = {}
    seen: Counter[str] = Counter()
    for statement in statements:
        if _declares(statement) and not statement.is_import and not statement.parent:
            name = " ".join(sorted(statement.bound_names))
        elif statement.is_import or not (statement.name or statement.parent or statement.inner):
            name = statement.meaning
        else:
            name = statement.name or statement.label
        seen[name] += 1
        found[name, seen[name]] = statement
    return found
