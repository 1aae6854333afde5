"""Transcripts whose causes are known."""

from tests.support.transcripts import Session

OPUS = "claude-opus-5-6"  # $4 a million: reads $0.20, writes $5 or $8, output $20.


class Planted(Session):
    """Each token is four characters, and the usage follows from what was added, as the API would bill it."""

    def __init__(self, *args, baseline=20_000, **options):
        super().__init__(*args, **options)
        self.size, self.cached, self.baseline = baseline, 0, baseline

    def say(self, tokens):
        self.size += tokens
        return self.prompt("word" * tokens)

    def ask(self, tool=None, reply=100, model=OPUS, hour=False, **message):
        written = {"write_1h" if hour else "write": self.size - self.cached}
        self.call(read=self.cached, output=reply, model=model, tools=[tool] if tool else (), **written)
        blocks = self.rows[-1]["message"]["content"]
        blocks.insert(0, {"type": "text", "text": "x" * (reply * 4 - 2 - (len(tool) + 2 if tool else 0))})
        self.rows[-1]["message"] |= message
        self.cached, self.size, self.asked = self.size, self.size + reply, blocks[-1].get("id")
        return self

    def result(self, tokens):
        self.size += tokens
        block = {"tool_use_id": self.asked, "type": "tool_result", "content": "x" * (tokens * 4 - 2)}
        return self.row("user", message={"role": "user", "content": [block]}, toolUseResult={"copy": "y" * 9000})

    def hook(self, name, tokens):
        self.size += tokens
        facts = {"type": "hook_additional_context", "hookName": name, "content": ["x" * (tokens * 4 - 2)]}
        return self.row("attachment", attachment=facts)

    def cold(self, **time):
        self.cached = 0
        return self.wait(**time)

    def summarise(self, tokens):
        self.compact(self.size)
        self.size, self.cached = self.baseline + tokens, self.baseline
        return self
