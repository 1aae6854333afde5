"""How long each MCP server has been there, going by the openings of a project's old conversations."""

import re
from contextlib import suppress
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.claude_code.locations import slug
from tare.core.model.errors import Unreadable

_SAMPLES = 12
_HEAD_BYTES = 128 * 2**10
_OFFERED = re.compile(rb'"addedNames": ?\[[^\]]*')
_SERVER = re.compile(rb'"mcp__([\w-]+?)__')


def dated_transcripts(view: View, config_dir: Path, project: Path) -> list[tuple[float, Path]]:
    """The oldest first. They bypass the view, or each line written would set off a scan."""
    dated = []
    with suppress(Unreadable):
        for entry in view.entries(config_dir / "projects" / slug(project)):
            with suppress(OSError):
                if entry.name.endswith(".jsonl") and entry.path.is_file():
                    dated.append((entry.path.stat().st_mtime, entry.path))
    return sorted(dated)


def first_seen(view: View, config_dir: Path, project: Path) -> dict[str, float]:
    """By the server's part of a tool's name, a time at which it was surely there."""
    dated = dated_transcripts(view, config_dir, project)
    seen: dict[str, float] = {}
    for modified, path in dated[:: len(dated) // _SAMPLES + 1]:
        with suppress(OSError), path.open("rb") as file:
            for server in _SERVER.findall(b"".join(_OFFERED.findall(file.read(_HEAD_BYTES)))):
                seen.setdefault(server.decode(), modified)
    return seen
