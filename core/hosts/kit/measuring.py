"""Measures a host's own text by running it on small sample setups."""

import os
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from tare.core.hosts.kit.fixed_sizes import Size, Sizes, sized, write_shipped
from tare.core.hosts.kit.launching import Pieces, printed, sample_home
from tare.core.model.errors import TareError
from tare.core.model.machine import Mode
from tare.core.model.progress import Progress


@dataclass
class Measurer(ABC):
    """An installed host. `env` is all that it inherits."""

    path: Path
    env: Mapping[str, str]
    progress: Progress = field(default_factory=Progress)
    title: ClassVar[str]
    version_pattern: ClassVar[str] = r"\d+\.\d+\S*"

    @abstractmethod
    def measure(self, model: str, mode: Mode) -> Sizes: ...

    @abstractmethod
    def _pieces(self, home: Path, project: Path, mode: Mode, model: str) -> Pieces:
        """Of the first request that it sends from there."""

    @abstractmethod
    def _shipped_models(self) -> Iterable[str]: ...

    @cached_property
    def version(self) -> str:
        if found := re.search(self.version_pattern, self._output("--version")):
            return found[found.lastindex or 0]
        raise TareError(f"{self.path} does not say which version of {self.title} it is.")

    @classmethod
    def ship(cls, host_id: str) -> None:
        """Writes the sizes that ship with Tare, from the program that the command line names."""
        program = cls(Path(sys.argv[1]).absolute(), {"PATH": os.environ["PATH"]})
        write_shipped(host_id, [program.measure(model, mode) for model in program._shipped_models() for mode in Mode])

    def _sample(
        self, model: str, mode: Mode, files: Mapping[str, str], with_git: bool = True
    ) -> tuple[dict[str, Size], Pieces]:
        with sample_home(files, with_git) as (home, project):
            pieces = self._pieces(home, project, mode, model)
        return sized(pieces, project, home), pieces

    def _output(self, *arguments: str) -> str:
        return printed([str(self.path), *arguments], self.env)
