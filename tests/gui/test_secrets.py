"""A password that only the configuration gives away, in the texts that the window quotes."""

from tare.core.formats.secrets import MASK
from tare.core.model.errors import TareError
from tare.gui.kit.jobs import Job
from tests.support.files import lay_out
from tests.support.gui import click, dialog, open_page, open_window, settle, texts
from tests.support.planted import Planted
from tests.support.recording import remember_tools
from tests.support.setups import opened

PASSWORD = 'hun"ter2'


def test_it_is_in_no_details_quoted_transcript_or_error(qtbot, home, project, setup):
    server = {"command": "db", "args": ["-u", "app", "-p", PASSWORD]}
    lay_out(home, {".claude/settings.json": {}, ".claude.json": {"mcpServers": {"db": server}}})
    lay_out(project, {"CLAUDE.md": f"Log in with {PASSWORD}.\n"})
    remember_tools(opened(setup), "query", instructions=f"Log in with {PASSWORD}.")
    Planted(home, project).prompt(f"Try {PASSWORD} now.").ask().save()
    window = open_window(project, "claude-code", qtbot=qtbot)
    page = window.workspace.pages["baseline"]
    for item_id in ("mcp_server:user:db", "rule:project:CLAUDE.md"):
        page.tree.setCurrentIndex(page.tree.rows.index_of(item_id))
        settle()
        assert f"Log in with {MASK}." in page.detail.text.toPlainText()

    tab = open_page(window, "usage").causes
    click(tab, "See the dearest")
    assert tab.chart.rows[0].title.endswith(f"Try {MASK} now.")

    def fail(progress):
        raise TareError(f"{PASSWORD} was refused.")

    Job(window, fail, print)
    settle()
    assert f"{MASK} was refused." in texts(dialog())
    dialog().reject()
