from dataclasses import replace

from tare.core.hosts.claude_code.host import HOST
from tare.gui import actions
from tests.support import setups
from tests.support.gui import click, open_window, settle, texts


def test_the_headline_names_an_unmeasured_version_and_offers_to_verify(qtbot, home, project, monkeypatch):
    setups.claude_setup(home, project)
    window = open_window(project, qtbot=qtbot)
    headline = window.workspace.pages["baseline"].headline
    assert "not been measured" not in texts(headline)
    scan, asked = type(HOST).scan, []
    monkeypatch.setattr(type(HOST), "scan", lambda *given: replace(scan(*given), unmeasured="Version 2.1.280"))
    monkeypatch.setattr(actions, "can_verify", lambda _: True)
    monkeypatch.setattr(actions, "verify", lambda *_: asked.append(True))
    window.workspace.session.refresh()
    settle()
    assert "Version 2.1.280 has not been measured" in texts(headline)
    click(headline, "Verify now…")
    assert asked
