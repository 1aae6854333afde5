"""What Tare needs to know of a host."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path

from tare.core.formats.view import View
from tare.core.model.baseline import Baseline, Notice
from tare.core.model.edits import Edit
from tare.core.model.intents import Amendment, Reach, State
from tare.core.model.items import Item
from tare.core.model.machine import Machine, Setup


class Host(ABC):
    """A host reads only through the view, runs nothing and writes nothing: it names edits, and `changes` makes them."""

    id: str
    title: str
    takes_effect: str
    """One sentence on when a change is felt."""
    models: tuple[str, ...] = ()
    process_names: tuple[str, ...] = ()
    """In lower case. Looked for before an amendment with `needs_closed` is written."""
    has_projects = True
    forms_with_globs: tuple[str, ...] = ()
    """Those of `on_demand_forms` that are loaded for files that match a pattern."""
    weighs_subagents = False
    """Whether `scan` honours `Setup.agent`."""
    adds_folders = False
    """Whether `scan` honours `Setup.added_folders`."""
    repeatable = False
    """Whether `installed` and `scan` learn all that they know through a view or the questions of `formats.disk`."""

    @abstractmethod
    def installed(self, machine: Machine) -> bool: ...

    @abstractmethod
    def projects(self, view: View, machine: Machine) -> list[Path]:
        """The folders that the host has been used in."""

    @abstractmethod
    def config_paths(self, setup: Setup) -> tuple[Path, ...]:
        """The host's own folders and files. Tare writes nowhere but there and in the project."""

    @abstractmethod
    def scan(self, view: View, setup: Setup) -> Baseline:
        """Every item, on or off, not yet weighed. A bad file becomes a problem; the rest still loads.

        An id is `kind:scope:name`, the same whether the item is on or off, and free of machine paths where it can be.
        This runs at every tick, so slow steps belong in `view.remember`.
        """

    @abstractmethod
    def switch(self, view: View, setup: Setup, item: Item, state: State, reach: Reach) -> Amendment:
        """The edits that bring an unlocked item to `state`, or a `TareError` that says why none can.

        What Tare itself switched off is put back from the journal, so `State.ON` is asked only for others' switches.
        """

    def subagents(self, baseline: Baseline) -> tuple[str, ...]:
        """The names that `Setup.agent` takes in the conversation that has this baseline."""
        return ()

    def owns_program(self, exe: str) -> bool:
        """Tells the host from another program of the same name, by its path."""
        return True

    def restores_itself(self, item: Item) -> bool:
        """Whether `switch` puts the item back more exactly than the journal could."""
        return False

    def notices(self, view: View, setup: Setup, baseline: Baseline, held: Collection[str]) -> list[Notice]:
        """For Status, which offers each with one click. `held` are the ids that Tare has switched off or hidden."""
        return []

    def upkeep(self, view: View, setup: Setup, made: Sequence[Edit]) -> Amendment | None:
        """What must follow from the edits `made` by a plan or an undo, worked out from the files as they then are."""
        return None

    def page_in_copy(self, path: Path, content: bytes, state: State) -> bytes:
        """What a copy (`formats.copies`) holds in place of a page that is switched to `state`."""
        raise NotImplementedError(path)

    def comes_back(self, item_id: str) -> bool:
        """Whether the host itself undoes that item's switch in time, so that its saving is never promised."""
        return False

    def before_write(self, view: View, setup: Setup) -> None:  # noqa: B027
        """A last chance to copy into Tare's cache what the host will forget once the change is made."""

    def defer(self, view: View, setup: Setup, item: Item) -> Amendment | None:
        """Edits that stop a server's schemas from being sent in full, where they are and need not be."""
        return None

    def compaction_window(self, view: View, setup: Setup) -> int | None:
        """The context size that the user has set for compacting a conversation."""
        return None

    def set_compaction_window(self, view: View, setup: Setup, tokens: int | None) -> Amendment | None:
        """None where the host has no such setting."""
        return None

    def cache_lifetime(self, view: View, setup: Setup, subagents: bool) -> int | None:
        """In seconds, where the user has set one for the conversation, or for its subagents."""
        return None

    def set_cache_lifetime(self, view: View, setup: Setup, subagents: bool, seconds: int) -> Amendment | None:
        """None where the host has no such setting."""
        return None

    def cheaper_models(self, view: View, setup: Setup, model: str) -> list[tuple[str, str]]:
        """What a subagent could run on instead, the dearest first: each as it is written, and by its full id."""
        return []

    def set_subagent_model(self, view: View, setup: Setup, name: str, model: str) -> Amendment | None:
        """None where that subagent cannot be moved."""
        return None

    def slim_subagent(
        self,
        view: View,
        setup: Setup,
        agent: Item,
        used: Collection[str] | None = None,
        instructions: bool = True,
        unloaded: Collection[str] = (),
    ) -> Amendment | None:
        """Edits that leave one of the user's subagents only the `used` tools, no `instructions`, or none of the
        `unloaded` skills from the start. None where none of that can be done, or all of it is done already.
        """
        return None

    def add_rule(self, view: View, setup: Setup, name: str, text: str) -> Amendment | None:
        """Edits that send the text with every request, in every project."""
        return None

    def on_demand_forms(self) -> tuple[str, ...]:
        """The kinds of file, by title, that text can be moved to so that it is no longer always sent."""
        return ()

    def on_demand_file(
        self, setup: Setup, source: Item, form: str, name: str, description: str, globs: tuple[str, ...]
    ) -> tuple[Path, str]:
        """The path and header of a new file of that form, in the same scope as `source`."""
        raise NotImplementedError(form)

    def moved_import(self, form: str, path: str, nested: Sequence[str]) -> str | None:
        """What follows `@` in a new file of that form, to import `path` and so the files that it imports in turn.

        Paths are relative to the new file's folder, absolute, or start with `~/`. None where the host has no imports.
        """
        return None
