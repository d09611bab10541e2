"""Quill as an MCP server, for a coding agent or a desktop assistant."""
