"""Desktop extensions: packaged MCP servers, each with a manifest and a settings file."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.kit.untyped import table, tables
from tare.core.model.machine import Machine
from tare.core.model.servers import Listing

_PLACEHOLDER = re.compile(r"\$\{([^{}]+)\}")
_ENCRYPTED = "__encrypted__:"
_CANNOT_START = "Its settings are encrypted or incomplete, so only Claude Desktop can start it."


class Extension(NamedTuple):
    """`launch` is an entry as in `mcpServers`. `promised` are the manifest's tools, which have no schemas."""

    name: str
    manifest: Path
    is_on: bool
    launch: dict[str, Any]
    refusal: str | None
    promised: Listing | None


def settings_file(package: Path) -> Path:
    return package.parent.with_name("Claude Extensions Settings") / f"{package.name}.json"


def read(view: View, machine: Machine, package: Path) -> Extension | None:
    """Raises `Unreadable`."""
    manifest = table(view.document(package / "manifest.json"))
    if not manifest:
        return None
    settings = table(view.document(settings_file(package)))
    chosen = {key: table(option).get("default") for key, option in table(manifest, "user_config").items()}
    chosen |= table(settings, "userConfig")
    values = {f"user_config.{key}": value for key, value in chosen.items() if value is not None}
    values |= {"__dirname": package, "HOME": machine.home, "pathSeparator": os.sep, "/": os.sep}
    values |= {name.upper(): machine.home / name for name in ("Desktop", "Documents", "Downloads")}
    config = table(manifest, "server", "mcp_config")
    override = table(config, "platform_overrides", machine.platform)
    args = (config | override).get("args")
    launch = {
        "command": _filled((config | override).get("command") or "", values),
        "args": [part for arg in (args if isinstance(args, list) else ()) for part in _spread(arg, values)],
        "env": {key: _filled(value, values) for key, value in (table(config, "env") | table(override, "env")).items()},
    }
    is_complete = launch["command"] and _ENCRYPTED not in str(launch) and "${user_config." not in str(launch)
    tools = tuple(tool for tool in tables(manifest.get("tools")) if "name" in tool)
    return Extension(
        name=str(manifest.get("display_name") or manifest.get("name") or package.name),
        manifest=package / "manifest.json",
        is_on=settings.get("isEnabled") is not False,
        launch=launch,
        refusal=None if is_complete else _CANNOT_START,
        promised=Listing(tools) if tools else None,
    )


def _filled(value: object, values: dict[str, Any]) -> str:
    def fill(found: re.Match[str]) -> str:
        known = values.get(found[1], found[0])
        return str(known).lower() if isinstance(known, bool) else str(known)

    # Twice, as a setting's default may hold a placeholder of its own.
    return _PLACEHOLDER.sub(fill, _PLACEHOLDER.sub(fill, str(value)))


def _spread(argument: object, values: dict[str, Any]) -> list[str]:
    """A setting with several values becomes several arguments."""
    whole = _PLACEHOLDER.fullmatch(str(argument))
    several = values.get(whole[1]) if whole else None
    return [_filled(part, values) for part in (several if isinstance(several, list) else [argument])]
