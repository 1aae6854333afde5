"""A made-up host with one of each kind of item: the least that the kit asks for. The contract suite runs over it."""

from dataclasses import dataclass

from tare.core.hosts.kit import yaml_header
from tare.core.hosts.kit.hooks import add_hooks
from tare.core.hosts.kit.host import SurveyedHost, listed_projects
from tare.core.hosts.kit.items import file_item
from tare.core.hosts.kit.layers import Layer, Layers
from tare.core.hosts.kit.paths import folders_down_to
from tare.core.hosts.kit.renaming import by_renaming, named_files
from tare.core.hosts.kit.servers import asked, rendered_tools, started, tool_item
from tare.core.hosts.kit.shelves import Place, Shelf, Skipped, files_ending, skills_below
from tare.core.hosts.kit.untyped import compact, string, table
from tare.core.model.intents import Reach
from tare.core.model.items import Kind, Scope


@dataclass(frozen=True)
class Settings(Layers):
    layers: tuple[Layer, ...]

    def target(self, reach):
        return self.layers[reach is Reach.PROJECT]


def read(view, place, path, kind):
    fields, body = yaml_header.read_page(view.text(path) or "")
    if not (name := string(fields.get("name"))):
        raise Skipped("it has no name")
    return place.item(view, kind, name, path, text=f"- {name}: {fields.get('description')}\n", on_demand_text=body)


SHELVES = {
    Kind.SKILL: Shelf(skills_below(1), read, "Sample skips this skill", once=True),
    Kind.AGENT: Shelf(files_ending(".md"), read, "Sample skips this subagent"),
}


class Sample(SurveyedHost):
    id = "sample"
    title = "Sample"
    project_folder = ".sample"
    takes_effect = "It takes effect when you next start Sample."

    def installed(self, machine):
        return (machine.home / ".sample").is_dir()

    def projects(self, view, machine):
        return listed_projects(view, machine.home / ".sample/settings.json")

    def config_paths(self, setup):
        return setup.machine.home / ".sample", setup.machine.home / ".agents"

    def _fill(self, survey):
        view, setup = survey.view, survey.setup
        homes = {setup.machine.home: Scope.USER, setup.project: Scope.PROJECT}
        settings = Settings(tuple(Layer.read(survey, home / ".sample/settings.json", homes[home]) for home in homes))
        for folder, name, path in named_files(view, folders_down_to(view, setup.project, (".git",)), ("AGENTS.md",)):
            with survey.reading():
                item = file_item(view, Kind.RULE, Scope.PROJECT, name, path, text=view.text(path))
                survey.add(item, by_renaming(folder / name, everywhere=False))
        for kind, shelf in SHELVES.items():
            places = [Place(home / own / f"{kind}s", homes[home]) for home in homes for own in (".sample", ".agents")]
            for item in shelf.gather(view, places, survey, kind):
                settings.excludable(survey, item, "disabled", kind, wins="last")
        for layer in settings.layers:
            add_hooks(survey, layer.get("hooks"), layer.path, layer.scope)
            for name, entry in table(layer.get("servers")).items():
                item = file_item(view, Kind.MCP_SERVER, layer.scope, name, layer.path)
                item_id = settings.excludable(survey, item, "disabled", "servers", wins="last")
                if listing := asked(survey, server := started(item_id, name, table(entry), setup.project)):
                    survey.change(item_id, text=listing.instructions)
                    for tool, text in view.remember(rendered_tools, setup.machine, server, compact).items():
                        settings.feature(survey, tool_item(survey.items[item_id], tool, text=text), "tools", name, tool)
        return survey.baseline(self.id, "gpt-5.5", 200_000)


HOST = Sample()
