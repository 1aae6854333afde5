import threading

import pytest
from PySide6.QtCore import QLocale, QObject, QPointF, Qt

from tare.core.model.errors import TareError
from tare.core.report.document import BarChart, LineChart, Series, Unit
from tare.gui.kit import numbers, theme
from tare.gui.kit.chart import ChartView
from tare.gui.kit.jobs import Job
from tare.gui.kit.table import EVERY_ROW, Column, Table
from tests.support.gui import settle


def test_numbers_follow_the_locale():
    usual = QLocale()
    QLocale.setDefault(QLocale("de_DE"))
    try:
        assert (numbers.count(28358), numbers.compact(13_133_470), numbers.count(None)) == (
            "28.358",
            "13,1 M",
            "unknown",
        )
    finally:
        QLocale.setDefault(usual)


@pytest.mark.parametrize("choice", ["light", "dark"])
def test_text_has_enough_contrast(qapp, choice):
    def luminance(color):
        channels = [int(color[start : start + 2], 16) / 255 for start in (1, 3, 5)]
        linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    theme.apply(choice)
    colors = theme.colors()
    for ink in ("text", "muted", "link", "good", "warning", "danger"):
        for paper in ("card", "window", "selection"):
            low, high = sorted(luminance(getattr(colors, name)) for name in (ink, paper))
            assert high / low >= 4.5, (ink, paper)


def test_a_table_sorts_by_value_with_unknown_last(qtbot, qtmodeltester):
    table = Table("Sizes", [Column("Name", lambda row: row[0]), Column("Size", lambda row: row[1], numbers.count)])
    qtbot.addWidget(table)
    table.set_rows([("a", None), ("b", 1000), ("C", 9)])
    qtmodeltester.check(table.model())
    for order, names in ((Qt.SortOrder.AscendingOrder, "Cba"), (Qt.SortOrder.DescendingOrder, "bCa")):
        table.sortByColumn(1, order)
        assert "".join(name for name, _ in table.rows) == names


def test_a_table_has_room_for_its_widest_cell_and_its_rows(qtbot):
    columns = [Column("Name", str), Column("N", int, numbers.count)]
    table = Table("Sizes", columns, fit=EVERY_ROW)
    qtbot.addWidget(table)
    table.show()
    for rows in ([1, 2], [1, 123_456_789_012, *range(20)]):
        table.set_rows(rows)
        settle()
        assert table.columnWidth(1) >= table.sizeHintForIndex(table.model().index(1, 1)).width()
        assert table.verticalScrollBar().maximum() == 0


def test_a_job_gives_its_result_or_its_refusal_and_nothing_once_cancelled(qapp):
    owner, heard, go = QObject(), [], threading.Event()

    def refuse(progress):
        raise TareError("No.")

    Job(owner, lambda _: threading.current_thread() is threading.main_thread(), heard.append)
    settle()
    Job(owner, refuse, heard.append, heard.append)
    Job(owner, lambda _: go.wait(), heard.append).cancel()
    go.set()
    settle()
    assert heard == [False, "No."]


def test_an_unexpected_error_in_a_job_is_raised_on_the_gui_thread(qtbot):
    with qtbot.captureExceptions() as raised:
        Job(QObject(), lambda _: 1 / 0)
        settle()
    assert [kind for kind, _, _ in raised] == [ZeroDivisionError]


def test_a_chart_tells_the_values_under_the_pointer(qtbot):
    view = ChartView()
    qtbot.addWidget(view)
    view.resize(600, 300)
    view.show()
    view.set_chart(BarChart("Days", ["Mon", "Tue"], [Series("In", [1, 12_345]), Series("Out", [2, None])]))
    settle()
    place = view.plot.mapFromScene(view.plot.getViewBox().mapViewToScene(QPointF(1, 6000)))
    with qtbot.waitSignal(view.clicked) as click:
        qtbot.mouseClick(view.plot.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert view.describe(*click.args) == "Tue\nIn: 12,345"
    for empty in (BarChart("", [], []), LineChart("", [Series("None", [None], x=[3])], unit=Unit.MONEY)):
        view.set_chart(empty)
        assert not view.grab().isNull()


def test_marks_too_close_for_a_name_each_share_one(qtbot):
    view = ChartView()
    qtbot.addWidget(view)
    view.resize(600, 300)
    view.show()
    marks = [(10, "1"), (10.01, "2"), (10.02, "3"), (30, "4")]
    view.set_chart(LineChart("", [Series("Size", [1, 2], x=[0, 40])]), marks=marks)
    settle()
    names = [line.label.toPlainText() for line in view.plot.getPlotItem().items if hasattr(line, "label")]
    assert names == ["1–3", "", "", "4"]
