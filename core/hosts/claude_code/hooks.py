"""Hooks, as locked rows. Their commands may hold secrets, so a row shows no more than the event."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.hosts.claude_code.plugins import Installed, Plugin
from tare.core.hosts.claude_code.record import latest_record
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.kit.hooks import handlers
from tare.core.hosts.kit.items import new_item
from tare.core.hosts.kit.untyped import table
from tare.core.model.items import Basis, Item, Kind, Scope

_LOCK = "A hook may be a guard, so Tare leaves it alone. Change it in its file, or with /hooks in Claude Code."
_AT_START = "What it prints is sent with every request. Only a conversation's record, or Verify, shows how much."
_EACH_PROMPT = "What it prints is added to each prompt, which is not part of the baseline."
_SCRIPT = re.compile(r"[\w.-]{1,60}\.(?:sh|bash|py|js|mjs|cjs|ts|ps1|cmd|rb)\b")


def hook_items(survey: Survey, installed: Installed) -> list[Item]:
    settings = survey.settings
    record = latest_record(survey.view, survey.setup, survey.places.config_dir)
    sources: list[tuple[Path, Scope, Plugin | None, dict[str, Any]]] = [
        (file.path, file.scope, None, table(file.get("hooks"))) for file in settings.files
    ]
    for plugin in installed.plugins:
        sources += [(path, Scope.PLUGIN, plugin, hooks) for path, hooks in installed.hooks[plugin.key]]
    own_off = settings.get("disableAllHooks") or settings.managed.get("allowManagedHooksOnly")
    items, started = [], set()
    agent = survey.setup.agent
    start, moment = ("SessionStart", "startup") if agent is None else ("SubagentStart", agent)
    for path, scope, owner, hooks in sources:
        off = settings.managed.get("disableAllHooks") if scope is Scope.MANAGED else own_off
        for event, matcher, command in _handlers(hooks):
            text: str | None = ""
            notes = (_EACH_PROMPT,) if event == "UserPromptSubmit" else ()
            # The same command in two settings files runs once.
            if event == start and _may_match(matcher, moment) and (owner, command) not in started:
                started.add((owner, command))
                text, notes = record.hook_output(command) if record and agent is None else None, (_AT_START,)
            script = _SCRIPT.search(command)
            name, key = f"{event} ({script[0]})" if script else event, f"{owner.name}:{event}" if owner else event
            item = new_item(Kind.HOOK, scope, name, key, parent=owner and owner.id, path=path, on=not off, lock=_LOCK)
            items.append(replace(item, basis=Basis.MEASURED if text else Basis.COUNTED, text=text, notes=notes))
    return items


def _handlers(hooks: dict[str, Any]) -> Iterator[tuple[str, object, str]]:
    for event, groups in hooks.items():
        yield from ((event, matcher, str(handler.get("command", ""))) for matcher, handler in handlers(groups))


def _may_match(matcher: object, moment: str) -> bool:
    """A matcher is not run as a pattern, which could take for ever. One that names only other moments is out."""
    return not (isinstance(matcher, str) and re.fullmatch(r"[\w|, ]+", matcher)) or moment in matcher
