"""The figures, charts and tables of Cursor's self-reports."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from tare.core.experiments.self_reports import document
from tare.core.experiments.self_reports.analysis import Analysis
from tare.gui.kit.cards import Card, Tile
from tare.gui.kit.chart import ChartView
from tare.gui.kit.layout import GAP, STRETCH, column, holding, row
from tare.gui.kit.text import button
from tare.gui.pages.experiments.parts import Notes, Sheet, chart_height

_STRETCHED = {"Runs": (1,), "Pairs": (1, 2), "Families": (0,), "Rankings": (1, 2, 3, 4)}
_CAPTIONS = {
    "Runs": "Runs that did not finish are listed, and left out of every sum.",
    "Pairs": "Two runs of the same task. These are the figures that compare fairly.",
    "Families": "By the model that answered.",
    "Rankings": "Lowest first. Families are ranked by their mean.",
}


class ReportResults(QWidget):
    remove_asked = Signal(list)

    def __init__(self) -> None:
        super().__init__()
        self.tiles = [Tile(figure.label) for figure in document.headlines(Analysis([]))]
        self.time, self.tokens, self.notes, self.flags = ChartView(), ChartView(), Notes(), Notes()
        self.sheets = {title: Sheet(title) for title in document.TABLES}
        self.remove = button("Remove selected", lambda: self.remove_asked.emit(self.sheets["Runs"].chosen), "link")
        self._cards = {
            title: Card(sheet, title=title, caption=_CAPTIONS[title], actions=(self.remove,) if title == "Runs" else ())
            for title, sheet in self.sheets.items()
        }
        time_card = Card((self.time, 1), title="Where the time went", caption="In seconds.")
        token_card = Card((self.tokens, 1), title="Tokens", caption="As each agent estimated them.")
        self._charts = holding(row((time_card, 1), (token_card, 1), gap=GAP))
        notes = Card(self.notes, STRETCH, title="Before you rely on this")
        results = column(
            row(*((tile, 1) for tile in self.tiles), gap=GAP),
            self._charts,
            row((notes, 1), (Card(self.flags, STRETCH, title="Figures that do not add up"), 1), gap=GAP),
            *self._cards.values(),
            STRETCH,
        )
        self.setLayout(results)

    def set_analysis(self, analysis: Analysis) -> None:
        for tile, figure in zip(self.tiles, document.headlines(analysis), strict=True):
            tile.set(figure.value, figure.note)
        self._charts.setVisible(bool(analysis.finished.runs))
        self.time.set_height(chart_height(len(analysis.finished.runs), 25))
        self.time.set_chart(document.time_chart(analysis))
        self.tokens.set_chart(document.token_chart(analysis))
        self.notes.set_notes([("info", warning) for warning in analysis.warnings])
        flags = [("warning", line) for line in document.flag_lines(analysis)]
        self.flags.set_notes(flags or [("good", "Each run's tokens, parts and timestamps agree with each other.")])
        runs = analysis.runs
        tones = ["danger" if not run.ok else "warning" if run.flags or run.fell_back else "muted" for run in runs]
        for title, make in document.TABLES.items():
            table = make(analysis)
            self._cards[title].setVisible(bool(table.rows))
            self.sheets[title].set_table(table, tones if title == "Runs" else (), _STRETCHED[title])
        self.remove.setEnabled(False)
        self.sheets["Runs"].table.selected.connect(lambda: self.remove.setEnabled(bool(self.sheets["Runs"].chosen)))
