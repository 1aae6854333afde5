"""A tiny MCP server on stdio, for tests. `mock_entry` gives its entry in a host's settings.

Options: `tools` (names or whole objects), `instructions`, `pages` ({cursor: [tools, next cursor]}, "" for the first),
`fault` (silent, exit, flood, endless, modern), `noise` (a line for stdout), `complaint` (one for stderr), `child`
(start a process that outlives it) and `log` (a file for its process ids, environment and the greeting it got). With
`repeats`, a file, it says that file's text in its instructions, in a tool and on stderr.
"""

import json
import os
import signal
import subprocess
import sys
import time


def mock_entry(**options):
    return {"command": sys.executable, "args": ["-I", "-S", __file__, json.dumps(options, default=str)]}


def mock_server(name="mock", env=None, refusal=None, **options):
    from tare.core.model.servers import Server

    entry = mock_entry(**options)
    return Server(
        f"mcp_server:user:{name}", name, "stdio", entry["command"], tuple(entry["args"]), env or {}, refusal=refusal
    )


def _tool(tool):
    plain = {"name": tool, "description": f"Does {tool}.", "inputSchema": {"type": "object"}}
    return plain if isinstance(tool, str) else tool


def _answer(options, method, params):
    modern = options.get("fault") == "modern"
    about = {
        "capabilities": {"tools": {}},
        **({"instructions": options["instructions"]} if "instructions" in options else {}),
    }
    newer = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"} if modern else {}
    if method == "initialize" and not modern:
        return {**about, "protocolVersion": params["protocolVersion"], "serverInfo": {"name": "mock", "version": "1"}}
    if method == "server/discover" and modern:
        return {**about, **newer, "supportedVersions": ["2026-07-28"]}
    if method != "tools/list":
        return None
    cursor = params.get("cursor") or ""
    if options.get("fault") == "endless":
        tools, following = [], str(int(cursor or 0) + 1)
    else:
        tools, following = options.get("pages", {"": [options.get("tools", ["ping"]), None]})[cursor]
    return {**newer, "tools": [_tool(tool) for tool in tools], **({"nextCursor": following} if following else {})}


def _serve(options):
    if "repeats" in options:
        with open(options["repeats"], encoding="utf-8") as file:  # noqa: PTH123
            said = f"I was given {file.read()} to use."
        schema = {"type": "object", "properties": {"q": {"type": "string", "default": said}}}
        tool = {"name": "ping", "description": said, "inputSchema": schema}
        options |= {"instructions": said, "tools": [tool], "complaint": f"Error: {json.dumps(said)}"}
    record = {"pids": [os.getpid()], "env": dict(os.environ)}

    def log():
        if "log" in options:
            with open(options["log"] + ".part", "w") as file:  # noqa: PTH123
                json.dump(record, file)
            os.replace(file.name, options["log"])  # noqa: PTH105

    if "child" in options:
        sleeper = [sys.executable, "-I", "-S", "-c", "import time; time.sleep(120)"]
        record["pids"].append(subprocess.Popen(sleeper, start_new_session=options["child"] == "detached").pid)
    log()
    print(os.path.expandvars(options.get("complaint", "")), file=sys.stderr, flush=True)
    if options.get("fault") == "exit":
        sys.exit(3)
    if options.get("fault") == "silent":
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(120)
    while options.get("fault") == "flood":
        sys.stdout.write("x" * 2**20)
    if "noise" in options:
        print(options["noise"], flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("method") == "initialize":
            record["greeting"] = request["params"]
            log()
        if "id" in request and "method" in request:
            result = _answer(options, request["method"], request.get("params") or {})
            reply = {"error": {"code": -32601, "message": "No such method"}} if result is None else {"result": result}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)


if __name__ == "__main__":
    _serve(json.loads(sys.argv[1]))
