"""Claude Code, behind the host protocol."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from tare.core.formats.view import View
from tare.core.hosts.claude_code import costs, deferral, paths, switches, trimming
from tare.core.hosts.claude_code.agents import startable
from tare.core.hosts.claude_code.builtins import MODELS
from tare.core.hosts.claude_code.frontmatter import Page
from tare.core.hosts.claude_code.scan import scan
from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.kit import survey as kit
from tare.core.hosts.kit.host import SKILL_FORM, SurveyedHost
from tare.core.hosts.kit.items import sent
from tare.core.hosts.kit.rewriting import quoted
from tare.core.model.baseline import Baseline, Notice
from tare.core.model.edits import Edit, RemoveValue, SetContent, Target
from tare.core.model.errors import TareError
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Kind, Scope, Trait
from tare.core.model.machine import Machine, Setup

_WINDOW = "autoCompactWindow"
_WINDOWS = range(100_000, 1_000_001)
_RULE = "Path-scoped rule"


class ClaudeCode(SurveyedHost):
    id = "claude-code"
    title = "Claude Code"
    project_folder = ".claude"
    takes_effect = "It takes effect the next time you start Claude Code."
    models = tuple(MODELS)
    forms_with_globs = (_RULE,)
    process_names = ("claude", "claude.exe")
    repeatable = True
    weighs_subagents = True
    adds_folders = True

    def installed(self, machine: Machine) -> bool:
        view = View()
        return view.is_dir(paths.config_dir(machine)) or view.is_file(paths.state_file(machine))

    def projects(self, view: View, machine: Machine) -> list[Path]:
        return paths.known_projects(view, machine)

    def config_paths(self, setup: Setup) -> tuple[Path, ...]:
        return paths.config_dir(setup.machine), paths.state_file(setup.machine)

    def _fill(self, survey: kit.Survey) -> Baseline:
        return scan(Survey(survey.view, survey.setup))

    def switch(self, view: View, setup: Setup, item: Item, state: State, reach: Reach) -> Amendment:
        flip = trimming.switch if Trait.NEEDS_COPY in item.traits else switches.switch
        return flip(_survey(view, setup), item, state, reach)

    def upkeep(self, view: View, setup: Setup, made: Sequence[Edit]) -> Amendment | None:
        return trimming.upkeep(view, paths.config_dir(setup.machine), made)

    def page_in_copy(self, path: Path, content: bytes, state: State) -> bytes:
        return trimming.page_in_copy(path, content, state)

    def notices(self, view: View, setup: Setup, baseline: Baseline, held: Collection[str]) -> list[Notice]:
        return list(trimming.notices(view, paths.config_dir(setup.machine)))

    def subagents(self, baseline: Baseline) -> tuple[str, ...]:
        return tuple(item.name for item in _startable(baseline))

    def defer(self, view: View, setup: Setup, item: Item) -> Amendment | None:
        return deferral.defer(Survey(view, setup), item)

    def compaction_window(self, view: View, setup: Setup) -> int | None:
        tokens = Survey(view, setup).settings.get(_WINDOW)
        return tokens if isinstance(tokens, int) and tokens in _WINDOWS else None

    def set_compaction_window(self, view: View, setup: Setup, tokens: int | None) -> Amendment:
        change = switches.Change(Survey(view, setup), Reach.USER)
        if tokens is None:
            files = change.survey.settings.only(Scope.USER, Scope.LOCAL).files
            change.edits += [RemoveValue(Target(file.path), (_WINDOW,)) for file in files if file.get(_WINDOW)]
        elif tokens in _WINDOWS:
            change.set((_WINDOW,), tokens)
        else:
            raise TareError(f"Claude Code takes a window of {_WINDOWS[0]:,} to {_WINDOWS[-1]:,} tokens.")
        title = f"Compact at {tokens:,} tokens" if tokens else "Let Claude Code choose when to compact"
        return replace(change.amendment(title), everywhere=True)

    def cache_lifetime(self, view: View, setup: Setup, subagents: bool) -> int | None:
        return costs.cache_lifetime(Survey(view, setup), subagents)

    def set_cache_lifetime(self, view: View, setup: Setup, subagents: bool, seconds: int) -> Amendment | None:
        return costs.set_cache_lifetime(Survey(view, setup), subagents, seconds)

    def cheaper_models(self, view: View, setup: Setup, model: str) -> list[tuple[str, str]]:
        return costs.cheaper_models(Survey(view, setup), model)

    def set_subagent_model(self, view: View, setup: Setup, name: str, model: str) -> Amendment | None:
        agent = next((item for item in _startable(self.scan(view, setup)) if item.name == name), None)
        return costs.set_subagent_model(Survey(view, setup), agent, model) if agent else None

    def slim_subagent(
        self,
        view: View,
        setup: Setup,
        agent: Item,
        used: Collection[str] | None = None,
        instructions: bool = True,
        unloaded: Collection[str] = (),
    ) -> Amendment | None:
        return costs.slim_subagent(Survey(view, setup), agent, used, instructions, unloaded)

    def add_rule(self, view: View, setup: Setup, name: str, text: str) -> Amendment | None:
        path = paths.config_dir(setup.machine) / "rules" / f"{name}.md"
        edit = SetContent(Target(path), f"{text.strip()}\n")
        return None if view.is_file(path) else Amendment(f"Add the rule {name}", (edit,), everywhere=True)

    def on_demand_forms(self) -> tuple[str, ...]:
        return SKILL_FORM, _RULE

    def on_demand_file(
        self, setup: Setup, source: Item, form: str, name: str, description: str, globs: tuple[str, ...]
    ) -> tuple[Path, str]:
        if form == SKILL_FORM:
            return super().on_demand_file(setup, source, form, name, description, globs)
        if not Page({"paths": list(globs)}, "").paths:
            raise TareError("A path-scoped rule needs a pattern that leaves some files out, such as src/**/*.ts.")
        patterns = "".join(f"  - {quoted(glob)}\n" for glob in globs)
        return self._folder_of(setup, source) / "rules" / f"{name}.md", f"---\npaths:\n{patterns}---\n\n"

    def moved_import(self, form: str, path: str, nested: Sequence[str]) -> str:
        if form == _RULE:
            return path.replace(" ", "\\ ")
        # In a skill it is a mention: looked for from the working folder, and not searched for imports of its own.
        whole = (each if each.startswith(("~/", "/")) else "${CLAUDE_SKILL_DIR}/" + each for each in (path, *nested))
        return " @".join(f'"{each}"' for each in whole)


@lru_cache(maxsize=1)
def _survey(view: View, setup: Setup) -> Survey:
    """Many switches are made over one view, and need not each read the settings."""
    return Survey(view, setup)


def _startable(baseline: Baseline) -> list[Item]:
    return startable(baseline.items, {item.id for item in sent(baseline.items) if item.kind is Kind.PLUGIN})


HOST = ClaudeCode()
