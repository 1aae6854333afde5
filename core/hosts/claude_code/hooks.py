"""Hooks, as locked rows. Their commands may hold secrets, so a row shows no more than the event."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from tare.core.hosts.claude_code.hook_output import command_of, label_of, share_out
from tare.core.hosts.claude_code.plugins import Installed, Plugin
from tare.core.hosts.claude_code.record import Recorded, latest_record
from tare.core.hosts.claude_code.settings import load_settings
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.kit.hooks import handlers
from tare.core.hosts.kit.items import new_item
from tare.core.hosts.kit.untyped import table
from tare.core.model.intents import State
from tare.core.model.items import Basis, Item, Kind, Scope

_LOCK = "A hook may be a guard, so Tare leaves it alone. Change it in its file, or with /hooks in Claude Code."
_AT_START = "What it prints is sent with every request. Only a conversation's record, or Verify, shows how much."
_EACH_PROMPT = "What it prints is added to each prompt, which is not part of the baseline."
_ALIKE = "The record gives another hook the same name. Tare tells their outputs apart by the words in their files."
_SCRIPT = re.compile(r"[\w.-]{1,60}\.(?:sh|bash|py|js|mjs|cjs|ts|ps1|cmd|rb)\b")


class _Start(NamedTuple):
    item: Item
    owner: Plugin | None
    handler: dict[str, Any]


def hook_items(survey: Survey, installed: Installed, plugins_on: set[str] | None = None) -> list[Item]:
    settings = survey.settings
    record = latest_record(survey.view, survey.setup, survey.places.config_dir)
    sources: list[tuple[Path, Scope, Plugin | None, dict[str, Any]]] = [
        (file.path, file.scope, None, table(file.get("hooks"))) for file in settings.files
    ]
    for plugin in installed.plugins:
        sources += [(path, Scope.PLUGIN, plugin, hooks) for path, hooks in installed.hooks[plugin.key]]
    own_off = settings.get("disableAllHooks") or settings.managed.get("allowManagedHooksOnly")
    items: list[Item] = []
    started: dict[object, _Start] = {}
    agent = survey.setup.agent
    start, moment = ("SessionStart", "startup") if agent is None else ("SubagentStart", agent)
    for path, scope, owner, hooks in sources:
        off = settings.managed.get("disableAllHooks") if scope is Scope.MANAGED else own_off
        for event, matcher, handler in _handlers(hooks):
            command = command_of(handler)
            notes = (_EACH_PROMPT,) if event == "UserPromptSubmit" else ()
            script = _SCRIPT.search(command)
            name, key = f"{event} ({script[0]})" if script else event, f"{owner.name}:{event}" if owner else event
            item = new_item(Kind.HOOK, scope, name, key, parent=owner and owner.id, path=path, on=not off, lock=_LOCK)
            item = replace(item, id=survey.new_id(item.id), text="", notes=notes)
            # The same command in two settings files runs once.
            if event == start and _may_match(matcher, moment) and (owner, command) not in started:
                item = replace(item, text=None, notes=(_AT_START,))
                started[owner, command] = _Start(item, owner, handler)
            items.append(item)
    if record and record.runs and agent is None:
        known = {item.id: item for item in _with_output(survey, record, list(started.values()), plugins_on)}
        return [known.get(item.id, item) for item in items]
    return items


def _with_output(
    survey: Survey, record: Recorded, starting: list[_Start], plugins_on: set[str] | None
) -> Iterator[Item]:
    # No plan may move an output to another hook, so ties go by the settings as they are on the disk.
    chosen = load_settings(survey.view.on_disk, survey.places, survey.older).table("enabledPlugins")
    starting = sorted(starting, key=lambda one: bool(one.owner and not one.owner.is_chosen(chosen.get(one.owner.key))))
    opened = False
    for label in dict.fromkeys(run.label for run in record.runs):
        same = [one for one in starting if label_of(one.handler) == label]
        runs = [run for run in record.runs if run.label == label]
        behind = [(command_of(one.handler), one.owner.root if one.owner else None) for one in same]
        for (item, _, _), run in zip(same, share_out(survey.view, runs, behind), strict=True):
            text = ""
            if run and run.text:
                text = f"{run.text}\n" if run.joined and opened else record.frame.format(run.opening + run.text)
                is_sent = item.state is State.ON and (plugins_on is None or item.parent in (None, *plugins_on))
                opened |= run.joined and is_sent
            notes = (*item.notes, _ALIKE) if len(same) > 1 else item.notes
            yield replace(item, text=text, basis=Basis.MEASURED if text else Basis.COUNTED, notes=notes)


def _handlers(hooks: dict[str, Any]) -> Iterator[tuple[str, object, dict[str, Any]]]:
    for event, groups in hooks.items():
        yield from ((event, matcher, handler) for matcher, handler in handlers(groups))


def _may_match(matcher: object, moment: str) -> bool:
    """A matcher is not run as a pattern, which could take for ever. One that names only other moments is out."""
    return not (isinstance(matcher, str) and re.fullmatch(r"[\w|, ]+", matcher)) or moment in matcher
