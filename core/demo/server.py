"""Stands in for the demo's MCP servers, so that asking them works and starts nobody else's program."""

import json
import sys

from tare.core.demo.samples import listing_of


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
