"""Saved experiments, one file each, and the collection of self-reports."""

import json
import secrets
import time
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, convert
from msgspec.structs import replace

from tare.core.experiments.model import Experiment
from tare.core.experiments.self_reports.model import SelfReport
from tare.core.formats import stored
from tare.core.model.baseline import Problem
from tare.core.model.edits import Syntax
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

_FORMAT = 2
_REPORTS_FORMAT = 1


class _Reports(Struct):
    runs: list[SelfReport]


def as_text(experiment: Experiment) -> str:
    return stored.dump(experiment, _FORMAT, Syntax.JSON).decode()


def from_text(text: str) -> Experiment:
    return convert(json.loads(text), Experiment, dec_hook=lambda wanted, value: wanted(value))


class Store:
    def __init__(self, machine: Machine) -> None:
        self._folder = machine.data_dir / "experiments"
        self._reports = machine.data_dir / "self-reports.json"

    def experiments(self) -> tuple[list[Experiment], list[Problem]]:
        """The newest first. A file that cannot be read is named and left alone."""
        found, problems = [], []
        for path in sorted(self._folder.glob("*.json"), reverse=True):
            try:
                if experiment := stored.load(path, Experiment, _FORMAT):
                    found.append(replace(experiment, id=path.stem))
            except Unreadable as error:
                problems.append(Problem(path, f"{error.reason}."))
        return found, problems

    def save(self, experiment: Experiment) -> Experiment:
        """A new experiment comes back with its id."""
        if not experiment.id:
            experiment = replace(experiment, id=f"{time.time_ns() // 10**6}-{secrets.token_hex(3)}")
        stored.save(self._path(experiment), experiment, _FORMAT)
        return experiment

    def delete(self, experiment: Experiment) -> None:
        self._path(experiment).unlink(missing_ok=True)

    def reports(self) -> list[SelfReport]:
        saved = stored.load(self._reports, _Reports, _REPORTS_FORMAT)
        return saved.runs if saved else []

    def save_reports(self, reports: Sequence[SelfReport]) -> None:
        self.reports()  # Raises rather than write over a file that cannot be read.
        stored.save(self._reports, _Reports(list(reports)), _REPORTS_FORMAT)

    def _path(self, experiment: Experiment) -> Path:
        return self._folder / f"{experiment.id}.json"
