"""Writes rollouts in the form of Codex's versions that count tokens only in events."""

import json
import sys
from datetime import timedelta

from tests.support.transcripts import START

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Rollout:
    """`Rollout(home, "id").prompt().tool("view_image").call(100).save()`. Each row takes a millisecond."""

    def __init__(self, home, name, project="/shop", at=START, **meta):
        self.home, self.name, self.project, self.at = home, name, project, at
        self.path = home / f".codex/sessions/{at:%Y/%m/%d}/rollout-{at:%Y-%m-%dT%H-%M-%S}-{name}.jsonl"
        self.rows, self.info, self.call_id = [], None, None
        self.row("session_meta", **{"id": name, "cwd": str(project), "source": "cli"} | meta)

    def row(self, kind, **payload):
        self.at += timedelta(milliseconds=1)
        self.rows.append({"timestamp": self.at.isoformat(), "type": kind, "payload": payload})
        return self

    def wait(self, seconds):
        self.at += timedelta(seconds=seconds)
        return self

    def prompt(self, text="Invented words."):
        self.row("turn_context", model="gpt-5.5")
        self.row("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        return self.row("event_msg", type="user_message", message=text)

    def tool(self, name, arguments=None, result="Done.", **fields):
        self.call_id = f"{self.name}-{len(self.rows)}"
        asked = {"name": name, "arguments": json.dumps(arguments or {}), **fields}
        self.row("response_item", type="function_call", call_id=self.call_id, **asked)
        return self.row("response_item", type="function_call_output", call_id=self.call_id, output=result)

    def call(self, tokens, cached=0):
        total = (self.info["total_token_usage"]["total_tokens"] if self.info else 0) + tokens + 10
        last = {"input_tokens": tokens, "cached_input_tokens": cached, "output_tokens": 10}
        self.info = {"last_token_usage": last, "total_token_usage": {"total_tokens": total}}
        return self.count_again()

    def count_again(self):
        """As when the rate limits change."""
        return self.row("event_msg", type="token_count", info=self.info)

    def turn(self, tokens, **started):
        return self.row("event_msg", type="task_started", **started).prompt().wait(5).call(tokens).wait(60)

    def fork(self, name, shows_parent=True, seconds_a_row=0):
        """A day later, with a copy of every row."""
        fork = Rollout(self.home, name, self.project, self.at + timedelta(1), forked_from_id=self.name)
        fork.info = self.info
        for row in self.rows[0 if shows_parent else 1 :]:
            fork.wait(seconds_a_row).row(row["type"], **row["payload"])
        return fork

    def save(self):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        return self

    def compress(self):
        """As a stream, so that the frame does not state its size. The plain file stays."""
        with zstd.ZstdFile(self.path.with_suffix(".jsonl.zst"), "w") as file:
            file.write(self.path.read_bytes())
        return self
