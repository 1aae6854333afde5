"""Six weeks of invented Claude Code conversations, ending now. Whatever is not named here is never used."""

import os
import random
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

from tare.core.demo.samples import DAYS, MODEL, sample
from tare.core.formats.view import View
from tare.core.hosts.claude_code.paths import config_dir, slug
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
    "Agent reviewer": 12,
    "Agent Explore": 12,
    "Agent general-purpose": 4,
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
_WISHES = (
    "Add a gift message to the checkout form.",
    "Why does the cart total differ from the invoice?",
    "Split this module, and keep the tests green.",
    "Find every place that still reads the old discounts table.",
    "Write a migration for the new stock units.",
    "The page is slow with 500 orders. Find out why.",
    "Carry on.",
)
# Mean tokens of a result.
_RESULTS = {"Read": 2400, "Edit": 120, "mcp__browser__snapshot": 9000, "mcp__database__run_query": 1500}
_SUBAGENT_TOOLS = {"Read": 6, "Bash": 3}
_LINT = {"type": "hook_additional_context", "hookName": "PostToolUse:Edit", "hookEvent": "PostToolUse"}
_TOKENS_A_CHAR = 2  # Texts are filler, and kept short: only their proportions count.
_CACHE_SECONDS = 300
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
    files = [{"path": str(item.path), "content": item.text} for item in items if item.kind is Kind.RULE and item.text]
    opening.append({"type": "instructions", "files": files})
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
            for file, content in talk.files(start, scanned.version):
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (folder / file).write_bytes(content)
                os.utime(folder / file, (start.timestamp() + talk.seconds,) * 2)


class _Conversation:
    """With `agent`, a run of that subagent."""

    def __init__(
        self, setup: Setup, chance: random.Random, baseline: int, opening: Sequence[object], agent: str = ""
    ) -> None:
        self.id = str(uuid.UUID(int=chance.getrandbits(128), version=4))
        self.seconds = 0
        self._setup, self._chance, self._baseline, self._agent = setup, chance, baseline, agent
        self._rows: list[tuple[int, dict[str, Any]]] = []
        self._runs: list[_Conversation] = []
        self._context, self._cached = baseline, 0
        for attachment in opening:
            self._add("attachment", attachment=attachment)

    def prompt(self) -> None:
        chance, name = self._chance, self._setup.project.name
        pause = chance.choices((120, 900, 7200), (88, 11, 1 + (self._context > 150_000)))[0]
        self.seconds += chance.randint(pause * 2 // 3, pause * 3 // 2)
        self._cached *= pause < _CACHE_SECONDS
        typed = f"<command-name>/{chance.choice(_TYPED[name])}</command-name>"
        self._work(typed if chance.random() < 0.04 else chance.choice(_WISHES), _USES[name], chance.randint(0, 8))
        if self._context > _COMPACT_AT:
            self._compact()

    def files(self, start: datetime, version: str | None) -> Iterator[tuple[str, bytes]]:
        """By their paths in the project's folder of transcripts."""
        common = {"sessionId": self.id, "cwd": str(self._setup.project), "entrypoint": "cli", "version": version}
        for thread in (self, *self._runs):
            name = f"{self.id}/subagents/agent-{thread.id[:8]}" if thread._agent else self.id
            own = {"isSidechain": True, "agentId": thread.id[:8]} if thread._agent else {}
            times = (start.astimezone(UTC) + timedelta(seconds=at) for at, _ in thread._rows)
            rows = [{**row, **common, **own, "timestamp": at} for at, (_, row) in zip(times, thread._rows, strict=True)]
            yield f"{name}.jsonl", msgspec.json.Encoder().encode_lines(rows)
            if thread._agent:
                yield f"{name}.meta.json", msgspec.json.encode({"agentType": thread._agent})

    def _work(self, wish: str, uses: dict[str, int], steps: int) -> None:
        self._add("user", message={"role": "user", "content": wish})
        self._context += len(wish) * _TOKENS_A_CHAR
        for use in self._chance.choices(list(uses), list(uses.values()), k=steps):
            self._use(*use.partition(" ")[::2])
        self._call()

    def _use(self, tool: str, named: str) -> None:
        chance, key = self._chance, f"{self.id[:8]}-{len(self._rows)}"
        arguments = {_ARGUMENTS[tool]: named} if named else {}
        if tool in ("Read", "Edit", "Write"):
            arguments = {"file_path": f"{self._setup.project}/src/part{chance.randint(1, 400)}.ts"}
        elif tool == "Bash":
            arguments = {"command": chance.choice(("pnpm test", "pnpm lint", "git diff"))}
        self._call({"type": "tool_use", "id": key, "name": tool, "input": arguments})
        if tool == "Agent":
            run = _Conversation(self._setup, chance, self._baseline * 3 // 5, (), named)
            run.seconds = self.seconds
            run._work("Look into it, and report.", _SUBAGENT_TOOLS, chance.randint(6, 18))
            self._runs.append(run)
            self.seconds = run.seconds
        result = {"tool_use_id": key, "type": "tool_result", "content": self._filler(_RESULTS.get(tool, 700))}
        self._add("user", message={"role": "user", "content": [result]})
        if tool == "Edit":
            self._add("attachment", attachment={**_LINT, "content": [self._filler(450)]})

    def _call(self, *asked: dict[str, Any]) -> None:
        size, text = self._context, self._filler(200)
        self._context += sum(len(msgspec.json.encode(block["input"])) for block in asked) * _TOKENS_A_CHAR
        usage = {
            "input_tokens": 3,
            "cache_creation_input_tokens": size - self._cached,
            "cache_read_input_tokens": self._cached,
            "output_tokens": self._context - size,
        }
        self.seconds += self._chance.randint(4, 20)
        key, content = f"{self.id[:8]}{len(self._rows)}", [{"type": "text", "text": text}, *asked]
        message = {"id": f"msg_{key}", "role": "assistant", "model": MODEL, "content": content, "usage": usage}
        self._add("assistant", requestId=f"req_{key}", message=message)
        self._cached = size

    def _filler(self, mean_tokens: int) -> str:
        """Text that joins the context."""
        chars = 10 + int(self._chance.expovariate(_TOKENS_A_CHAR / mean_tokens))
        self._context += chars * _TOKENS_A_CHAR
        return "." * chars

    def _compact(self) -> None:
        after, took = self._baseline + self._chance.randint(6000, 11_000), self._chance.randint(80, 170)
        self.seconds += took
        facts = {"trigger": "manual", "preTokens": self._context, "postTokens": after, "durationMs": took * 1000}
        self._add("system", subtype="compact_boundary", compactMetadata=facts)
        self._add("user", isCompactSummary=True, message={"role": "user", "content": "." * 4000})
        self._context, self._cached = after, self._baseline

    def _add(self, kind: str, **fields: object) -> None:
        self._rows.append((self.seconds, {"type": kind, "uuid": f"{self.id[:24]}{len(self._rows):012}", **fields}))
