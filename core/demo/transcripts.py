"""Six weeks of invented Claude Code conversations, ending now. Whatever is not named here is never used."""

import os
import random
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from tare.core.demo.samples import DAYS, MODEL, sample
from tare.core.formats.view import View
from tare.core.hosts.claude_code.locations import config_dir, slug
from tare.core.hosts.registry import get_host
from tare.core.model.items import Kind
from tare.core.model.machine import Setup

_EVERYWHERE = {
    "Read": 300,
    "Edit": 220,
    "Bash": 260,
    "Write": 30,
    "ToolSearch": 8,
    "WebSearch": 6,
    "WebFetch": 6,
    "TaskCreate": 6,
    "TaskUpdate": 10,
    "Agent reviewer": 5,
    "Agent Explore": 6,
    "Agent general-purpose": 2,
    "Skill ship-it:plan-work": 4,
    "Skill ship-it:hand-over": 3,
    "Skill code-review": 2,
    "mcp__tracker__get_ticket": 8,
    "mcp__tracker__search_tickets": 4,
    "mcp__tracker__update_ticket": 3,
}
_USES = {
    "shop": {
        **_EVERYWHERE,
        "mcp__browser__open_page": 9,
        "mcp__browser__snapshot": 12,
        "mcp__browser__click": 9,
        "mcp__database__run_query": 8,
        "mcp__database__describe_table": 3,
        "Agent migration-checker": 1,
        "Skill add-endpoint": 3,
        "Skill sql-tuning": 2,
        "Skill brand-voice": 2,
        "Skill flaky-tests": 1,
    },
    "forecast": {**_EVERYWHERE, "NotebookEdit": 20, "Skill backtest": 12, "Skill chart-maker": 10},
}
_TYPED = {"shop": ("standup", "changelog", "release"), "forecast": ("standup",)}
_CONVERSATIONS_A_DAY = {"shop": (3, 5), "forecast": (0, 2)}
_ARGUMENTS = {"Skill": "skill", "Agent": "subagent_type"}
_COMPACT_AT = 420_000
_CHARS_PER_TOKEN = 2.9


def write_transcripts(setup: Setup, now: datetime, hook: tuple[str, str]) -> None:
    """`hook` is the start-up hook's command and what it prints."""
    name = setup.project.name
    chance = random.Random(name)
    folder = config_dir(setup.machine) / "projects" / slug(setup.project)
    folder.mkdir(parents=True, exist_ok=True)
    scanned = get_host("claude-code").scan(View(), setup)
    items = [item for item in scanned.items if item.enabled]
    # Roughly, as a tokenizer would take longer to load than the demo does to lay out.
    chars = len(hook[1]) + sum(len(item.text or "") for item in items if not item.tokens)
    baseline = sum(item.tokens or 0 for item in items) + round(chars / _CHARS_PER_TOKEN)
    ran = {"hookName": "SessionStart:startup", "hookEvent": "SessionStart", "command": hook[0], "content": hook[1]}
    servers = [item.name for item in items if item.kind is Kind.MCP_SERVER]
    tools = [f"mcp__{server}__{tool}" for server in servers for tool in sample("servers")["servers"][server]["tools"]]
    opening = [{"type": "hook_success", **ran}, {"type": "deferred_tools_delta", "addedNames": tools}]
    for age in reversed(range(DAYS)):
        day = now - timedelta(age)
        conversations = chance.randint(*_CONVERSATIONS_A_DAY[name]) if day.weekday() < 5 else 0
        for number in range(max(conversations, age in (0, DAYS - 1))):
            is_long = name == "shop" and number == 0 and age % 4 == 1
            talk = _Conversation(setup, chance, baseline, opening)
            for _ in range(chance.randint(45, 75) if is_long else chance.randint(3, 14)):
                talk.prompt()
            start = day.replace(hour=9, minute=0) + timedelta(minutes=100 * number + chance.randint(0, 50))
            start = min(start, now - timedelta(seconds=talk.seconds + 600 * number + 60))
            path = folder / f"{talk.id}.jsonl"
            path.write_bytes(talk.lines(start, scanned.version))
            os.utime(path, (start.timestamp() + talk.seconds,) * 2)


class _Conversation:
    def __init__(self, setup: Setup, chance: random.Random, baseline: int, opening: Sequence[object]) -> None:
        self.id = str(uuid.UUID(int=chance.getrandbits(128), version=4))
        self.seconds = 0
        self._project, self._chance, self._baseline = setup.project, chance, baseline
        self._rows: list[tuple[int, dict[str, Any]]] = []
        self._context, self._cached = baseline, 0
        for attachment in opening:
            self._add("attachment", attachment=attachment)

    def prompt(self) -> None:
        chance, uses = self._chance, _USES[self._project.name]
        self.seconds += chance.randint(20, 240)
        if chance.random() < 0.04:
            self._cached = 0  # A pause, in which the cache ran out.
        typed = f"<command-name>/{chance.choice(_TYPED[self._project.name])}</command-name>"
        self._add("user", message={"role": "user", "content": typed if chance.random() < 0.04 else "Carry on."})
        for use in chance.choices(list(uses), list(uses.values()), k=chance.randint(0, 8)):
            tool, _, named = use.partition(" ")
            arguments = {_ARGUMENTS[tool]: named} if named else {}
            if tool == "Read":
                arguments = {"file_path": f"{self._project}/src/part{chance.randint(1, 400)}"}
            self._call({"type": "tool_use", "id": f"{self.id[:8]}-{len(self._rows)}", "name": tool, "input": arguments})
            self._context += int(chance.expovariate(1 / (3200 if tool == "Read" else 800)))
        self._call({"type": "text", "text": "Done."})
        if self._context > _COMPACT_AT:
            self._compact()

    def lines(self, start: datetime, version: str | None) -> bytes:
        start = start.astimezone(UTC)
        common = {"sessionId": self.id, "cwd": str(self._project), "entrypoint": "cli", "version": version}
        rows = [{**row, **common, "timestamp": start + timedelta(seconds=at)} for at, row in self._rows]
        return msgspec.json.Encoder().encode_lines(rows)

    def _call(self, block: dict[str, Any]) -> None:
        output = self._chance.randint(60, 700)
        usage = {
            "input_tokens": 3,
            "cache_creation_input_tokens": self._context - self._cached,
            "cache_read_input_tokens": self._cached,
            "output_tokens": output,
        }
        self.seconds += self._chance.randint(4, 25)
        key = f"{self.id[:8]}{len(self._rows)}"
        message = {"id": f"msg_{key}", "role": "assistant", "model": MODEL, "content": [block], "usage": usage}
        self._add("assistant", requestId=f"req_{key}", message=message)
        self._context, self._cached = self._context + output, self._context

    def _compact(self) -> None:
        after, took = self._baseline + self._chance.randint(6000, 11_000), self._chance.randint(80, 170)
        self.seconds += took
        facts = {"trigger": "manual", "preTokens": self._context, "postTokens": after, "durationMs": took * 1000}
        self._add("system", subtype="compact_boundary", compactMetadata=facts)
        self._context, self._cached = after, self._baseline

    def _add(self, kind: str, **fields: object) -> None:
        self._rows.append((self.seconds, {"type": kind, "uuid": f"{self.id[:24]}{len(self._rows):012}", **fields}))
