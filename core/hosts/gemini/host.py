"""Gemini CLI behind the host protocol."""

from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.gemini.agents import add_agents
from tare.core.hosts.gemini.builtins import LEGACY, MODERN, add_builtins, fixed_part
from tare.core.hosts.gemini.instructions import Instructions
from tare.core.hosts.gemini.plugins import add_extensions
from tare.core.hosts.gemini.policies import load_policies
from tare.core.hosts.gemini.servers import Servers
from tare.core.hosts.gemini.settings import SHAPE, gemini_home, load, user_home
from tare.core.hosts.gemini.skills import add_skills
from tare.core.hosts.kit.hooks import add_hooks
from tare.core.hosts.kit.host import SurveyedHost, listed_projects
from tare.core.hosts.kit.paths import find_program
from tare.core.hosts.kit.survey import Survey
from tare.core.model.baseline import Baseline
from tare.core.model.items import Basis
from tare.core.model.machine import Machine, Mode, Setup

_ESTIMATES = "Tare has no Gemini tokenizer, so token counts are estimates made with OpenAI's o200k."
_HEADLESS = "Headless means `gemini -p` with `--approval-mode yolo`. Plain `-p` sends fewer tools, and no MCP tools."
_NOT_FOLLOWED = "Tare does not follow `context.includeDirectories`, or `context.importFormat` set to `flat`."
_NOT_ANSWERED = "Gemini CLI will first ask whether to trust this folder. These figures are for a yes."
_UNTRUSTED = "Gemini CLI does not trust this folder, so it loads no MCP servers and none of the project's own files."


class Gemini(SurveyedHost):
    id = "gemini"
    title = "Gemini CLI"
    project_folder = ".gemini"
    takes_effect = "It takes effect when you next start Gemini CLI."
    models = (MODERN, "gemini-3.5-flash", "gemini-3.1-pro-preview", LEGACY)

    def installed(self, machine: Machine) -> bool:
        # Other programs of Google's keep a `.gemini` folder too, but not these files.
        files = (gemini_home(machine) / name for name in ("settings.json", "projects.json"))
        return any(path.exists() for path in files) or find_program(machine, "gemini") is not None

    def projects(self, view: View, machine: Machine) -> list[Path]:
        return listed_projects(view, gemini_home(machine) / "projects.json")

    def config_paths(self, setup: Setup) -> tuple[Path, ...]:
        return (gemini_home(setup.machine), user_home(setup.machine) / ".agents")

    def _fill(self, survey: Survey) -> Baseline:
        settings = load(survey)
        fixed = fixed_part(survey, settings)
        extensions = add_extensions(survey, settings)
        policies = load_policies(survey, settings, extensions)
        add_builtins(survey, settings, fixed, policies)
        instructions = Instructions(survey, settings)
        instructions.add_files(extensions)
        add_skills(survey, settings, fixed, extensions)
        add_agents(survey, settings, fixed, extensions)
        servers = Servers(survey, settings, fixed, policies)
        servers.add_all(extensions)
        if servers.has_instructions:
            instructions.sections.add("project")
        instructions.add_frames(fixed)
        settings.check(survey, SHAPE)
        for layer in settings.layers:
            add_hooks(survey, layer.values.get("hooks"), layer.path, layer.scope)
        for item_id in [item.id for item in survey.items.values() if item.basis is Basis.COUNTED]:
            survey.change(item_id, basis=Basis.ESTIMATED)
        survey.caveats += [_ESTIMATES, _HEADLESS] if survey.setup.mode is Mode.HEADLESS else [_ESTIMATES]
        if not settings.trusted:
            survey.caveats.append(_NOT_ANSWERED if settings.loads_project else _UNTRUSTED)
        if settings.get("context", "includeDirectories") or settings.get("context", "importFormat") == "flat":
            survey.caveats.append(_NOT_FOLLOWED)
        return fixed.baseline(survey, self.id)


HOST = Gemini()
