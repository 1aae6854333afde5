"""The whole loop, in the real window."""

import json

from tare.core.costs.figures import compact
from tare.gui.status.panel import StatusPanel
from tests.support.files import lay_out
from tests.support.gui import click, dialog, open_page, open_window, texts, tick
from tests.support.returning import grow, pass_time, work
from tests.support.setups import PDF, claude_setup, state_of

RULES = "rule:project:CLAUDE.md"


def prune(window, item_id):
    tick(window, item_id)
    click(window, "Review and apply")
    click(dialog(), "Apply")


def test_prune_work_for_a_week_and_return(qtbot, home, project, machine):
    claude_setup(home, project)
    work(home, project, [30_000] * 3)
    window = open_window(project, "claude-code", qtbot=qtbot)
    session = window.workspace.session
    assert "Nothing changed yet" in texts(window) and "Nothing has grown" in texts(window)
    first = session.baseline.total_tokens
    for item_id in ("tool:builtin:Workflow", PDF):
        prune(window, item_id)
    pruned = session.baseline.total_tokens
    promised = first - pruned
    assert f"Your changes save {promised:,} a request\n3 more conversations to check" in texts(window)
    window.close()

    pass_time(machine, days=8)
    grow(project)
    work(home, project, [30_000 - promised] * 2 + [37_200 - promised] * 5)
    window = open_window(project, "claude-code", qtbot=qtbot)
    grown = window.workspace.session.baseline.total_tokens - pruned
    screen = texts(window.workspace.pages["baseline"])
    assert grown > 5_000 and f"Up {grown:,} since you pruned" in screen and f"CLAUDE.md +{grown:,}" in screen
    assert f"Saved {compact(promised * 28)} tokens, $" in screen
    assert f"Promised {promised:,} a request, seen {promised:,}" in screen

    click(window, "See what grew")
    assert [(each.id, each.tokens) for each in dialog().table.rows] == [(RULES, grown)]
    values = dialog().chart.chart.series[0].values
    assert (values[0], min(values), values[-1]) == (first, pruned, pruned + grown)
    click(dialog(), "Edit…")
    assert "CLAUDE.md" in texts(dialog())
    dialog().reject()
    click(window, "See what grew")
    click(dialog(), "Show the item")
    assert dialog() is None and "CLAUDE.md" in texts(window.workspace.pages["baseline"].detail)

    click(window.findChild(StatusPanel).saving.action)
    page = window.workspace.pages["changes"]
    (sitting,) = page.savings.table.rows
    assert len(page.table.rows) == 2 and (sitting.sitting.promised, sitting.told) == (promised, promised)
    assert f"Saved {compact(promised * 28)} tokens, $" in texts(page)


def test_a_first_launch_says_what_advice_would_save(qtbot):
    window = open_window(qtbot=qtbot, demo=True)
    panel = window.findChild(StatusPanel)
    assert panel.advice.head.text().startswith("Save $") and "safe changes" in panel.advice.detail.text()
    click(panel.advice.action)
    page = window.workspace.pages["advice"]
    assert page.isVisible() and f"{page.advice.safe_plan.tokens_saved:,} a request" in panel.advice.detail.text()


def test_the_status_line_is_offered_with_its_diff_and_never_replaces_one(qtbot, home, project):
    claude_setup(home, project)
    settings = home / ".claude/settings.json"
    window = open_window(project, "claude-code", qtbot=qtbot)
    before = state_of(home)
    click(window, "Over time")
    click(dialog(), "Show in the status line…")
    click(dialog(), "Add it")
    assert json.loads(settings.read_text())["statusLine"]["command"].endswith("status --line")
    click(dialog(), "Close")
    page = open_page(window, "changes")
    click(page, "Revert…")
    click(dialog(), "Revert")
    assert state_of(home) == before

    click(page, "Show in the status line…")
    theirs = {"statusLine": {"type": "command", "command": "echo mine"}}
    lay_out(home, {".claude/settings.json": theirs})
    click(dialog(), "Add it")
    assert "leaves it alone" in texts(dialog()) and json.loads(settings.read_text()) == theirs
