"""Actions piling up over a view."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from tare.core.changes import git, steps
from tare.core.changes.journal import Action, Journal
from tare.core.formats.view import View
from tare.core.model.edits import Rename
from tare.core.model.errors import Conflict
from tare.core.model.intents import Amendment, State


@dataclass(frozen=True)
class Draft:
    view: View
    actions: tuple[Action, ...] = ()

    def amended(self, amendment: Amendment, action: Action) -> "Draft":
        """`action` says what the amendment is for; its steps are filled in here."""
        view, made = steps.make(self.view, amendment.edits)
        if not made:
            return self
        action = replace(
            action,
            steps=made,
            everywhere=amendment.everywhere,
            needs_closed=amendment.needs_closed,
            cautions=amendment.cautions,
        )
        draft = Draft(view, (*self.actions, action))
        for path in amendment.personal:
            if view.is_file(path) and not self.view.is_file(path):
                draft = draft._excluding(path, action.project)
        for edit in amendment.edits:
            if isinstance(edit, Rename) and view.on_disk.remember(git.is_ignored, edit.target.path):
                draft = draft._excluding(edit.to, action.project)
        return draft

    def lifted(self, action: Action, title: str, state: State | None = None, *, yielding: bool = False) -> "Draft":
        """Raises `Conflict` where someone has since overridden the action. If `yielding`, it is let go untouched."""
        try:
            view, made = steps.take_back(self.view, action.steps)
        except Conflict:
            if not yielding:
                raise
            view, made = self.view, ()
        lifter = Action(
            title=title,
            steps=made,
            project=action.project,
            reach=action.reach,
            everywhere=action.everywhere,
            item_id=action.item_id,
            subject=action.subject,
            state=state,
            previous=action.state,
            lifts=action.id,
            own=True,
            needs_closed=action.needs_closed,
        )
        return Draft(view, (*self.actions, lifter))

    def tidied(self, journal: Journal) -> "Draft":
        """Clears away what Tare made and these actions have emptied, though an earlier change may have made it."""
        emptied = {step.target: action.project for action in self.actions if action.own for step in action.steps}
        if not emptied:
            return self
        draft = self
        view, made = steps.make(self.view, tuple(edit for edit in journal.containers_made if edit.target in emptied))
        if made:
            action = Action(title="Clear away what is empty", steps=made, project=emptied[made[0].target], own=True)
            draft = Draft(view, (*self.actions, action))
        gone = {target.path for target in emptied if not view.is_file(target.path)}
        for _, action in journal.standing.values():
            if action.serves in gone and all(other.lifts != action.id for other in draft.actions):
                draft = draft.lifted(action, "Remove its line from git's exclude list", yielding=True)
        return draft

    def _excluding(self, path: Path, project: Path) -> "Draft":
        line = self.view.remember(git.exclusion, self.view.real(path.parent) / path.name)
        view, made = steps.make(self.view, (line,) if line else ())
        action = Action(title=f"Keep {path.name} out of git", steps=made, project=project, serves=path)
        return Draft(view, (*self.actions, action)) if made else self
