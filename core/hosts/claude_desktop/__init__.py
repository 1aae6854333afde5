"""Claude Desktop: its local MCP servers and extensions."""
