"""How long each MCP server has been there, going by the openings of a project's old conversations."""

import re
from contextlib import suppress
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.claude_code.record import dated_transcripts

_SAMPLES = 12
_HEAD_BYTES = 128 * 2**10
_OFFERED = re.compile(rb'"addedNames": ?\[[^\]]*')
_SERVER = re.compile(rb'"mcp__([\w-]+?)__')


def first_seen(view: View, config_dir: Path, project: Path) -> dict[str, float]:
    """By the server's part of a tool's name, a time at which it was surely there."""
    dated = dated_transcripts(view, config_dir, project)
    seen: dict[str, float] = {}
    for modified, path in dated[:: len(dated) // _SAMPLES + 1]:
        with suppress(OSError), path.open("rb") as file:
            for server in _SERVER.findall(b"".join(_OFFERED.findall(file.read(_HEAD_BYTES)))):
                seen.setdefault(server.decode(), modified)
    return seen
