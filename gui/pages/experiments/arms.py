"""The half of the page that holds A/B experiments."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QStackedWidget, QWidget

from tare.core.advice.profiles import profile_names
from tare.core.experiments import document
from tare.core.experiments.model import Experiment, Run
from tare.core.experiments.pricing import priced
from tare.core.experiments.reading import Found, read_files
from tare.core.experiments.starting import HOST_ID, suggested
from tare.core.experiments.store import Store
from tare.core.history.history import History
from tare.core.model.errors import TareError
from tare.core.model.intents import Intent
from tare.core.report.document import Document, Section
from tare.gui.kit import numbers, steps
from tare.gui.kit.cards import Banner, Card, EmptyState
from tare.gui.kit.dialogs import choose_files, confirm
from tare.gui.kit.jobs import Job, JobBar
from tare.gui.kit.layout import column, holding, row, scrolling
from tare.gui.kit.steps import Steps
from tare.gui.kit.text import button
from tare.gui.pages.experiments.editor import Editor
from tare.gui.pages.experiments.parts import (
    BESIDE_SCROLL_BAR,
    FILTERS,
    PasteDialog,
    failures_in,
    menu_button,
    with_problems,
)
from tare.gui.pages.experiments.picker import Picker
from tare.gui.pages.experiments.results import Results
from tare.gui.pages.experiments.running import RunDialog
from tare.gui.session import Session


class Experiments(QWidget):
    changed = Signal()

    def __init__(self, session: Session, results: Results) -> None:
        super().__init__()
        self._session, self._machine, self._store = session, session.machine, Store(session.machine)
        self._pricing: Job | None = None
        self.said, self.progress, self.results = Banner(closable=True), JobBar(), results
        self._saved, problems = self._store.experiments()
        self.chooser = QComboBox()
        self.chooser.setAccessibleName("Experiment")
        self.chooser.setFixedWidth(220)
        manage = menu_button("Manage", ("Edit…", self.edit), ("New…", self.new), ("Delete…", self.ask_to_delete))
        sources = (("From history…", self.pick), ("Import files…", self.choose), ("Paste…", self.paste))
        run = button("Run tasks…", self.propose, "primary")
        self.tools = holding(row(self.chooser, manage, menu_button("Add runs", *sources), run))
        start = EmptyState(
            "Did the change really save tokens?",
            "A saving can cost more overall, if the agent then needs more turns or gets less right. Do the same tasks "
            "with and without a change, and compare what they cost and how many passed.",
            button("New experiment", self.new, "primary"),
            button("Import runs…", self.choose),
            icon="experiments",
        )
        self._waiting = EmptyState(
            "",
            "",
            button("Run tasks…", self.propose, "primary"),
            button("From history…", self.pick),
            button("Import…", self.choose),
            icon="experiments",
        )
        self._stack = QStackedWidget()
        for view in (
            Card((start, 1)),
            Card((self._waiting, 1)),
            scrolling(column(self.results, margins=BESIDE_SCROLL_BAR)),
        ):
            self._stack.addWidget(view)
        self.setLayout(column(self.said, self.progress, (self._stack, 1)))
        self.results.remove_asked.connect(self._ask_to_remove)
        self.chooser.activated.connect(self._show)
        self._list()
        if problems:
            self.said.set(*with_problems("", problems))

    @property
    def empty(self) -> bool:
        return not self._saved

    @property
    def has_runs(self) -> bool:
        return bool(self.current.runs)

    @property
    def current(self) -> Experiment:
        """A blank one while none is saved."""
        return self._saved[self.chooser.currentIndex()] if self._saved else Experiment("")

    def document(self) -> Document:
        return document.document(self.current, machine=self._machine)

    def report_sections(self) -> list[Section]:
        return [document.summary(priced(self.current, self._machine))] if self.has_runs else []

    def new(self) -> None:
        runnable = self._session.host and self._session.host.id == HOST_ID
        self.edit_draft(suggested(self._pending(), self._profiles()) if runnable else Experiment(""))

    def edit(self) -> None:
        self.edit_draft(self.current)

    def ask_to_delete(self) -> None:
        experiment = self.current

        def delete() -> None:
            with failures_in(self.said):
                self._store.delete(experiment)
                self._saved.remove(experiment)
                self.said.set("")
                self._list()

        text = f"Its tasks and {numbers.plural(len(experiment.runs), 'run')} go with it. This cannot be undone."
        confirm(self, f"Delete {experiment.name}?", text, "Delete", delete)

    def choose(self) -> None:
        choose_files(self, "Import runs", FILTERS, self.import_files)

    def import_files(self, paths: Sequence[Path]) -> None:
        def take(found: Found) -> None:
            with failures_in(self.said):
                self._take(found, paths[0].stem)

        job = Job(self, lambda _: read_files(paths), take, lambda message: self.said.set(message, "danger"))
        self.progress.follow(job, "Reading…")

    def paste(self) -> None:
        text = "Paste CSV, JSON or cells from a spreadsheet, with a row for each run."
        example = "task,arm,input,cache_write,cache_read,output,turns,duration_ms"
        PasteDialog(self, "Paste runs", text, example, lambda found: self._take(found, "Pasted runs")).open()

    def pick(self) -> None:
        host, setup = self._session.host, self._session.setup
        if host is None:
            self.said.set("Choose a host first, so that Tare knows whose history to read.", "warning")
            return

        def offer(history: History) -> None:
            if history.conversations:
                Picker(self, history, setup.project, self.current, self._add).open()
            else:
                self.said.set(f"Tare finds no conversations of {host.title} here. Import runs instead.")

        if history := self._session.history.history:
            offer(history)
        else:
            job = Job(self, lambda progress: History.load(setup.machine, host.id, progress), offer)
            self.progress.follow(job, "Reading history…")

    def propose(self) -> None:
        dialog = RunDialog(self, self._session.setup, self.current)
        dialog.saved.connect(self._keep_in_view)
        dialog.open()

    def edit_draft(self, experiment: Experiment) -> None:
        models = self._session.host.models if self._session.host else ()
        Editor(self, experiment, self._profiles(), models, self._keep, self._pending()).open()

    def _profiles(self) -> list[str]:
        return profile_names(self._session.machine, self._session.host.id) if self._session.host else []

    def _pending(self) -> Sequence[Intent]:
        return self._session.plan.intents if self._session.plan else ()

    def _take(self, found: Found, name: str) -> None:
        if not found.runs:
            raise TareError("These are self-reports, not A/B runs. Add them under Cursor self-reports.")
        before = len(self.current.runs)
        added = len((self._add(found.runs) if self._saved else self._keep(found.experiment(name))).runs) - before
        sentence = f"Added {numbers.plural(added, 'run')}." if added else "There were no new runs."
        self.said.set(*with_problems(sentence, found.problems))

    def _add(self, runs: list[Run]) -> Experiment:
        return self._keep(self.current.with_runs(runs))

    def _ask_to_remove(self, positions: list[int]) -> None:
        def remove() -> None:
            with failures_in(self.said):
                self._keep(self.current.without_runs(positions))

        title = f"Remove {numbers.plural(len(positions), 'run')}?"
        confirm(self, title, "Runs that Tare made itself are kept nowhere else.", "Remove", remove)

    def _keep(self, experiment: Experiment) -> Experiment:
        return self._keep_in_view(self._store.save(experiment))

    def _keep_in_view(self, experiment: Experiment) -> Experiment:
        others = [each for each in self._saved if each.id != experiment.id]
        self._saved = sorted([experiment, *others], key=lambda each: each.id, reverse=True)
        self._list(self._saved.index(experiment))
        return experiment

    def _list(self, position: int = 0) -> None:
        self.chooser.clear()
        self.chooser.addItems([each.name for each in self._saved])
        self.chooser.setCurrentIndex(position)
        self._show()

    def _present(self, experiment: Experiment) -> None:
        """Out of sight: filling, laying out and painting in one go would hold the window."""
        self.results.hide()
        self.results.set_experiment(experiment)
        steps.run(self, self._bringing_in())

    def _bringing_in(self) -> Steps:
        yield from steps.laying_out(self.results)
        self.results.show()
        yield from steps.pause()

    def _show(self) -> None:
        experiment = self.current
        self._stack.setCurrentIndex(2 if experiment.runs else 1 if self._saved else 0)
        if self._pricing:
            self._pricing.cancel()
        if experiment.runs:
            self._pricing = Job(self, lambda _: priced(experiment, self._machine), self._present)
        a, b = (arm.name for arm in experiment.arms)
        tasks = f" on {numbers.plural(len(experiment.tasks), 'task')}" if experiment.tasks else ""
        self._waiting.set(
            f"{experiment.name} has no runs yet",
            f"It sets {b} against {a}{tasks}. Let Tare run the tasks "
            "through Claude Code, pick conversations that you have already had, or import a file.",
        )
        self.changed.emit()
