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


def write_files(root: Path, files: Mapping[str, object]) -> None:
    """Anything but text is written as JSON."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2) + "\n").encode())
