"""A scan that notes, beside each item, how it is switched, so that reading and writing a setting stand together."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tare.core.formats.secrets import mask
from tare.core.formats.view import View
from tare.core.hosts.findings import Reader, free_id
from tare.core.hosts.protocol import Host
from tare.core.hosts.untyped import compact, dig, string, tables
from tare.core.model.baseline import Baseline, Problem
from tare.core.model.edits import Syntax
from tare.core.model.errors import TareError, Unreadable
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Kind, Scope
from tare.core.model.machine import Setup
from tare.core.model.servers import Server

NOT_ASKED = "Its tools are not known yet. Ask the MCP servers for them (`tare scan --probe`)."

Switcher = Callable[[State, Reach], Amendment]


@dataclass
class Survey(Reader):
    view: View
    setup: Setup
    items: dict[str, Item] = field(default_factory=dict)
    switchers: dict[str, Switcher] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    servers: list[Server] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)

    def add(self, item: Item, switcher: Switcher | None = None) -> str:
        """The item's id, which is numbered where it has been taken."""
        if item.id in self.items:
            item = replace(item, id=free_id(item.id, self.items))
        assert switcher or item.lock, f"{item.id} needs a switch or a lock"
        self.items[item.id] = item
        if switcher:
            self.switchers[item.id] = switcher
        return item.id

    def change(self, item_id: str, **fields: Any) -> None:
        self.items[item_id] = replace(self.items[item_id], **fields)

    def is_sent(self, item_id: str | None) -> bool:
        if item_id is None:
            return True
        item = self.items[item_id]
        return item.enabled and item.state is State.ON and self.is_sent(item.parent)

    def document(self, path: Path, syntax: Syntax = Syntax.JSON) -> dict[str, Any]:
        """Empty where the file is missing or has become a problem."""
        with self.reading():
            data = self.view.document(path, syntax)
            if data is not None and not isinstance(data, dict):
                raise Unreadable(path, "it should hold an object with named settings")
            return data or {}
        return {}

    def baseline(self, host: str, model: str, context_window: int, version: str) -> Baseline:
        return Baseline(
            host=host,
            model=model,
            items=tuple(self.items.values()),
            context_window=context_window,
            version=version,
            problems=tuple(self.problems),
            servers=tuple(self.servers),
            caveats=tuple(self.caveats),
        )


class SurveyedHost(Host):
    @abstractmethod
    def _fill(self, survey: Survey) -> Baseline: ...

    @abstractmethod
    def _skill_folder(self, setup: Setup, for_user: bool) -> Path: ...

    def scan(self, view: View, setup: Setup) -> Baseline:
        return view.remember(_surveyed, self, setup)[1]

    def switch(self, view: View, setup: Setup, item: Item, state: State, reach: Reach) -> Amendment:
        # How to switch off what is on does not hang on the plan's other switches, so one survey serves them all.
        survey = view.on_disk.remember(_surveyed, self, setup)[0]
        found = survey.items.get(item.id)
        if not (state is State.OFF and found and found.enabled and found.state is State.ON):
            survey = view.remember(_surveyed, self, setup)[0]
        if item.id not in survey.switchers:
            raise TareError(
                f"{item.name} cannot be switched together with the other changes. {item.lock or ''}".strip()
            )
        return survey.switchers[item.id](state, reach)

    def on_demand_forms(self) -> tuple[str, ...]:
        return ("Skill",)

    def on_demand_file(
        self, setup: Setup, source: Item, form: str, name: str, description: str, globs: tuple[str, ...]
    ) -> tuple[Path, str]:
        path = self._skill_folder(setup, source.scope is Scope.USER) / name / "SKILL.md"
        return path, f"---\nname: {compact(name)}\ndescription: {compact(description)}\n---\n\n"


def _surveyed(view: View, host: SurveyedHost, setup: Setup) -> tuple[Survey, Baseline]:
    survey = Survey(view, setup)
    return survey, host._fill(survey)


def state_of(is_on: bool) -> State:
    return State.ON if is_on else State.OFF


def folders_down_to(view: View, project: Path, markers: tuple[str, ...]) -> tuple[Path, ...]:
    """From the nearest folder that holds a marker, such as `.git`, down to the project; else the project alone."""
    upwards = (project, *project.parents)
    for depth, folder in enumerate(upwards):
        if any(view.is_dir(folder / marker) or view.is_file(folder / marker) for marker in markers):
            return upwards[depth::-1]
    return (project,)


def add_hooks(survey: Survey, hooks: object, path: Path, scope: Scope, parent: str | None = None) -> None:
    """Only a hook that runs as a session starts can add to the baseline."""
    for group in tables(dig(hooks, "SessionStart")):
        for hook in tables(group.get("hooks")):
            survey.add(
                Item(
                    id=f"hook:{scope}:SessionStart",
                    kind=Kind.HOOK,
                    name="SessionStart",
                    scope=scope,
                    parent=parent,
                    path=path,
                    lock=f"A hook may be a guard, so Tare leaves it alone. Edit it in {path.name}.",
                    notes=(f"It runs `{mask(string(hook.get('command')))}`, and what that prints may be sent.",),
                )
            )
