"""The demo's texts, and how its files are written."""

import json
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from tare import resources

MODEL = "claude-opus-5-5"
DAYS = 42


@cache
def sample(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.FOLDER / "demo" / f"{name}.toml").read_text(encoding="utf-8"))


def listing_of(name: str) -> tuple[tuple[dict[str, Any], ...], str]:
    """A server's tools and instructions."""
    meanings, server = sample("servers")["parameters"], sample("servers")["servers"][name]
    tools = []
    for tool, (description, parameters) in server["tools"].items():
        properties = {
            key: {"type": "integer" if key == "limit" else "string", "description": meanings[key]}
            for key in parameters.replace("?", "").split()
        }
        required = [key for key in parameters.split() if not key.endswith("?")]
        schema = {"type": "object", "properties": properties, "required": required}
        tools.append({"name": tool, "description": description, "inputSchema": schema})
    return tuple(tools), server["instructions"]


def write_files(root: Path, files: Mapping[str, object]) -> None:
    """Anything but text is written as JSON."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2) + "\n").encode())
