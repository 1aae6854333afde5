"""The part of the host protocol that is the same for every host."""

from abc import abstractmethod
from contextlib import suppress
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.kit.rewriting import quoted
from tare.core.hosts.kit.survey import Survey
from tare.core.hosts.kit.untyped import table
from tare.core.hosts.protocol import Host
from tare.core.model.baseline import Baseline
from tare.core.model.edits import Syntax
from tare.core.model.errors import TareError, Unreadable
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item, Scope
from tare.core.model.machine import Setup

SKILL_FORM = "Skill"


class SurveyedHost(Host):
    """A host fills a survey. It gives each item its switch there, or else works that out from the item in `switch`."""

    project_folder = ""
    """Where a project keeps the host's files, such as `.codex`. The user's are in the first of `config_paths`."""

    @abstractmethod
    def _fill(self, survey: Survey) -> Baseline: ...

    def scan(self, view: View, setup: Setup) -> Baseline:
        return view.remember(_surveyed, self, setup)[1]

    def switch(self, view: View, setup: Setup, item: Item, state: State, reach: Reach) -> Amendment:
        # How to switch off what is on does not hang on the plan's other switches, so one survey serves them all.
        survey = view.on_disk.remember(_surveyed, self, setup)[0]
        found = survey.items.get(item.id)
        if not (state is State.OFF and found and found.enabled and found.state is State.ON):
            survey = view.remember(_surveyed, self, setup)[0]
        if item.id not in survey.switchers:
            reason = item.lock or ""
            raise TareError(f"{item.name} cannot be switched together with the other changes. {reason}".strip())
        return survey.switchers[item.id](state, reach)

    def on_demand_forms(self) -> tuple[str, ...]:
        return (SKILL_FORM,) if self.project_folder else ()

    def on_demand_file(
        self, setup: Setup, source: Item, form: str, name: str, description: str, globs: tuple[str, ...]
    ) -> tuple[Path, str]:
        fields = f"name: {quoted(name)}\ndescription: {quoted(' '.join(description.split()))}\n"
        return self._folder_of(setup, source) / "skills" / name / "SKILL.md", f"---\n{fields}---\n\n"

    def _folder_of(self, setup: Setup, item: Item) -> Path:
        return self.config_paths(setup)[0] if item.scope is Scope.USER else setup.project / self.project_folder


def _surveyed(view: View, host: SurveyedHost, setup: Setup) -> tuple[Survey, Baseline]:
    survey = Survey(view, setup)
    return survey, host._fill(survey)


def listed_projects(view: View, path: Path, syntax: Syntax = Syntax.JSON) -> list[Path]:
    """The folders that are the keys of a file's `projects`."""
    with suppress(Unreadable):
        folders = map(Path, table(view.document(path, syntax), "projects"))
        return [folder for folder in folders if folder.is_absolute() and view.is_dir(folder)]
    return []
