import sys

import pytest
from msgspec.structs import replace

from tare.core.experiments.store import Store
from tare.core.probe.messages import Reply, is_turn
from tests.support.gui import click, dialog, open_page, open_window, texts, wait_until
from tests.support.paid_runs import EXPERIMENT, billing, furnish


@pytest.fixture
def open_dialog(qtbot, home, project, machine):
    furnish(home, project, {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}})
    Store(machine).save(replace(EXPERIMENT, tasks=(replace(EXPERIMENT.tasks[0], check="test -f cart.py"),)))

    def open_it():
        page = open_page(open_window(project, "claude-code", qtbot=qtbot), "experiments")
        click(page, "Run tasks…")
        return page, dialog()

    return open_it


def test_nothing_starts_without_a_yes_to_these_very_figures(open_dialog, monkeypatch):
    monkeypatch.setenv("TARE_CLAUDE", sys.executable)  # It is never started.
    _, asking = open_dialog()
    assert [effect.name for effect in asking.effects.rows] == ["Stop"]
    assert asking.checks.isVisible() and "test -f cart.py" in asking.checks.toPlainText()
    assert "Up to 6 runs, on your account, for at most $5.00" in texts(asking)
    assert not asking.start.isEnabled()
    click(asking.consent)
    assert asking.start.isEnabled()
    asking.dollars.setValue(50)
    assert "at most $50.00" in texts(asking)
    assert not asking.start.isEnabled()


def test_a_refusal_is_shown_instead_of_the_form(open_dialog):
    _, asking = open_dialog()
    assert "finds no Claude Code" in texts(asking)
    assert not asking.start.isVisible()


@pytest.mark.real_host
def test_runs_reach_the_page_and_stop_ends_them(open_dialog, monkeypatch, home, project):
    with billing(monkeypatch, home, project, lambda _: Reply(usage={"input_tokens": 1000})) as recorder:
        page, asking = open_dialog()
        click(asking.consent)
        asking.start.click()
        wait_until(lambda: len(page.experiments.current.runs) == 2, 300)
        click(asking, "Stop")
    assert "Stopped" in texts(asking)
    assert sum(map(is_turn, recorder.requests)) <= 3
    assert "Lean is level with Full over 1 task" in texts(page)
