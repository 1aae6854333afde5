"""Released modules that have moved. Each can still be imported by its old name, and is loaded only then."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_PREFIX = "tare.core.hosts."
_INTO_KIT = "anchor fixed_sizes launching renaming replaying rewriting sharing transcript untyped weighing yaml_header"
# Where the names of each old module are now.
_MOVED = {
    **{name: f"kit.{name}" for name in _INTO_KIT.split()},
    "findings": "kit.findings kit.items",
    "codex.config": "codex.settings kit.layers",
    "claude_code.fixed": "claude_code.builtins",
    "claude_code.locations": "claude_code.paths kit.paths kit.untyped",
    "claude_code.sightings": "claude_code.record",
    "claude_desktop.extensions": "claude_desktop.plugins",
    "codex.names": "codex.paths",
    "cursor.extras": "cursor.agents cursor.skills cursor.hooks",
    "cursor.inventory": "cursor.scan kit.items",
    "cursor.mcp_config": "cursor.server_configs",
    "cursor.rule_faults": "cursor.faults",
    "cursor.rules": "cursor.instructions",
    "cursor.sizes": "cursor.builtins",
    "cursor.state": "cursor.settings",
    "cursor.third_party": "cursor.settings",
    "cursor.toggles": "cursor.builtins",
    "cursor.text_edits": "kit.rewriting",
    "gemini.extensions": "gemini.plugins",
    "gemini.starting": "gemini.server_configs",
    "survey": "kit.survey kit.host kit.items kit.paths kit.hooks kit.servers",
}


class _Importer:
    """It is asked last, so only about modules that no file has."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader) if name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in _MOVED else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """A module that moved whole is the new one itself. One that was split gets the names of all its parts."""
        parts = [import_module(_PREFIX + name) for name in _MOVED[module.__name__.removeprefix(_PREFIX)].split()]
        if len(parts) == 1:
            sys.modules[module.__name__] = parts[0]
        for part in reversed(parts):
            vars(module).update({name: value for name, value in vars(part).items() if not name.startswith("_")})


def install() -> None:
    sys.meta_path.append(_Importer())
