"""Every tool that the server offers. `init`, `config`, `install` and `trust` are never tools."""

from cadence.mcp_server import loop_tools, memory_tools, planning_tools, reading_tools
from cadence.mcp_server.tool import Tool

TOOLS = {
    member.name: member
    for module in (reading_tools, loop_tools, planning_tools, memory_tools)
    for member in vars(module).values()
    if isinstance(member, Tool)
}
