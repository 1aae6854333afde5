"""What a host's `trial` module offers, as `TRIAL`, so that an experiment's tasks can be run in a copy of a setup."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from tare.core.formats.view import View
from tare.core.model.baseline import Baseline
from tare.core.model.items import Item
from tare.core.model.machine import Machine, Setup
from tare.core.model.progress import Progress


@dataclass(frozen=True)
class Variant:
    """A setup with the files as `view` has them, which differ from the disk at `edited`.

    `denials` are the settings that keep unapproved servers from starting, and `denied` their names.
    """

    setup: Setup
    view: View
    edited: tuple[Path, ...]
    baseline: Baseline
    denials: dict[str, list[object]]
    denied: tuple[str, ...]


class Comparison(Protocol):
    @property
    def arms(self) -> Sequence[Variant]: ...


class Result(NamedTuple):
    """What the host says of a run at its end. `denied` counts the tool calls that it refused."""

    dollars: float
    duration_ms: int | None
    denied: int
    over_budget: bool
    error: str | None


class Staging(ABC):
    """The project and the host's configuration, copied once, so that every run starts from the same files."""

    config_dir: Path
    project: Path
    flags: list[str]
    """They only ever take permissions away."""
    machine: Machine
    """One whose history is that of the run under way."""

    @abstractmethod
    def path_of(self, item: Item) -> Path | None: ...

    @abstractmethod
    def in_copy(self, command: str) -> str:
        """A command that names the project by its path must not act on the original."""

    @abstractmethod
    def fresh(self, plan: Variant) -> AbstractContextManager[Setup]:
        """The variant in a new copy. Its machine's environment is the one to run the host in."""


class Trial(ABC):
    """It refuses, with a `TareError`, whatever would let a run do more than the user has allowed."""

    @abstractmethod
    def program(self, view: View, setup: Setup) -> Path:
        """The program to run, where the setup is safe to run it in."""

    @abstractmethod
    def variant(self, planned: Variant, name: str, effort: str | None, source: str) -> Variant:
        """With the servers denied that nobody has approved. `name` and `source`, of its changes, are for refusals."""

    @abstractmethod
    def started(self, variant: Variant) -> object:
        """A value that changes with anything that a run would start or allow."""

    @abstractmethod
    def stage(self, proposal: Comparison, scratch: Path, progress: Progress) -> Staging: ...

    @abstractmethod
    def flags(self, model: str | None, effort: str | None) -> list[str]: ...

    @abstractmethod
    def effort_sent(self, setup: Setup, baseline: Baseline, flags: list[str], progress: Progress) -> tuple[str, str]:
        """The model and the effort that a request asks for, as a recorder hears them."""

    @abstractmethod
    def arguments(self, prompt: str, dollars: float, flags: list[str]) -> list[str]: ...

    @abstractmethod
    def result(self, output: str) -> Result | None: ...
