"""Writes transcripts in Claude Code's form."""

import json
import re
import uuid
from datetime import UTC, datetime, timedelta

START = datetime(2026, 6, 1, 12, tzinfo=UTC)  # A Monday.
MODEL = "claude-opus-4-5-20251101"


class Session:
    """`Session(home, project).prompt().call(tools=[("Skill", {"skill": "pdf"})]).save()`. Each row takes a second."""

    def __init__(self, home, project, at=START, name=None, entrypoint="cli", agent=None):
        self.home, self.project, self.at, self.name = home, project, at, name or str(uuid.uuid4())
        self.common = {"cwd": str(project), "sessionId": self.name, "entrypoint": entrypoint}
        self.common |= {"isSidechain": bool(agent), **({"agentId": agent} if agent else {})}
        folder = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
        self.path = folder / (f"{self.name}/subagents/agent-{agent}.jsonl" if agent else f"{self.name}.jsonl")
        self.rows = []

    def subagent(self, agent):
        return Session(self.home, self.project, self.at, self.name, agent=agent)

    def row(self, kind, **fields):
        self.at += timedelta(seconds=1)
        stamp = self.at.isoformat().replace("+00:00", "Z")
        self.rows.append({**self.common, "type": kind, "uuid": str(uuid.uuid4()), "timestamp": stamp, **fields})
        return self

    def wait(self, **time):
        self.at += timedelta(**time)
        return self

    def prompt(self, content="Invented words.", **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def slash(self, name):
        return self.prompt(f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>")

    def offer(self, *tools):
        """The names of the deferred tools, as a conversation's opening lists them."""
        return self.row("attachment", attachment={"type": "deferred_tools_delta", "addedNames": list(tools)})

    def call(self, input=0, write=0, write_1h=0, read=0, output=10, tools=(), model=MODEL, id=None, request="req"):
        """`write` and `write_1h` do not overlap. A tool is a name, or a name and its input."""
        usage = {
            "input_tokens": input,
            "cache_creation_input_tokens": write + write_1h,
            "cache_creation": {"ephemeral_5m_input_tokens": write, "ephemeral_1h_input_tokens": write_1h},
            "cache_read_input_tokens": read,
            "output_tokens": output,
        }
        pairs = [(tool, {}) if isinstance(tool, str) else tool for tool in tools]
        content = [{"type": "tool_use", "id": str(uuid.uuid4()), "name": name, "input": given} for name, given in pairs]
        message = {"id": id or str(uuid.uuid4()), "model": model, "usage": usage, "content": content}
        return self.row("assistant", message=message, **({} if request is None else {"requestId": request}))

    def compact(self, before, after=3_000, seconds=90, trigger="auto"):
        facts = {"trigger": trigger, "preTokens": before, "postTokens": after, "durationMs": seconds * 1000}
        return self.row("system", subtype="compact_boundary", compactMetadata=facts).prompt(isCompactSummary=True)

    def grow(self, growths, baseline=20_000, window=1_000_000):
        """A conversation whose context grows by so much at each call, and is compacted as the host would."""
        size = baseline
        self.prompt().call(write_1h=size)
        for number, growth in enumerate(growths):
            if number % 10 == 9:
                self.prompt()
            if size + growth > window - 33_000:
                self.compact(size + growth).call(read=baseline, write_1h=4_000)
                size = baseline + 4_000
            else:
                self.call(read=size, write_1h=growth)
                size += growth
        return self

    @property
    def lines(self):
        return b"".join(json.dumps(row, separators=(",", ":")).encode() + b"\n" for row in self.rows)

    def save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(self.lines)
        return self


def weeks_of_work(home, project, days=21, start=START, tools=("Bash",)):
    """Enough history for an item to be called unused: two prompts a day."""
    for day in range(days):
        session = Session(home, project, start + timedelta(day))
        session.prompt().call(write_1h=20_000, tools=tools).call(read=20_000, write_1h=500)
        session.prompt().call(read=20_500, write_1h=500).save()
