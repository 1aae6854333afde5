"""Codex behind the host protocol."""

from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts import fixed_sizes
from tare.core.hosts.codex.agents import add_agents
from tare.core.hosts.codex.builtins import UNLISTED, add_builtins, fixed_part
from tare.core.hosts.codex.config import FILE_NAME, SHAPE, Config, load
from tare.core.hosts.codex.instructions import add_instructions
from tare.core.hosts.codex.names import codex_home
from tare.core.hosts.codex.plugins import add_plugins
from tare.core.hosts.codex.servers import add_servers
from tare.core.hosts.codex.skills import add_skills
from tare.core.hosts.survey import Survey, SurveyedHost, add_hooks
from tare.core.hosts.untyped import table
from tare.core.model.baseline import Baseline, Problem
from tare.core.model.edits import Edit, Syntax
from tare.core.model.intents import Amendment
from tare.core.model.machine import Machine, Mode, Setup

_COMPACTION = "model_auto_compact_token_limit"


class Codex(SurveyedHost):
    id = "codex"
    title = "Codex"
    takes_effect = "It takes effect when you next start Codex."
    models = tuple(dict.fromkeys(sizes.model for sizes in fixed_sizes.shipped(id) if sizes.model != UNLISTED))

    def installed(self, machine: Machine) -> bool:
        return codex_home(machine).is_dir() or fixed_sizes.find_program(machine, "codex") is not None

    def projects(self, view: View, machine: Machine) -> list[Path]:
        values = Survey(view, Setup(machine, machine.home)).document(codex_home(machine) / FILE_NAME, Syntax.TOML)
        return [path for path in map(Path, table(values.get("projects"))) if path.is_absolute() and view.is_dir(path)]

    def config_paths(self, setup: Setup) -> tuple[Path, ...]:
        return (codex_home(setup.machine), setup.machine.home / ".agents")

    def compaction_window(self, view: View, setup: Setup) -> int | None:
        return load(Survey(view, setup)).count(_COMPACTION, 0) or None

    def set_compaction_window(self, view: View, setup: Setup, tokens: int | None) -> Amendment:
        config = load(Survey(view, setup))
        edits: list[Edit] = [layer.unset((_COMPACTION,)) for layer in config.layers[1:]]
        return config.amendment(
            f"Set {_COMPACTION}", config.edits((_COMPACTION,), tokens, config.user) if tokens else edits
        )

    def _skill_folder(self, setup: Setup, for_user: bool) -> Path:
        return (codex_home(setup.machine) if for_user else setup.project / ".codex") / "skills"

    def _fill(self, survey: Survey) -> Baseline:
        config = load(survey)
        fixed = fixed_part(survey, config)
        add_builtins(survey, config, fixed)
        add_instructions(survey, config, fixed)
        plugins = add_plugins(survey, config)
        add_skills(survey, config, fixed, plugins)
        add_agents(survey, config, fixed)
        add_servers(survey, config, fixed, plugins)
        parents = {item.parent for item in survey.items.values()}
        if "+plugins" in fixed and any(
            plugin.item_id in parents and survey.is_sent(plugin.item_id) for plugin in plugins
        ):
            survey.add(fixed.wrapper("plugins", "How to use plugins", fixed.size("+plugins"), "the plugins"))
        for layer in config.layers:
            survey.check_types(layer.path, layer.values, SHAPE)
            hooks_path = layer.path.with_name("hooks.json")
            add_hooks(survey, survey.document(hooks_path).get("hooks"), hooks_path, layer.scope)
            add_hooks(survey, layer.values.get("hooks"), layer.path, layer.scope)
        survey.caveats += fixed.caveats
        _qualify(survey, config)
        window = config.count("model_context_window", 0) or fixed.sizes.context_window
        return survey.baseline(self.id, fixed.model, window, fixed.version)


def _qualify(survey: Survey, config: Config) -> None:
    survey.caveats.append("Codex was measured with an API key. Apps that come with a ChatGPT account are not counted.")
    if not config.trust and survey.setup.mode is Mode.INTERACTIVE:
        survey.caveats.append("Codex will first ask whether to trust this folder. A yes changes these figures.")
    for layer in config.ignored:
        if layer.values:
            survey.problems.append(Problem(layer.path, "Codex ignores this file until you trust the project."))


HOST = Codex()
