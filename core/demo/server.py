"""Stands in for the demo's MCP servers, so that asking them works and starts nobody else's program."""

import json
import sys
from typing import Any

from tare.core.demo.samples import sample


def listing_of(name: str) -> tuple[tuple[dict[str, Any], ...], str]:
    """A server's tools and instructions."""
    meanings, server = sample("servers")["parameters"], sample("servers")["servers"][name]
    tools = []
    for tool, (description, parameters) in server["tools"].items():
        properties = {
            key: {"type": "integer" if key == "limit" else "string", "description": meanings[key]}
            for key in parameters.replace("?", "").split()
        }
        required = [key for key in parameters.split() if not key.endswith("?")]
        schema = {"type": "object", "properties": properties, "required": required}
        tools.append({"name": tool, "description": description, "inputSchema": schema})
    return tuple(tools), server["instructions"]


def _serve(name: str) -> None:
    tools, instructions = listing_of(name)
    greeting = {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": name, "version": "1"},
        "instructions": instructions,
    }
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = greeting if request.get("method") == "initialize" else {"tools": tools}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
