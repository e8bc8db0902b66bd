"""Grants: which of the tools that approve or settle an MCP host may call in this checkout."""

import hmac
import json
import os
import secrets
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cadence import __version__
from cadence.errors import CadenceError, UsageError
from cadence.formats.state.trust import as_row, dump_grants, parse_grants
from cadence.formats.text import versioned_json
from cadence.model.trust import CAPABILITIES, WAIVER_DAYS, WAIVERS, Grant
from cadence.workspace.files import read_text, write_text
from cadence.workspace.project import Project, shown
from cadence.workspace.repository import git


def guarded_tool(name: str) -> str:
    """The full name of a tool that takes a grant."""
    tool = "cadence_" + name.strip().lower().removeprefix("cadence_")
    if tool not in CAPABILITIES:
        raise CadenceError(f"{name} takes no grant.", f"Name one of: {', '.join(CAPABILITIES)}.")
    return tool


def grants_path(project: Project) -> Path:
    return project.home / "mcp-trust.json"


def grants(project: Project) -> list[Grant]:
    path = grants_path(project)
    return parse_grants(read_text(path), shown(path)) if path.exists() else []


def grant(
    project: Project, tool: str, definition: str, days: float | None, terminal: bool
) -> Grant:
    if not terminal:
        raise CadenceError(
            "A grant needs a real terminal, so that an agent does not give itself one.",
            f"Ask the user to type `cadence mcp trust grant --tool {tool}` in a terminal.",
        )
    if days is not None and not 0 < days <= 36_500:
        raise UsageError(f"A grant cannot last {days:g} days.", "Give more than 0, up to 36500.")
    if tool == WAIVERS:
        days = days or WAIVER_DAYS
    expiry = datetime.now(UTC).replace(microsecond=0) + timedelta(days) if days else None
    made = Grant(tool, definition, __version__, versioned_json.timestamp(), expiry)
    with project.lock("trust"):
        others = [each for each in grants(project) if each.tool != tool]
        if not (key := _key_path(project)).exists():
            write_text(key, secrets.token_hex())
            key.chmod(0o600)
        made = replace(made, seal=_seal(project, made))
        write_text(grants_path(project), dump_grants([*others, made]))
    return made


def revoke(project: Project, tool: str | None) -> list[Grant]:
    """Withdraw the tool's grant, or all. Gives those withdrawn."""
    with project.lock("trust"):
        before = grants(project)
        if gone := [each for each in before if tool in (None, each.tool)]:
            write_text(grants_path(project), dump_grants(g for g in before if g not in gone))
    return gone


def fault(project: Project, held: Grant, definition: str) -> str:
    """The check that the grant fails, or nothing."""
    if held.expires_at and held.expires_at <= datetime.now(UTC):
        return f"it expired at {held.expires_at.isoformat()}"
    if held.version != __version__:
        return f"it is for version {held.version}, and this is {__version__}"
    if held.definition != definition:
        return "the tool's definition has changed since it was given"
    if not _key_path(project).exists() or held.seal != _seal(project, held):
        return "it was given in another checkout, or has been edited"
    return ""


def require(project: Project, tool: str, definition: str) -> None:
    held = next((each for each in grants(project) if each.tool == tool), None)
    if held is None:
        problem = f"{tool} has no grant in this checkout."
    elif reason := fault(project, held, definition):
        problem = f"The grant for {tool} does not hold: {reason}."
    else:
        return
    step = f"Ask the user to type `cadence mcp trust grant --tool {tool}` in a terminal."
    raise CadenceError(problem, step)


def _key_path(project: Project) -> Path:
    # No commit can put a file in git's own folder, so a clone never brings the key.
    folder = git.run(project.root, "rev-parse", "--absolute-git-dir").rstrip(b"\n")
    return Path(os.fsdecode(folder), "cadence-trust-key")


def _seal(project: Project, held: Grant) -> str:
    # The path is in it because a copied folder does bring the key.
    claim = json.dumps([str(project.root.resolve()), as_row(held)])
    return hmac.new(read_text(_key_path(project)).encode(), claim.encode(), "sha256").hexdigest()
