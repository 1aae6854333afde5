"""One experiment's figures."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tare.core.experiments import document
from tare.core.experiments.cautions import cautions
from tare.core.experiments.model import MEASURES, Experiment, Measure, Metric, Money
from tare.core.experiments.outcome import ruled_out, scores
from tare.core.experiments.statistics import Comparison, compare, leading
from tare.core.experiments.wording import NOTHING
from tare.gui.kit import theme
from tare.gui.kit.cards import Card, Tile
from tare.gui.kit.chart import ChartView
from tare.gui.kit.layout import GAP, STRETCH, add, clear, column, row
from tare.gui.kit.text import ElidedLabel, Label, button, tip
from tare.gui.pages.experiments.parts import Notes, Sheet, chart_height

_HINTS: dict[Measure, str] = {
    Metric.WEIGHTED: "Input with each cached token counted by its price, as a share of the price of a fresh one.",
    Money.COST: "At API prices, with output and subagents.",
}


class _MetricTile(Tile):
    picked = Signal()

    def __init__(self, metric: Measure) -> None:
        super().__init__(metric.label.removesuffix(" (ms)").removeprefix("Cache-").capitalize())
        self.setToolTip(tip(_HINTS.get(metric, "")))
        self.current = False
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.remark.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.picked.emit()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.current or self.hasFocus():
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(QColor(theme.colors().accent if self.current else theme.colors().faint), 2))
                painter.drawRoundedRect(self.rect().adjusted(1, 1, -1, -1), 9, 9)


class Results(QWidget):
    """A click on a metric's tile shows that metric below."""

    remove_asked = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self._experiment = Experiment("")
        self._comparisons: dict[Measure, Comparison] = {}
        self._metric: Measure | None = None
        self.tiles = {metric: _MetricTile(metric) for metric in MEASURES}
        for metric, tile in self.tiles.items():
            tile.picked.connect(lambda metric=metric: self.pick(metric))
        self.medians, self.changes = ChartView(), ChartView()
        self.notes, self.tasks, self.runs = Notes(), Sheet("Tasks"), Sheet("Runs")
        self.verdict, self.sample = Label("", "title", wrap=True), Label("Sample data", "pill", tone="warning")
        self._passes = row(gap=GAP)
        self.summary = Card((self.medians, 1), title="By task", caption="The median of each arm's runs.")
        self._change_card = Card((self.changes, 1), title="Change by task")
        self._task_card = Card(self.tasks, Label(document.METHOD, "caption", wrap=True), title="Tasks")
        self.remove = button("Remove selected", lambda: self.remove_asked.emit(self.runs.chosen), "link")
        self.setLayout(
            column(
                Card(row((self.verdict, 1), self.sample), self._passes),
                row(*((tile, 1) for tile in self.tiles.values()), gap=GAP),
                row((self.summary, 3), (self._change_card, 2), gap=GAP),
                Card(self.notes, title="Before you rely on this"),
                self._task_card,
                Card(self.runs, title="Runs", actions=(self.remove,)),
                STRETCH,
            )
        )

    def set_experiment(self, experiment: Experiment) -> None:
        if experiment.id != self._experiment.id:
            self._metric = None
        self._experiment, self._comparisons = experiment, compare(experiment)
        self.sample.setVisible(experiment.sample)
        self._show_passes()
        for metric, tile in self.tiles.items():
            comparison = self._comparisons.get(metric)
            tile.setEnabled(comparison is not None)
            if comparison and comparison.paired:
                figure = document.headline(comparison)
                tile.set(
                    figure.value, figure.note, self._tone(comparison.mean_change, comparison.within_noise is False)
                )
            else:
                tile.set(NOTHING, "not in both arms" if comparison else "not recorded", "muted")
        self.runs.set_table(document.run_table(experiment), ["muted"] * len(experiment.runs), stretch=(0, -2, -1))
        self.remove.setEnabled(False)
        self.runs.table.selected.connect(lambda: self.remove.setEnabled(bool(self.runs.chosen)))
        lead = leading(self._comparisons) or next(iter(self._comparisons.values()), None)
        self.pick(self._metric if self._metric in self._comparisons else lead.metric if lead else None)

    def pick(self, metric: Measure | None) -> None:
        self._metric, experiment = metric, self._experiment
        comparison = self._comparisons[metric] if metric else None
        for each, tile in self.tiles.items():
            tile.current = each is metric
            tile.update()
        self.verdict.setText(document.verdict(experiment, comparison))
        notes = [("warning", caution.message) for caution in cautions(experiment, comparison)]
        self.notes.set_notes(notes or [("good", document.NO_CAUTIONS)])
        for part in (self.summary, self._task_card):
            part.setVisible(comparison is not None)
        self._change_card.setVisible(bool(comparison and comparison.paired))
        if comparison is None:
            return
        self.medians.set_height(chart_height(len(comparison.tasks), 38))
        self.medians.set_chart(document.chart(experiment, comparison))
        self._change_card.caption.set(f"{experiment.arms[1].name} against {experiment.arms[0].name}.")
        self.changes.set_chart(document.change_chart(comparison, not any(one.behind for one in scores(experiment))))
        tones = [self._tone(task.change, not task.overlaps) for task in comparison.tasks]
        tones.append(self._tone(comparison.mean_change, comparison.within_noise is False))
        self.tasks.set_table(document.task_table(experiment, comparison), tones)

    def _show_passes(self) -> None:
        clear(self._passes)
        for arm, score in zip(self._experiment.arms, scores(self._experiment), strict=False):
            figure = document.pass_figure(score)
            name = ElidedLabel(": ".join(filter(None, (arm.name, arm.description))), "muted")
            passed = Label(figure.value, "figure", tone="danger" if score.behind else "")
            cost = Label(figure.note, "strong")
            cost.setToolTip(tip(document.PASSES))
            add(self._passes, (column(name, passed, cost, gap=2), 1))

    def _tone(self, change: float | None, certain: bool) -> str:
        if not (change and certain) or ruled_out(self._experiment, change):
            return ""
        return "good" if change < 0 else "danger"
