"""Subagents, which the system prompt lists by name and description."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tare.core.formats.view import View
from tare.core.hosts import yaml_header
from tare.core.hosts.fixed_sizes import Fixed, Size
from tare.core.hosts.gemini.builtins import LEGACY, has_own_prompt, has_tool, stand_in
from tare.core.hosts.gemini.extensions import Extension
from tare.core.hosts.gemini.settings import NOT_TRUSTED, Settings
from tare.core.hosts.gemini.skills import HEADER
from tare.core.hosts.survey import Survey, state_of
from tare.core.hosts.untyped import dig, string
from tare.core.model.baseline import Problem
from tare.core.model.errors import Unreadable
from tare.core.model.items import Kind, Scope

ALL_AGENTS = ("experimental", "enableAgents")
_KEYS = {
    *("kind", "name", "description", "display_name", "tools", "mcp_servers"),
    *("model", "temperature", "max_turns", "timeout_mins"),
}


@dataclass(frozen=True)
class _File:
    name: str
    description: str
    body: str
    digest: str


def entry(model: str, name: str, description: str) -> str:
    if stand_in(model, []) == LEGACY:
        return f"- {name} -> {description}\n"
    return f"  <subagent>\n    <name>{name}</name>\n    <description>{description}</description>\n  </subagent>\n"


def add_agents(survey: Survey, settings: Settings, fixed: Fixed, extensions: list[Extension]) -> None:
    is_on, has_list = settings.is_on(*ALL_AGENTS), has_own_prompt(survey) and has_tool(survey, "invoke_agent")
    winners: dict[str, str] = {}

    def add(name: str, scope: Scope, size: Size, barred: str | None = None, **fields: Any) -> None:
        keys = ("agents", "overrides", name, "enabled")
        note = barred or (None if is_on else "All subagents are switched off.")
        item = fixed.item(
            Kind.AGENT,
            name,
            name,
            size if has_list else Size(),
            scope=scope,
            state=state_of(settings.is_on(*keys)),
            enabled=note is None,
            notes=(note,) if note else (),
            traces=(f"agent:{name}",),
            **fields,
        )
        item_id = survey.add(item, settings.toggle(*keys))
        if survey.is_sent(item_id) and winners.setdefault(name, item_id) != item_id:
            survey.change(item_id, enabled=False, notes=("Another subagent of this name takes its place.",))

    for name in fixed.names("agent:"):
        add(name, Scope.BUILTIN, fixed.size(f"agent:{name}"))
    project = survey.setup.project
    accepted = dig(survey.document(settings.home / "acknowledgments" / "agents.json"), str(project))
    folders = {project / ".gemini": (Scope.PROJECT, None), settings.home: (Scope.USER, None)}
    for folder, (scope, parent) in (
        *folders.items(),
        *((each.folder, (Scope.PLUGIN, each.item_id)) for each in extensions),
    ):
        for path, file in _files(survey, folder / "agents"):
            barred = None
            if scope is Scope.PROJECT and not (settings.loads_project and dig(accepted, file.name) == file.digest):
                barred = (
                    "Gemini CLI loads it once you have accepted it there." if settings.loads_project else NOT_TRUSTED
                )
            text, since = entry(fixed.model, file.name, file.description) * has_list, survey.view.modified(path)
            size = fixed.beside(text, Size())
            add(
                file.name,
                scope,
                size,
                barred,
                parent=parent,
                path=path,
                text=text,
                on_demand_text=file.body,
                since=since,
            )
    size = fixed.size("agent-list") if winners and has_list else Size()
    item = fixed.item(Kind.SYSTEM, "subagent-list", "Subagent list", size, state=state_of(is_on))
    survey.add(item, settings.toggle(*ALL_AGENTS))


def _files(survey: Survey, folder: Path) -> list[tuple[Path, _File]]:
    files = []
    with survey.reading():
        for found in survey.view.entries(folder):
            if found.name.endswith(".md") and not (found.name.startswith("_") or found.is_dir):
                try:
                    if found.is_link:
                        raise Unreadable(found.path, "it is a link. Copy the file instead")
                    files.append((found.path, survey.view.remember(_read, found.path)))
                except Unreadable as error:
                    survey.problems.append(Problem(found.path, f"Gemini CLI skips this subagent: {error.reason}."))
    return files


def _read(view: View, path: Path) -> _File:
    if not (header := HEADER.match(view.text(path) or "")):
        raise Unreadable(path, "it has no header between `---` lines")
    try:
        fields = yaml_header.read(f"---\n{header[1]}")
    except yaml_header.BadHeader as error:
        raise Unreadable(path, f"its header is not valid YAML ({error})") from error
    name, description = string(fields.get("name")), string(fields.get("description"))
    if not re.fullmatch(r"[a-z0-9_-]+", name):
        raise Unreadable(path, "its name must be made of small letters, digits, `-` and `_`")
    if fields.keys().isdisjoint(("agent_card_url", "agent_card_json")):
        if unknown := fields.keys() - _KEYS:
            raise Unreadable(path, f"`{min(unknown)}` is not a key that it knows")
        if not description:
            raise Unreadable(path, "it has no description")
        if not isinstance(fields.get("tools", []), list):
            raise Unreadable(path, "`tools` must be a list")
    return _File(name, description, (header[2] or "").strip(), hashlib.sha256(view.read(path) or b"").hexdigest())
