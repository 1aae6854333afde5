"""Cuts a recorded request into named pieces, whose lengths add up to what the model reads."""

import re
from collections import defaultdict

from tare.core.hosts.gemini.builtins import PROMPT
from tare.core.hosts.kit.launching import Body
from tare.core.hosts.kit.launching import Pieces as Pieces
from tare.core.hosts.kit.untyped import compact, dig, string, tables

# Each is taken out of the text in turn. Its first group completes the piece's name.
_PATTERNS = [
    (prefix, re.compile(pattern, re.S))
    for prefix, pattern in (
        ("file:", r"--- Context from: ([^\n]*) ---\n.*?\n--- End of Context from: \1 ---"),
        ("server:", r"[^\n]* tool server '([^\n]*)':\n---\[start of server .*?\n---\[end of server [^\n]*"),
        ("skill:", r"  <skill>\n    <name>([^\n]*)</name>.*?</skill>\n"),
        ("agent:", r"  <subagent>\n    <name>([^\n]*)</name>.*?</subagent>\n"),
        ("agent:", r"(?<=\n)- ([a-z0-9_-]+) -> [^\n]*\n(?=(?:- [^\n]*\n)*\nRemember)"),
        ("tree", r"()(?<=[/\\]\n)(?:[├└│ ][│ ]*[├└]?───[^\n]*\n)*[├└│ ][│ ]*[├└]?───[^\n]*"),
    )
]


def cut(body: Body) -> Pieces:
    pieces: Pieces = defaultdict(str)
    messages = {"prompt": [dig(body, "systemInstruction")], "session": tables(body.get("contents"))}
    for key, contents in messages.items():
        texts = (string(part.get("text")) for content in contents for part in tables(dig(content, "parts")))
        text = "".join(text for text in texts if text != PROMPT)
        for prefix, pattern in _PATTERNS:
            for found in pattern.finditer(text):
                pieces[prefix + found[1]] += found[0]
            text = pattern.sub("", text)
        pieces[key] = text
    for group in tables(body.get("tools")):
        for tool in tables(group.get("functionDeclarations")):
            pieces[f"tool:{tool.get('name')}"] += compact(tool)
    return dict(pieces)
