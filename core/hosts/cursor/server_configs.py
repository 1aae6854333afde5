"""MCP servers as `mcp.json` declares them: how each is named, started and approved."""

import dataclasses
import hashlib
import os
import re
import struct
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.cursor import manifests, tree
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.servers import dotenv, looks_disabled, started
from tare.core.hosts.kit.untyped import compact, table
from tare.core.model.baseline import Problem
from tare.core.model.edits import Syntax
from tare.core.model.items import Scope
from tare.core.model.machine import Mode, Setup
from tare.core.model.servers import Server

_VARIABLE = re.compile(r"\$\{([^{}]+)\}")


class Declared(NamedTuple):
    """`identifier` is Cursor's name for it in prompts and switches. Any entry of `approvals` approves it.

    `repeats` names the plugin's server that Cursor takes instead, as it has the same address.
    """

    server: Server
    identifier: str
    editor_identifier: str
    scope: Scope
    path: Path
    looks_disabled: bool
    approvals: tuple[str, ...] = ()
    parent: str | None = None
    repeats: str | None = None


class Origin(NamedTuple):
    """A plugin's servers carry its `label` in their ids, and its `name` in their identifiers.

    So do those of a workspace's root, whose name starts with its number.
    """

    scope: Scope
    label: str = ""
    name: str = ""
    folder: Path | None = None
    parent: str | None = None


def configured(view: View, setup: Setup) -> tuple[list[Declared], list[Problem]]:
    found = Findings()
    declared = []
    home = setup.machine.home
    origins = {
        root: Origin(Scope.PROJECT, tree.prefix(setup, root).rstrip("/"), f"{index}-{root.name}")
        for index, root in enumerate(tree.roots(view, setup))
    }
    if setup.mode is Mode.HEADLESS:
        origins = {tree.git_root(view, setup.project) or setup.project: origins[setup.project]}
    for owner, origin in (origins | {home: Origin(Scope.USER)}).items():
        where = setup if owner == home else tree.seen_from(setup, owner)
        with found.reading():
            path = owner / ".cursor" / "mcp.json"
            if (document := view.document(path, Syntax.JSONC)) is None:
                continue
            if not isinstance(document, dict) or not isinstance(document.get("mcpServers", {}), dict):
                found.problem(path, "Cursor finds no server here: `mcpServers` must be an object.")
            declared += declare(view, where, table(document, "mcpServers"), path, origin, found)
    return declared, found.problems


def declare(
    view: View, setup: Setup, entries: dict[str, Any], path: Path, origin: Origin, found: Findings
) -> list[Declared]:
    headless = setup.mode is Mode.HEADLESS
    prefixes = {Scope.USER: "user", Scope.PROJECT: f"project-{origin.name or f'0-{setup.project.name}'}"}
    prefix = prefixes.get(origin.scope, f"plugin-{origin.name}")
    declared = []
    for name, config in entries.items():
        voids_file = headless and origin.scope is not Scope.PLUGIN
        if fault := _fault(config, voids_file):
            outcome = "the command line ignores this whole file" if voids_file else "Cursor skips it"
            found.problem(path, f"The server {name} {fault}, so {outcome}.")
            if voids_file:
                return []
            continue
        in_editor = f"{prefix}-{name}"
        identifier = name if headless and origin.scope is not Scope.PLUGIN else in_editor
        approvals: tuple[str, ...] = ()
        if origin.scope is Scope.PROJECT and headless:
            approvals = (f"{name}-{command_line_hash(setup.project, config)}",)
        elif origin.scope is Scope.PROJECT:
            approvals = (identifier, f"{identifier}:{editor_hash(config)}")
        server, is_marked = _server(view, setup, name, config, origin, found), looks_disabled(config)
        declared.append(
            Declared(server, identifier, in_editor, origin.scope, path, is_marked, approvals, origin.parent)
        )
    return declared


def editor_hash(config: dict[str, Any]) -> str:
    keys = ("command", "args", "env", "envFile") if config.get("command") else ("url", "headers", "auth")
    fields = {key: _with_scheme(config[key]) if key == "url" else config[key] for key in keys if key in config}
    value = 149417
    for (unit,) in struct.iter_unpack("<H", compact(fields).encode("utf-16-le", "surrogatepass")):
        value = (value * 31 + unit) & 0xFFFFFFFF
    return format(value - (value >> 31 << 32), "x")


def command_line_hash(project: Path, config: dict[str, Any]) -> str:
    return hashlib.sha256(compact({"path": str(project), "server": config}).encode(errors="replace")).hexdigest()[:16]


def _with_scheme(url: str) -> str:
    return url if "://" in url else f"http://{url}"


def _fault(config: object, headless: bool) -> str | None:
    launch = config.get("command") or config.get("url") if isinstance(config, dict) else None
    if not isinstance(config, dict) or not launch or not isinstance(launch, str):
        return "has neither a `command` nor a `url` given as text"
    if headless and config.get("type", "stdio") not in ("stdio", "http", "sse"):
        return "has a `type` other than stdio, http or sse"
    for key, kind in (("args", list), ("env", dict), ("headers", dict), ("envFile", str)):
        if config.get(key) is not None and not isinstance(config[key], kind):
            return f"has the wrong kind of value for `{key}`"
    return manifests.server_fault(config) if headless else None


def _server(view: View, setup: Setup, name: str, config: dict[str, Any], origin: Origin, found: Findings) -> Server:
    def expand(value: object) -> str:
        text = value if isinstance(value, str) else compact(value)
        return _VARIABLE.sub(lambda variable: _resolve(variable, setup, origin), text)

    item_id = ":".join(filter(None, ("mcp_server", origin.scope, origin.label))) + f":{name}"
    folder = expand(config["cwd"]) if config.get("cwd") and setup.mode is Mode.HEADLESS else ""
    if not config.get("command"):
        server = started(item_id, name, config, setup.project, expand)
        is_sse = (url := _with_scheme(server.url)).partition("?")[0].rstrip("/").endswith("/sse")
        return dataclasses.replace(server, url=url, transport="sse" if is_sse else server.transport)
    server = started(item_id, name, config | {"url": None}, setup.project / folder, expand)
    if config.get("envFile") and setup.mode is Mode.INTERACTIVE:
        with found.reading():
            given = dotenv(view.text(setup.project / expand(config["envFile"])) or "")
            return dataclasses.replace(server, env={**{key: value or "" for key, value in given.items()}, **server.env})
    return server


def _resolve(variable: re.Match[str], setup: Setup, origin: Origin) -> str:
    name, env = variable[1], setup.machine.env
    if origin.folder and name in ("CURSOR_PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"):
        return str(origin.folder)
    if setup.mode is Mode.HEADLESS:
        name, has_default, default = name.removeprefix("env:").partition(":-")
        return env.get(name) or default if has_default else env.get(name, variable[0])
    if name.startswith("env:"):
        return env.get(name.removeprefix("env:"), "")
    known = {
        "userHome": str(setup.machine.home),
        "workspaceFolder": str(setup.project),
        "workspaceFolderBasename": setup.project.name,
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    return known.get(name, variable[0])
