"""Cursor behind the host protocol."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tare.core.costs.figures import plural
from tare.core.formats.view import View
from tare.core.hosts.cursor import agents, descriptors, paths, record, settings, switches, tree
from tare.core.hosts.cursor.chats import last_chat
from tare.core.hosts.cursor.scan import add_all, declared_servers
from tare.core.hosts.kit.findings import Findings
from tare.core.hosts.kit.host import SKILL_FORM, SurveyedHost
from tare.core.hosts.kit.renaming import OFF_SUFFIX
from tare.core.hosts.kit.survey import Survey
from tare.core.mcp.cache import cached_listing, store_listing
from tare.core.model.baseline import Baseline, Notice
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Reach, State, Switch
from tare.core.model.items import Item
from tare.core.model.machine import Machine, Mode, Setup

_WINDOW = 200_000
_CAVEAT = "Cursor builds the request on its servers, so these figures are estimates unless marked as measured."
_GLOB_RULE, _REQUESTED_RULE = "Glob rule", "Agent-requested rule"
_FORMS = (SKILL_FORM, _GLOB_RULE, _REQUESTED_RULE)


class Cursor(SurveyedHost):
    id = "cursor"
    title = "Cursor"
    project_folder = ".cursor"
    takes_effect = "Start a new chat in Cursor for this to take effect."
    models = ("auto", "composer-2.5", "claude-opus-5-6", "claude-sonnet-5-6", "gpt-5.5")
    forms_with_globs = (_GLOB_RULE,)
    process_names = ("cursor", "cursor.exe")

    def installed(self, machine: Machine) -> bool:
        return paths.dot_folder(machine).is_dir() or paths.editor_folder(machine).is_dir()

    def projects(self, view: View, machine: Machine) -> list[Path]:
        folders = {paths.same_folder_key(folder): folder for folder, _ in paths.workspaces(view, machine)}
        return list(filter(view.is_dir, folders.values()))

    def config_paths(self, setup: Setup) -> tuple[Path, ...]:
        machine = setup.machine
        names = [name + suffix for name in (".cursorrules", *tree.INSTRUCTION_FILES) for suffix in ("", OFF_SUFFIX)]
        return (
            paths.dot_folder(machine),
            paths.editor_folder(machine),
            paths.projects_folder(machine),
            machine.home / ".claude" / "settings.json",
            *(machine.home / holder / "skills" for holder in tree.SKILL_HOLDERS),
            *(machine.home / holder / "agents" for holder in agents.HOLDERS),
            *(machine.home / name for name in names),
        )

    def _fill(self, survey: Survey) -> Baseline:
        view, setup = survey.view, survey.setup
        has_chats = setup.mode is Mode.INTERACTIVE and view.is_file(paths.global_database(setup.machine))
        chat = view.remember(last_chat, setup) if has_chats else None
        model = setup.model or (chat.model if chat else self.models[0])
        window = chat.window if chat and chat.window and chat.model == model else _WINDOW
        add_all(survey, window)
        if measured := chat and view.on_disk.remember(record.measured, setup, model, window):
            survey.items |= {item_id: item for item_id, item in measured.items.items() if item_id in survey.items}
            survey.add(measured.unexplained)
            survey.record = measured.record
        survey.caveats.append(_CAVEAT)
        return survey.baseline(self.id, model, window)

    def switch(self, view: View, setup: Setup, item: Item, state: State, reach: Reach) -> Amendment:
        return switches.switch(view, setup, item, state, reach)

    def comes_back(self, item_id: str) -> bool:
        return item_id.startswith("skill:builtin:")

    def notices(self, view: View, setup: Setup, baseline: Baseline, held: Collection[str]) -> list[Notice]:
        back = [item for key in held if self.comes_back(key) and (item := baseline.by_id[key]).enabled]
        if not back:
            return []
        tokens = sum(item.tokens or 0 for item in back)
        text = f"Cursor's sync has brought back {plural(len(back), 'built-in skill')}: {tokens:,} tokens a request."
        return [Notice(text, "Switch off again", tuple(Switch(item.id, State.OFF) for item in back))]

    def before_write(self, view: View, setup: Setup) -> None:
        """Cursor clears its cache of a server that is off. With a copy, the weight is still known afterwards."""
        found = Findings()
        for one in declared_servers(view, setup, settings.editor(view, setup, found), found):
            listing = descriptors.described(view, setup, one.identifier)
            own = cached_listing(view, setup.machine, one.server)
            if listing and (own is None or own.taken_at < listing.taken_at):
                with suppress(OSError):
                    store_listing(setup.machine, one.server, listing)

    def on_demand_forms(self) -> tuple[str, ...]:
        return _FORMS

    def on_demand_file(
        self, setup: Setup, source: Item, form: str, name: str, description: str, globs: tuple[str, ...]
    ) -> tuple[Path, str]:
        description = " ".join(description.split())
        if form == SKILL_FORM:
            return super().on_demand_file(setup, source, form, name, description, globs)
        if form not in (_GLOB_RULE, _REQUESTED_RULE):
            raise TareError(f"Cursor has no form called {form!r}. Choose from: {', '.join(_FORMS)}.")
        if form == _GLOB_RULE and not globs:
            raise TareError("A glob rule needs at least one pattern, such as src/**/*.py.")
        if form == _REQUESTED_RULE and not description:
            raise TareError("An agent-requested rule needs a description that says when to load it.")
        fields = f'description: "{description}"\n' + (f"globs: {', '.join(globs)}\n" if form == _GLOB_RULE else "")
        if "---" in fields:
            raise TareError("Cursor ends a rule's header at any `---`. Remove it from the description and the globs.")
        return self._folder_of(setup, source) / "rules" / f"{name}.mdc", f"---\n{fields}alwaysApply: false\n---\n"


HOST = Cursor()
