"""The MCP server: a thin surface over the engine calls that the CLI makes."""
