"""Sets what Tare finds beside what Cursor's SDK uploads from the same files, item by item."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.cursor import launch, upload
from tare.core.hosts.cursor.host import HOST
from tare.core.hosts.cursor.scan import inventory
from tare.core.hosts.cursor.server_configs import configured
from tare.core.hosts.cursor.servers import command_line_switches
from tare.core.hosts.kit.items import sent
from tare.core.hosts.kit.replaying import stand_ins
from tare.core.mcp.cache import store_listing
from tare.core.model.intents import State
from tare.core.model.items import Kind, Trait
from tare.core.model.machine import Mode
from tare.core.model.servers import Listing
from tare.core.workbench import Workbench
from tests.support import cursor, npm
from tests.support.cursor_setups import Generated
from tests.support.files import lay_out, snapshot

LISTINGS = {
    name: Listing(tuple({"name": tool, "inputSchema": {"type": "object"}} for tool in tools), instructions)
    for name, tools, instructions in [
        ("notes", ["add", "find"], "Search first."),
        ("wiki", ["read"], ""),
        ("crm", ["a"], ""),
    ]
}
_ROOMY = 10_000_000


def uploaded(setup, others=(), servers=(), kind=launch.SdkLaunch):
    """From the files themselves, not from a copy."""
    env = {"PATH": os.environ["PATH"], "NODE_COMPILE_CACHE": str(npm.FOLDER / "compiled")}
    run = kind(launch.Sdk(*npm.cursor_sdk()), setup.machine.home, setup.project, env, tuple(others), tuple(servers))
    return upload.read(run.context())


def theirs(taken, roots, home):
    """{path or server: (in every request, on demand)}, framed here and not by Tare's code."""

    def is_nested(path):
        if path.is_relative_to(home / ".cursor/plugins"):
            return False
        marks = [n for n, pair in enumerate(zip(path.parts, path.parts[1:], strict=False)) if _is_shelf(pair)]
        is_instructions = path.name in ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", ".cursorrules")
        return (path.parent if is_instructions else Path(*path.parts[: marks[-1]])) not in (*roots, home)

    found = {}
    for path, rule in taken.rules.items():
        if not rule.local:
            continue
        if rule.always and not is_nested(path):
            tag = "always_applied_workspace_rule"
            found[path] = f'<{tag} name="{path}">{rule.body}</{tag}>\n\n', None
        elif rule.description:
            tag = "agent_requestable_workspace_rule"
            found[path] = f'<{tag} fullPath="{path}">{rule.description}</{tag}>\n\n', rule.body
        else:
            kind = "nested" if rule.always else ", ".join(rule.globs) or "manual"
            found[path] = ("" if path.name == "SKILL.md" else f"[{kind}]"), rule.body
    for path, skill in taken.skills.items():
        ending = f">{skill.description}</agent_skill>" if skill.description else " />"
        is_listed = not (skill.is_flagged or skill.globs or is_nested(path))
        if skill.local:
            found[path] = f'<agent_skill fullPath="{path}"{ending}\n\n' * is_listed, skill.content or None
    found |= {path: (f"- {one.name}: {one.description}\n", one.prompt) for path, one in taken.subagents.items()}
    return found | {name: (one.instructions, sorted(one.tools)) for name, one in taken.servers.items() if one.tools}


def _is_shelf(pair):
    return pair[0].startswith(".") and pair[1] in ("rules", "skills", "skills-cursor")


def ours(setup):
    """The same from Tare's scan. Its list of skills has room for all, as only Cursor's server cuts that."""

    items, found = inventory(View(), setup, _ROOMY).items, {}
    on = {item.id for item in sent(items)}
    for item in items:
        is_hidden = item.state is State.MANUAL and item.enabled and (item.parent is None or item.parent in on)
        if item.path and item.kind in (Kind.RULE, Kind.SKILL, Kind.AGENT) and (item.id in on or is_hidden):
            text = "" if is_hidden else item.text
            if item.kind is Kind.RULE and not text:
                if not is_hidden and not (Trait.ON_DEMAND in item.traits and "repeats" not in item.notes[0]):
                    continue
                if item.lock and "link" in item.lock:
                    continue
                note = item.notes[0]
                text = f"[{'manual' if '@' in note else note.partition('matching ')[2][:-1] or 'nested'}]"
                body = item.on_demand_text if item.on_demand_text is not None else item.text.partition('">')[2][:-34]
                found[item.path] = text, body
            else:
                found[item.path] = text, item.on_demand_text
        elif item.kind is Kind.MCP_SERVER and item.id in on and item.text:
            fields = item.text.split('"')
            tools = sorted(tool.name for tool in items if tool.parent == item.id)
            found[fields[1]] = (fields[5] if "UseInstructions" in item.text else ""), tools
    return found


@dataclass
class Outcome:
    """`faults` are items that differ, or that only one side has. `unmoved` were switched off and are still sent."""

    items: int = 0
    faults: list = field(default_factory=list)
    switches: int = 0
    unmoved: list = field(default_factory=list)

    def compare(self, expected, found):
        self.items += len(expected.keys() | found.keys())
        for key in sorted(expected.keys() | found.keys(), key=str):
            sdk, tare = expected.get(key), found.get(key)
            # Of a skill that it cannot read, the SDK uploads only the path.
            if sdk != tare and not (sdk and tare and sdk[1] is None and sdk[0] == tare[0]):
                self.faults.append((str(key), sdk, tare))


def check_generated(seed, home):
    """Compares, switches about half of what can be switched, compares again, and undoes."""
    outcome = Outcome()
    with stand_ins(LISTINGS | {f"{name}2": each for name, each in LISTINGS.items()}) as servers:
        made = Generated(seed, home, servers.url)
        setup, roots = made.setup, (made.setup.project, *made.others)
        know_and_approve_servers(setup)

        def compare():
            expected = theirs(uploaded(setup, made.others, [servers.url]), roots, home)
            # The editor also sends what lies above the project. The SDK drops it.
            kept = (*roots, home / ".cursor", *(home / name for name in (".claude", ".codex", ".grok", ".agents")))
            found = {
                key: value
                for key, value in ours(setup).items()
                if isinstance(key, str) or any(map(key.is_relative_to, kept))
            }
            outcome.compare(expected, found)
            return expected

        before, bench = compare(), Workbench(HOST, setup)
        bench.refresh()
        kinds = (Kind.RULE, Kind.SKILL, Kind.AGENT, *[Kind.MCP_SERVER] * (setup.mode is Mode.HEADLESS))
        able = [item for item in bench.baseline.items if item.kind in kinds and item.switchable and item.chars]
        chosen = made.chance.sample(able, len(able) // 2)
        manual = [item for item in chosen[::3] if Trait.CAN_BE_MANUAL in item.traits]
        files = _own_files(home)
        refusals = bench.switch([item.id for item in manual], State.MANUAL)
        refusals += bench.switch([item.id for item in chosen if item not in manual], State.OFF)
        outcome.unmoved += [refusal.reason for refusal in refusals]
        entry = bench.apply()
        after = compare()
        for item in chosen:
            key = item.text.split('"')[1] if item.kind is Kind.MCP_SERVER else item.path
            if key in before:
                outcome.switches += 1
                if key in after and (item.kind is Kind.MCP_SERVER or after[key][0] not in ("", "[manual]")):
                    outcome.unmoved.append(item.id)
        bench.revert(entry)
        assert _own_files(home) == files
    return outcome


def _own_files(home):
    return {name: content for name, content in snapshot(home).items() if not name.startswith(".cursor/projects")}


def know_and_approve_servers(setup):
    """The SDK ignores approvals, so all are given."""
    approvals = [entry for one in configured(View(), setup)[0] for entry in one.approvals]
    lay_out(command_line_switches(setup).parent, {"mcp-approvals.json": approvals})
    for server in cursor.weighed(setup).servers:
        if server.name in LISTINGS:
            store_listing(setup.machine, server, LISTINGS[server.name])
