"""Asking MCP servers for their tools, and remembering the answers."""
