"""Serving one repository over stdio."""

import json
import logging
import os
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from anyio import from_thread, to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from cadence import __version__
from cadence.base.encoding import encodable
from cadence.engine.hooks.snapshot_cache import keeping_fresh
from cadence.engine.setup import trust
from cadence.errors import CadenceError, UsageError
from cadence.formats.text.diagnostics import nearest
from cadence.mcp_server import prompts, resources
from cadence.mcp_server.brevity import brief, compact
from cadence.mcp_server.catalog import TOOLS
from cadence.mcp_server.requests import take_stdin
from cadence.mcp_server.tool import Call, Reply, Tool, refusal
from cadence.model.trust import needs_grant
from cadence.views.text import printable
from cadence.workspace.processes import Progress
from cadence.workspace.project import existing_project

Context = ServerRequestContext[Any]
Answer = tuple[str, Mapping[str, Any]]

INSTRUCTIONS = (
    "Cadence closes work only on test evidence: DRAFT, approve, build, settle. Call cadence_next "
    "when unsure. With no DRAFT, call cadence_verify_changes before you say that work is done. "
    "A `cadence x y` command in a reply is the tool cadence_x_y, or else a shell "
    "command. Only the user may decide on a waiver or an attestation."
)
_WAYS_TO_ALL = {"json": "json:true", "mode": "mode:full"}
_HEARTBEAT_SECONDS = 2
_RESOURCE_NOT_FOUND = -32002
"""The protocol's code up to its revision 2025-11-25. Later ones use that of invalid params."""
_log = logging.getLogger(__name__)


def serve(folder: Path) -> None:
    # Replies give paths from the working folder, and hosts start us wherever they like.
    project = existing_project(folder)
    os.chdir(project.root if project else folder)

    async def run() -> None:
        server = build(folder)
        # The transport takes stdout for itself, so a stray print misses the stream.
        requests = take_stdin()
        async with stdio_server(requests) as (reader, writer):
            requests.send = writer.send
            await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)


def build(folder: Path) -> Server[Any]:
    return Server(
        "cadence",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=partial(_call_tool, folder),
        on_list_resources=_list_resources,
        on_list_resource_templates=_list_templates,
        on_read_resource=partial(_read_resource, folder),
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )


async def _list_tools(context: Context, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool(**tool.definition) for tool in TOOLS.values()])


async def _call_tool(
    folder: Path, context: Context, params: types.CallToolRequestParams
) -> types.CallToolResult:
    if params.name not in TOOLS:
        name = params.name[:60]
        unknown = UsageError(f"There is no tool {name}.", f"Try {nearest(name, TOOLS)}.")
        raise MCPError(types.INVALID_PARAMS, encodable(str(unknown)))
    # In a thread, so that other requests are answered meanwhile.
    text, data = await to_thread.run_sync(
        _answer, folder, params.name, params.arguments or {}, _reporter(context)
    )
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=encodable(text))],
        structured_content=json.loads(encodable(compact(data))),
        is_error=not data["ok"],
    )


def _answer(folder: Path, name: str, arguments: Mapping[str, Any], progress: Progress) -> Answer:
    try:
        tool = TOOLS[name]
        call = Call(folder, tool.checked(arguments), progress)
        if needs_grant(name, call.arguments):
            trust.require(call.project, name, tool.digest)
        return _sized(keeping_fresh(str(folder), partial(tool.run, call)), call, tool)
    except CadenceError as error:
        reply = refusal(error.message, error.next_step)
    except Exception as error:
        _log.exception("%s crashed", name)
        step = "Report it, with the traceback from the server's log."
        reply = refusal(f"Cadence itself failed, so this is no verdict: {error!r:.300}.", step)
    return printable("\n".join(reply.lines)), reply.data


def _sized(reply: Reply, call: Call, tool: Tool) -> Answer:
    if call["json"]:
        return compact(reply.whole or reply.data), reply.whole or reply.data
    text = printable("\n".join(reply.lines).strip())
    if call["mode"] == "full":
        return text, reply.data
    ways = (way for name, way in _WAYS_TO_ALL.items() if name in tool.takes)
    return brief(text, reply.data, f"{next(ways, 'The CLI')} gives all.")


def _reporter(context: Context) -> Progress:
    """Tells the host what is being done. Once it cancels, this raises and so ends our children."""
    count, last, when = 0, "", 0.0

    def report(message: str) -> None:
        nonlocal count, last, when
        from_thread.check_cancelled()
        # Hosts give up on a call that has been silent for long.
        if message != last or time.monotonic() - when > _HEARTBEAT_SECONDS:
            count, last, when = count + 1, message, time.monotonic()
            from_thread.run(context.session.report_progress, count, None, encodable(message))

    return report


async def _list_resources(context: Context, params: object) -> types.ListResourcesResult:
    listed = [resource for resource in resources.RESOURCES if not resource.is_template]
    return types.ListResourcesResult(
        resources=[types.Resource(uri=resource.uri, **_labels(resource)) for resource in listed]
    )


async def _list_templates(context: Context, params: object) -> types.ListResourceTemplatesResult:
    listed = [resource for resource in resources.RESOURCES if resource.is_template]
    return types.ListResourceTemplatesResult(
        resource_templates=[
            types.ResourceTemplate(uri_template=resource.uri, **_labels(resource))
            for resource in listed
        ]
    )


def _labels(resource: resources.Resource) -> dict[str, Any]:
    return {key: getattr(resource, key) for key in ("name", "description", "mime_type")}


async def _read_resource(
    folder: Path, context: Context, params: types.ReadResourceRequestParams
) -> types.ReadResourceResult:
    try:
        text, kind = await to_thread.run_sync(resources.read, folder, params.uri)
    except CadenceError as error:
        has_own_code = context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS
        is_missing = isinstance(error, resources.NoResourceError)
        code = _RESOURCE_NOT_FOUND if is_missing and has_own_code else types.INVALID_PARAMS
        raise MCPError(code, encodable(str(error)), {"uri": encodable(params.uri)}) from error
    content = types.TextResourceContents(uri=params.uri, mime_type=kind, text=encodable(text))
    return types.ReadResourceResult(contents=[content])


async def _list_prompts(context: Context, params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[types.Prompt(**prompt) for prompt in prompts.listing()])


async def _get_prompt(
    context: Context, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    try:
        text = await to_thread.run_sync(prompts.text, params.name, params.arguments or {})
    except CadenceError as error:
        raise MCPError(types.INVALID_PARAMS, encodable(str(error))) from error
    content = types.TextContent(type="text", text=text)
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])
