"""On Windows, Claude Code has other tools: PowerShell, Glob and Grep, and Bash only where it finds Git's."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tare import resources
from tare.core.formats import disk
from tare.core.formats.programs import on_path
from tare.core.hosts.claude_code import sizes as tables
from tare.core.hosts.claude_code.sizes import Size, Sizes, Table, nearest
from tare.core.model.machine import Machine

MEASURED = resources.FOLDER / "claude-code-windows-sizes.json"
_GIT_FOLDERS = ("C:\\Program Files\\Git", "C:\\Program Files (x86)\\Git")


def shipped_for(machine: Machine) -> Table:
    if machine.platform != "win32":
        return tables.shipped()
    return _table("bash" if _has_git_bash(machine) else "powershell")


def _has_git_bash(machine: Machine) -> bool:
    git = on_path("git", machine.env)
    folders = [*map(machine.system_path, _GIT_FOLDERS), *([Path(git).parent.parent] if git else [])]
    places = [machine.env.get("CLAUDE_CODE_GIT_BASH_PATH"), *(folder / "bin" / "bash.exe" for folder in folders)]
    return any(place and disk.stamp(str(place)) for place in places)


@cache
def _table(shell: str) -> Table:
    """One model was measured there, headless. Each other entry is an estimate: it is moved by as much as that one."""
    there = msgspec.json.decode(MEASURED.read_bytes(), type=dict[str, Sizes])[shell]
    here = nearest([tables.shipped()], there.version, there.model, there.mode)
    return replace(tables.shipped(), sizes=[_moved(sizes, here, there) for sizes in tables.shipped().sizes])


def _moved(sizes: Sizes, here: Sizes, there: Sizes) -> Sizes:
    lacking = here.parts.keys() - there.parts.keys()
    parts = {key: size for key, size in sizes.parts.items() if key not in lacking}
    for key, size in there.parts.items():
        if key in parts or key not in here.parts:
            parts[key] = size.plus(parts[key]).plus(here.parts[key], -1) if key in here.parts else size
    effects = {switch: dict(effect) for switch, effect in sizes.effects.items()}
    for switch in {*here.effects, *there.effects}:
        old, new = here.effects.get(switch, {}), there.effects.get(switch, {})
        kept = {key: change for key, change in effects.get(switch, {}).items() if key in new or key not in old}
        differing = {key: change for key, change in new.items() if old.get(key, Size()) != change}
        if switch in effects or switch not in here.effects:
            effects[switch] = kept | differing
    effects = {switch: {k: v for k, v in effect.items() if k not in lacking} for switch, effect in effects.items()}
    return replace(sizes, parts=parts, effects=effects, exact_tokens=sizes is here)
