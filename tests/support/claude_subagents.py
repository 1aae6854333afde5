"""Sets Tare's baselines of subagents beside the requests of the real Claude Code."""

import json
import random
from dataclasses import replace

from tare.core.hosts.claude_code.host import HOST
from tare.core.hosts.claude_code.launch import TASK, subagent_requests
from tare.core.hosts.claude_code.request import cut
from tare.core.hosts.claude_code.sizes import plain_model
from tare.core.mcp.cache import store_listing
from tare.core.model.items import Kind
from tare.core.model.machine import Mode
from tare.core.model.servers import Listing
from tests.support import claude
from tests.support.claude_checks import Pair, drawn_switches
from tests.support.claude_home import tool
from tests.support.claude_setups import generate
from tests.support.files import lay_out
from tests.support.mcp_server import mock_entry

_TOOLS = ["Read", "Grep", "Glob", "Bash", "Bash(git:*)", "Edit", "Write", "WebFetch", "Skill", "Agent", "ToolSearch"]
_TOOLS += ["NotebookEdit", "SendMessage", "Monitor", "AskUserQuestion", "Unheard"]


def requests(pair, names):
    home, project = pair.setup.machine.home, pair.setup.project
    start = claude.launch(home, project, **pair.options)
    if pair.setup.mode is Mode.INTERACTIVE and pair.bench.baseline.servers:
        start = replace(start, pause=8)
    return subagent_requests(start, names)


def chars(body):
    """All that the model reads, less the task."""
    return sum(map(len, cut(body).values())) - len(f"{TASK}0.")


def compare(pair, plan=None):
    """For each subagent, Tare's model and characters, then the request's. A `plan` is weighed, and then applied."""
    bench = pair.bench
    names = HOST.subagents(plan.after if plan else bench.baseline)
    predicted = {name: bench.baseline_of_agent(name, plan) for name in names}
    if plan:
        bench.apply()
    bodies = requests(pair, names) if names else {}
    assert bodies.keys() == predicted.keys()
    return {
        name: ((ours.model, ours.total_chars), (plain_model(bodies[name]["model"]), chars(bodies[name])))
        for name, ours in predicted.items()
    }


def check_generated(seed, home, version, mode):
    """A generated setup with more subagents, before and after a plan drawn from the same seed."""
    made, draw = generate(seed, home), random.Random(seed)
    config = home / ("elsewhere" if made.env else ".claude")
    if mode is Mode.INTERACTIVE:
        # In auto mode a subagent starts only after a check that the recorder cannot make.
        path = config / "settings.json"
        settings = json.loads(path.read_bytes()) if path.exists() else {}
        settings.setdefault("permissions", {})["defaultMode"] = "default"
        lay_out("/", {path: settings | {"enableAllProjectMcpServers": True}})
    pair = Pair(home, made.project, version, made.env, made.model, mode)
    for number in range(5):
        name = f"drawn-{number}"
        header = _header(draw, pair.bench.baseline, number)
        text = f"---\nname: {name}\ndescription: Helps.\n{header}---\n{'Do the work well. ' * draw.randint(1, 99)}\n"
        lay_out(config, {f"agents/{name}.md": text, f"agent-memory/{name}/MEMORY.md": "- A note.\n" * 70 * number})
    pair.bench.refresh()
    for name in HOST.subagents(pair.bench.baseline):
        for server in pair.bench.baseline_of_agent(name).servers:
            if server.name.startswith("inline"):
                store_listing(pair.setup.machine, server, Listing(tuple(json.loads(server.args[-1])["tools"]), ""))
    pair.bench.refresh()
    before = compare(pair)
    pair.bench.refresh()
    pair.bench.add(drawn_switches(draw, pair.bench.baseline))
    return before | {f"{name}, after the plan": both for name, both in compare(pair, pair.bench.plan).items()}


def _header(draw, baseline, number):
    def some(pool, most):
        return draw.sample(pool, draw.randint(0, min(most, len(pool))))

    def named(*kinds):
        own = (item.name for item in baseline.items if item.kind in kinds and not item.fixed)
        return [name for name in own if not set(name) & set(" ,(")]

    mcp = named(Kind.MCP_TOOL)
    mcp += ["__".join(name.split("__")[:2]) for name in mcp]
    inline = {f"inline{number}": mock_entry(tools=[tool("look"), tool("find")])}
    fields = {
        "tools": (0.6, ", ".join(dict.fromkeys(["Read", *some(_TOOLS, 6), *some(mcp, 2)]))),
        "disallowedTools": (0.3, json.dumps([*some(_TOOLS[1:], 3), *some(mcp, 1)])),
        "omitClaudeMd": (0.3, "true"),
        "skills": (0.5, json.dumps(some(named(Kind.SKILL, Kind.COMMAND), 3), ensure_ascii=False)),
        "model": (0.5, draw.choice(["haiku", "sonnet", "opus", "inherit", "claude-sonnet-4-5"])),
        "memory": (0.3, draw.choice(["user", "user", "project", "local"])),
        "mcpServers": (0.3, json.dumps([*some(named(Kind.MCP_SERVER), 1), *some([inline], 1)])),
    }
    return "".join(f"{key}: {value}\n" for key, (odds, value) in fields.items() if draw.random() < odds)
