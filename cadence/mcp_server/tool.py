"""What a tool is: a definition for the host, and a function from a call to a reply.

Every word of a definition is paid for in each of the user's conversations, so the schemas are
written out here rather than generated. The SDK is not imported: `trust` needs only the hashes.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cadence.errors import UsageError
from cadence.formats.text.diagnostics import nearest
from cadence.workspace.processes import Progress
from cadence.workspace.project import Project, find_project

Schema = Mapping[str, Any]
TEXT: Schema = {"type": "string"}
FLAG: Schema = {"type": "boolean"}
NUMBER: Schema = {"type": "number"}
LIST: Schema = {"type": "array"}
OBJECT: Schema = {"type": "object"}
TEXTS: Schema = {"type": "array", "items": TEXT}


def described(schema: Schema, description: str) -> Schema:
    """An argument's schema, with the text that the model and the reference show for it."""
    return {**schema, "description": description}


def one_of(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


WHOLE = {"json": described(FLAG, "Give all that --json prints.")}
NAMED = {
    "phase": described(TEXT, "Such as 01-login."),
    "num": described(TEXT, "Its number in the phase, such as 01."),
}


@dataclass(frozen=True)
class Call:
    """One call of a tool. `call[name]` is an argument, or None if it was left out."""

    folder: Path
    arguments: Mapping[str, Any]
    progress: Progress

    @cached_property
    def project(self) -> Project:
        """Found anew for each call, so that `init` and edits to the configuration take effect."""
        return find_project(self.folder)

    def __getitem__(self, name: str) -> Any:
        return self.arguments.get(name)


@dataclass(frozen=True)
class Reply:
    """Some hosts show the model only the text, and others only the data, so each stands alone."""

    lines: Iterable[str]
    data: Mapping[str, Any]
    """Its `ok` is false for a refusal."""
    whole: Mapping[str, Any] | None = None
    """What the CLI's `--json` prints, where that is more than the data."""


def refusal(message: str, next_step: str) -> Reply:
    errors = [{"message": message, "next": next_step}]
    return Reply([message, f"Next: {next_step}"], {"ok": False, "errors": errors})


Run = Callable[[Call], Reply]


@dataclass(frozen=True)
class Tool:
    """A tool that `takes` arguments, `needs` some of them, and `gives` keys in its data."""

    name: str
    description: str
    takes: Mapping[str, Schema]
    needs: Sequence[str]
    gives: Mapping[str, Schema]
    hints: Mapping[str, bool]
    run: Run

    @property
    def input_schema(self) -> dict[str, Any]:
        required = {"required": list(self.needs)} if self.needs else {}
        return {"type": "object", "properties": dict(self.takes), **required}

    @property
    def definition(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": self.input_schema,
            "outputSchema": {"type": "object", "properties": {"ok": FLAG, **self.gives}},
            "annotations": dict(self.hints),
        }

    @property
    def digest(self) -> str:
        """What a grant is bound to."""
        parts = [self.name, self.description, self.input_schema]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments without nulls, which models send for what they mean to leave out."""
        for name in arguments:
            if name not in self.takes:
                raise UsageError(f"{self.name} has no argument `{name:.60}`.", self._advice(name))
        given = {name: value for name, value in arguments.items() if value is not None}
        if given or self.needs:
            self._validate(given)
        return given

    def _advice(self, unknown: str) -> str:
        if not self.takes:
            return "Omit it."
        return f"Did you mean `{nearest(unknown, self.takes)}`? It takes: {', '.join(self.takes)}."

    def _validate(self, arguments: Mapping[str, Any]) -> None:
        from jsonschema import Draft202012Validator

        for error in Draft202012Validator(self.input_schema).iter_errors(arguments):
            where = f"`{error.path[0]}`" if error.path else self.name
            raise UsageError(f"{where}: {error.message:.300}.", "Correct it and call again.")


def tool(
    name: str,
    description: str,
    takes: Mapping[str, Schema] | None = None,
    *,
    needs: Sequence[str] = (),
    gives: Mapping[str, Schema],
    reads_only: bool = False,
    adds_only: bool = False,
) -> Callable[[Run], Tool]:
    # Unless told otherwise, a host takes a tool that writes to destroy things and reach outside.
    harmless = {"destructiveHint": False, "openWorldHint": False} if adds_only else {}
    hints = {"readOnlyHint": reads_only, **harmless}
    return lambda run: Tool(f"cadence_{name}", description, takes or {}, needs, gives, hints, run)
