import threading
from unittest import mock

import pytest

from tare.core.costs.figures import money, percent
from tare.core.history.history import History
from tare.core.preferences import load_preferences
from tare.core.week import Week
from tare.gui.launch import Request
from tare.gui.pages.baseline.model import Field
from tare.gui.window import MainWindow
from tests.support import setups
from tests.support.gui import click, dialog, open_window, settle, texts, tick, wait_until


def parts(window):
    return window, window.workspace.pages["baseline"], window.workspace.session


@pytest.mark.parametrize("host", ["claude-code", "cursor", "codex", "gemini"])
def test_a_first_launch_shows_money_with_no_history(qtbot, project, host):
    _, page, _ = parts(open_window(project, host, qtbot=qtbot))
    assert page.projection.week.text().startswith("$")
    assert "A guess" in page.projection.source.text()


def test_an_unlisted_model_gets_its_familys_price_marked_as_assumed(qtbot, home, project):
    setups.claude_setup(home, project)
    window, page, session = parts(open_window(project, qtbot=qtbot))
    assert "assumed" not in texts(page.projection)
    window.workspace.pickers._change(model="claude-opus-9")
    settle()
    assert "assumed price" in texts(page.projection)
    price = session.week.price
    click(page.projection, "Price…")
    assert price.assumed_from in dialog().text.text() and dialog().rates["input"].value() == price.input
    dialog().rates["input"].setValue(price.input + 1)
    click(dialog(), "Save")
    assert "assumed" not in texts(page.projection)
    click(page.projection, "Price…")
    click(dialog(), f"Assume that of {price.assumed_from}")
    assert session.week.price == price


def test_no_weekly_figure_shows_before_history_is_read(qtbot, machine, home, project):
    setups.claude_setup(home, project)
    gate, load = threading.Event(), History.load
    with mock.patch.object(History, "load", lambda *args, **more: gate.wait(60) and load(*args, **more)):
        window = MainWindow(machine, Request(None, project))
        qtbot.addWidget(window)
        window.show()
        wait_until(lambda: window.workspace and window.workspace.session.outlook.loaded)
        page = window.workspace.pages["baseline"]
        wait_until(page.isVisible)
        said, cell = texts(page.projection), page.tree.rows.index_of("/user", Field.WEEK).data()
        gate.set()
        settle()
    assert "Reading history" in said and "$" not in said + cell
    assert "$" in page.projection.week.text() and "$" in page.tree.rows.index_of("/user", Field.WEEK).data()


def test_the_saving_is_the_weeks_and_the_user_chooses_what_leads(qtbot):
    window, page, session = parts(open_window(qtbot=qtbot, demo=True))
    tick(window, "mcp_server:user:wiki")
    weekly = Week(session.bench, session.history.history).of_plan(session.plan)
    dollars, work = f"{money(weekly.dollars)} a week", f"{percent(weekly.more_work)} more work"
    assert session.weekly == weekly
    assert page.projection.week.text() == dollars and work in page.projection.other.text()
    click(page.projection, "Plan")
    assert page.projection.week.text() == work and dollars in page.projection.other.text()
    assert load_preferences(session.machine).lead == "plan"
