"""The client of the MCP servers that `--mcp` names."""
