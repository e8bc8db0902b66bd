"""`cadence explain`. Where a gate runs comes from the gates themselves, plugins' included."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from cadence.engine.extensions import plugins
from cadence.errors import UsageError
from cadence.formats.text.diagnostics import nearest
from cadence.gates.matrix import MATRIX
from cadence.hookspecs import Gate
from cadence.planning.glossary import ALIASES, GLOSSARY

_STAGES = {"spec": "spec approve", "approve": "draft approve", "task": "done", "settle": "settle"}


def terms() -> dict[str, dict[str, str]]:
    """Each term's text, by group."""
    return GLOSSARY | {"gate": {gate.name: _gate_text(gate) for gate in plugins.gates()}}


def explain(concept: str | None = None) -> str:
    groups = terms()
    if not concept:
        rows = (f"{group.title()}s: {', '.join(names)}" for group, names in groups.items())
        return "\n".join(rows)
    known = {name: (group, text) for group, each in groups.items() for name, text in each.items()}
    name = _named(concept, known)
    group, text = known[name]
    table = _matrix() if name in ("gates", "profiles", "tiers") else ()
    return "\n".join([f"{name} ({group})", text, *table])


def _named(typed: str, known: dict[str, Any]) -> str:
    spellings = {_plain(alias): name for alias, name in ALIASES.items()}
    spellings |= {_plain(name): name for name in known}
    if _plain(typed) in spellings:
        return spellings[_plain(typed)]
    step = f"Did you mean {nearest(typed[:60].lower(), known)}? `cadence explain` lists all."
    raise UsageError(f"`{typed:.60}` is not a term of ours.", step)


def _plain(term: str) -> str:
    return re.sub(r"[\W_]", "", term.lower()).removesuffix("s")


def _gate_text(gate: Gate[Any]) -> str:
    text = GLOSSARY["gate"].get(gate.name) or inspect.getdoc(gate.check) or "A plugin's gate."
    cells = [
        f"the {profile} profile from the tier {tier}"
        for profile, row in MATRIX.items()
        for tier, names in row.items()
        if gate.name in names
    ]
    stages = " and ".join(f"`cadence {_STAGES[stage]}`" for stage in gate.stages)
    return f"{text}\nIt runs at {stages}, in {' and '.join(cells) or 'every profile and tier'}."


def _matrix() -> Iterator[str]:
    for profile, row in MATRIX.items():
        cells = (f"{tier} adds {', '.join(names)}" for tier, names in row.items() if names)
        yield f"- {profile}: {'; '.join(cells)}."
