"""Chooses the best sizes there are for a setup: the host's own record, a measurement here, or those that ship."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_code import sizes as tables
from tare.core.hosts.claude_code.record import Recorded, latest_record
from tare.core.hosts.claude_code.sizes import EAGER, RESOURCES, Size, Sizes, Table
from tare.core.hosts.claude_code.version import installed_version
from tare.core.model.items import Basis
from tare.core.model.machine import Machine, Setup
from tare.core.tokens import counter_for

_SECTIONS = ("prompt", "environment", "auto-memory", "git-instructions", "git-status")


class Reference(NamedTuple):
    """`has_git` says that the git status is this project's, not an empty repository's."""

    version: str
    model: str
    sizes: Sizes
    basis: Basis
    caveats: tuple[str, ...]
    has_git: bool


def choose(view: View, setup: Setup, config_dir: Path, asked: str) -> Reference:
    here = tables.measured_here(view, tables.store_path(setup.machine))
    known = (here, tables.shipped())
    record = latest_record(view, setup, config_dir)
    version = installed_version(view, setup.machine, here) or (record.version if record else None)
    caveats = []
    if version is None:
        version = max(tables.shipped().aliases, key=tables.version_key)
        caveats.append(f"Claude Code's version was not found, so its own part is that of {version}.")
    model = _model(known, version, asked)
    sizes = tables.nearest(known, version, model, setup.mode)
    wanted = (version, model, setup.mode)
    exact = (sizes.version, sizes.model, sizes.mode) == wanted
    has_git = False
    if record and "prompt" in record.pieces and (record.version, record.model, record.mode) == wanted:
        sizes, exact = _corrected(sizes, record, setup.machine), True
        has_git = "git-status" in record.pieces
    if not exact:
        caveats.append(
            f"Claude Code {version} with {model} has not been measured, so its own part is estimated from "
            f"{sizes.version} with {sizes.model}. Verify to measure it."
        )
    basis = Basis.MEASURED if exact and sizes.exact_tokens else Basis.ESTIMATED
    return Reference(version, model, sizes, basis, tuple(caveats), has_git)


def _model(known: tuple[Table, ...], version: str, asked: str) -> str:
    name = tables.plain_model(asked) or "default"
    by_version = {measured: names for table in reversed(known) for measured, names in table.aliases.items()}
    aliases = by_version[min(by_version, key=lambda measured: tables.version_distance(measured, version))]
    return aliases.get({"opusplan": "sonnet", "best": "opus"}.get(name.lower(), name.lower()), name)


def _corrected(sizes: Sizes, record: Recorded, machine: Machine) -> Sizes:
    """Moves each piece by as much as the record differs from what the switches of its time would give.

    An account can have other tools and wording than a dummy key. What is missing from the record shows the switches.
    """
    pieces = tables.without_paths(record.pieces)
    sent = {*pieces, *(key.replace("deferred:", "tool:", 1) for key in pieces)}
    then = {key for key in sizes.parts if key not in sent and not key.startswith("deferred:")}
    if "frame:deferred-tools" not in pieces:
        then.add(EAGER)
    if "git-status" in pieces:
        then.discard("git-instructions")
    elif "git-instructions" not in pieces and "tool:Bash" in pieces:
        then.add("git-instructions")
    resources = sizes.effects.get(RESOURCES, {})
    if sent & resources.keys() - sizes.parts.keys():
        then.add(RESOURCES)
    expected = sizes.under(then)
    own = {
        key: text
        for key, text in pieces.items()
        if key in _SECTIONS or (key.startswith(("tool:", "deferred:")) and ":mcp__" not in key)
    }
    parts = dict(sizes.parts)
    for key, size in tables.sized(own, counter_for(record.model, machine).count, expected).items():
        if key in parts or key not in expected:
            parts[key] = parts.get(key, Size()).plus(size).plus(expected.get(key, parts.get(key, Size())), -1)
        if key.startswith("tool:"):
            parts.pop(key.replace("tool:", "deferred:", 1) if EAGER not in then else "", None)
        elif key.startswith("deferred:") and key in parts:
            # Until it is loaded, all that is known of a new tool is its name.
            parts.setdefault(key.replace("deferred:", "tool:", 1), size)
    return replace(sizes, parts=parts)
