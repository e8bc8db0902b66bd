"""`cadence mcp`."""

import shutil
import sys
from pathlib import Path

import click

from cadence.cli.common import answer, json_option, on_terminal, print_json, say
from cadence.engine.setup import mcp_entry
from cadence.engine.setup import trust as grants
from cadence.formats.state.trust import as_row
from cadence.mcp_server.catalog import TOOLS
from cadence.model.trust import WAIVERS, Grant
from cadence.views.text import table
from cadence.workspace.project import find_project, likely_project, shown

_PLACES = {
    "claude-code": ".mcp.json in the project",
    "cursor": ".cursor/mcp.json in the project",
    "claude-desktop": "claude_desktop_config.json (Settings, Developer, Edit Config)",
}
_repo_option = click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    default=".",
    help="The project, if it is not the working folder.",
)


@click.group()
def mcp() -> None:
    """Let an MCP host drive the loop."""


@mcp.command()
@_repo_option
def serve(repo: Path) -> None:
    """Serve one repository over stdio."""
    from cadence.mcp_server import server

    server.serve(repo)


@mcp.command()
@_repo_option
@click.option("--print", "only_print", is_flag=True, help="Print the entry, and write nothing.")
@click.option(
    "--client",
    type=click.Choice(list(_PLACES)),
    default="claude-code",
    show_default=True,
    help="The host that the entry is for. For any but claude-code, it is only printed.",
)
def install(repo: Path, only_print: bool, client: str) -> None:
    """Add our entry to .mcp.json, or print it for another client."""
    project = likely_project(repo)
    if client != "claude-code":
        # These start a server with neither the user's PATH nor the project as its folder.
        entry = mcp_entry.entry(sys.executable, "-m", "cadence", repo=project.root)
    elif only_print:
        entry = mcp_entry.entry("cadence")
    else:
        changed, path = mcp_entry.install(project), shown(mcp_entry.path_of(project))
        say([f"Added cadence to {path}." if changed else f"{path} starts cadence already."])
        if not shutil.which("cadence"):
            say(["Warning: `cadence` is not on PATH. Start the host where it is."], err=True)
        say(["Next: restart the host. To let it settle: `cadence mcp trust grant --tool settle`."])
        return
    print_json({mcp_entry.SERVERS: {mcp_entry.NAME: entry}})
    say([f"Merge this into {_PLACES[client]}."], err=True)


@mcp.group()
def trust() -> None:
    """Decide whether a host may approve and settle in this checkout."""


def _definition(name: str) -> str:
    return TOOLS[name].digest if name in TOOLS else ""


def _until(held: Grant) -> str:
    return f"until {held.expires_at:%Y-%m-%d %H:%M %Z}" if held.expires_at else "until revoked"


@trust.command()
@click.option(
    "--tool",
    required=True,
    metavar="NAME",
    help="What to allow: draft_approve, spec_approve, settle or waivers.",
)
@click.option(
    "--ttl-days", type=float, metavar="DAYS", help="Let the grant expire after this many days."
)
@_repo_option
def grant(tool: str, ttl_days: float | None, repo: Path) -> None:
    """Let a host call a tool. This works only on a terminal."""
    name = grants.guarded_tool(tool)
    made = grants.grant(find_project(repo), name, _definition(name), ttl_days, on_terminal())
    what = "waive, attest and approve again" if name == WAIVERS else f"call {name}"
    say([f"A host may {what} in this checkout, {_until(made)}."])


@trust.command("list")
@_repo_option
@json_option
def list_(repo: Path, as_json: bool) -> int:
    """Show the grants, and whether each still holds."""
    project = find_project(repo)
    rows, listed = [], []
    for held in dict.fromkeys(grants.grants(project)):
        fault = grants.fault(project, held, _definition(held.tool))
        rows.append((held.tool, f"void: {fault}" if fault else f"holds {_until(held)}"))
        listed.append(as_row(held) | {"valid": not fault, "reason": fault})
    data = {"schemaVersion": 1, "ok": True, "grants": listed}
    return answer(as_json, data, table(rows) if rows else ["There are no grants."])


@trust.command()
@click.option(
    "--tool",
    metavar="NAME",
    help="Withdraw only the grant for this tool. By default, all are withdrawn.",
)
@_repo_option
def revoke(tool: str | None, repo: Path) -> None:
    """Withdraw a grant, also from a server that is running."""
    gone = grants.revoke(find_project(repo), None if tool is None else grants.guarded_tool(tool))
    names = ", ".join(held.tool for held in gone)
    say([f"Revoked {names}." if gone else "There was no such grant."])
