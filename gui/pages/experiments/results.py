"""One experiment's figures."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from tare.core.experiments import document
from tare.core.experiments.cautions import cautions
from tare.core.experiments.model import Experiment, Metric
from tare.core.experiments.statistics import Comparison, compare, leading
from tare.core.experiments.wording import NOTHING
from tare.gui.kit import theme
from tare.gui.kit.cards import Card, Tile
from tare.gui.kit.chart import ChartView
from tare.gui.kit.layout import GAP, STRETCH, column, row
from tare.gui.kit.text import Label, button
from tare.gui.pages.experiments.parts import Notes, Sheet, chart_height


class _MetricTile(Tile):
    picked = Signal()

    def __init__(self, metric: Metric) -> None:
        super().__init__(metric.label.removesuffix(" (ms)"))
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
        self._comparisons: dict[Metric, Comparison] = {}
        self._metric: Metric | None = None
        self.tiles = {metric: _MetricTile(metric) for metric in Metric}
        for metric, tile in self.tiles.items():
            tile.picked.connect(lambda metric=metric: self.pick(metric))
        self.medians, self.changes = ChartView(), ChartView()
        self.notes, self.tasks, self.runs = Notes(), Sheet("Tasks"), Sheet("Runs")
        self.summary = Card((self.medians, 1), title="Result", caption="The median of each arm's runs, by task.")
        self._change_card = Card((self.changes, 1), title="Change by task")
        self._task_card = Card(self.tasks, Label(document.METHOD, "caption", wrap=True), title="Tasks")
        self.remove = button("Remove selected", lambda: self.remove_asked.emit(self.runs.chosen), "link")
        self.setLayout(
            column(
                row(*((tile, 1) for tile in self.tiles.values()), gap=GAP),
                row((self.summary, 3), (self._change_card, 2), gap=GAP),
                Card(self.notes, title="Before you rely on this"),
                self._task_card,
                Card(self.runs, title="Runs", actions=(self.remove,)),
                STRETCH,
            )
        )

    def set_experiment(self, experiment: Experiment) -> None:
        self._experiment, self._comparisons = experiment, compare(experiment)
        for metric, tile in self.tiles.items():
            comparison = self._comparisons.get(metric)
            tile.setEnabled(comparison is not None)
            if comparison and comparison.paired:
                figure = document.headline(comparison)
                tile.set(figure.value, figure.note, _tone(comparison.mean_change, comparison.within_noise is False))
            else:
                tile.set(NOTHING, "not in both arms" if comparison else "not recorded", "muted")
        self.runs.set_table(document.run_table(experiment), ["muted"] * len(experiment.runs), stretch=(-1,))
        self.remove.setEnabled(False)
        self.runs.table.selected.connect(lambda: self.remove.setEnabled(bool(self.runs.chosen)))
        lead = leading(self._comparisons) or next(iter(self._comparisons.values()), None)
        self.pick(self._metric if self._metric in self._comparisons else lead.metric if lead else None)

    def pick(self, metric: Metric | None) -> None:
        self._metric, experiment = metric, self._experiment
        comparison = self._comparisons[metric] if metric else None
        for each, tile in self.tiles.items():
            tile.current = each is metric
            tile.update()
        self.summary.title.setText(document.verdict(experiment, comparison))
        notes = [("warning", caution.message) for caution in cautions(experiment, comparison)]
        self.notes.set_notes(notes or [("good", document.NO_CAUTIONS)])
        for part in (self.medians, self.summary.caption, self._task_card):
            part.setVisible(comparison is not None)
        self._change_card.setVisible(bool(comparison and comparison.paired))
        if comparison is None:
            return
        self.medians.set_height(chart_height(len(comparison.tasks), 38))
        self.medians.set_chart(document.chart(experiment, comparison))
        self._change_card.caption.set(f"{experiment.arms[1].name} against {experiment.arms[0].name}.")
        self.changes.set_chart(document.change_chart(comparison))
        tones = [_tone(task.change, not task.overlaps) for task in comparison.tasks]
        tones.append(_tone(comparison.mean_change, comparison.within_noise is False))
        self.tasks.set_table(document.task_table(experiment, comparison), tones)


def _tone(change: float | None, clear: bool) -> str:
    return "" if not (change and clear) else "good" if change < 0 else "danger"
