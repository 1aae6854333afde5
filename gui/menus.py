"""The menu bar, through which everything can be reached from the keyboard."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from tare.core.workbench import Workbench
from tare.gui import actions
from tare.gui.dialogs import about
from tare.gui.dialogs.anchor import AnchorDialog
from tare.gui.dialogs.servers import ServersDialog
from tare.gui.frame import Frame
from tare.gui.kit import theme
from tare.gui.kit.page import SEARCH
from tare.gui.workspace import Workspace

_Key = QKeySequence.StandardKey
_THEMES = {"system": "As the &system", "light": "&Light", "dark": "&Dark"}


def fill_menus(window: Frame, workspace: Workspace) -> None:
    session = workspace.session
    conditions: list[tuple[QAction, Callable[[], object]]] = []

    def add(
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: str | _Key = "",
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcut(QKeySequence(keys))
        action.triggered.connect(lambda: act())
        if when:
            conditions.append((action, when))
        return action

    def scanned() -> bool:
        return session.plan is not None

    def has_servers() -> bool:
        return bool(session.baseline and session.baseline.servers)

    def has_ticked() -> bool:
        return bool(scanned() and session.bench and session.bench.can_take_back)

    def update() -> None:
        for action, when in conditions:
            action.setEnabled(bool(when()))
        first, second = (take_back, undo) if take_back.isEnabled() else (undo, take_back)
        second.setShortcut(QKeySequence())
        first.setShortcut(QKeySequence(_Key.Undo))

    file, edit, view, tools, help_menu = map(window.menuBar().addMenu, ("&File", "&Edit", "&View", "&Tools", "&Help"))
    add(file, "&Open project…", workspace.pickers.browse, _Key.Open, lambda: session.host and session.host.has_projects)
    add(file, "Try the &demo", workspace.open_demo, when=lambda: not workspace.in_demo)
    file.addSeparator()
    add(file, "&Export report…", workspace.export_report, "Ctrl+E", scanned)
    file.addSeparator()
    add(file, "&Quit", window.quit, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    add(edit, "&Review and apply…", session.review_wanted.emit, "Ctrl+Return", lambda: workspace.has_pending)
    add(edit, "&Discard pending changes", session.discard, when=lambda: workspace.has_pending)
    edit.addSeparator()
    take_back = add(edit, "&Take back the last tick", partial(session.replan, Workbench.take_back), when=has_ticked)
    undo = add(edit, "&Undo the last change…", partial(actions.undo_last, workspace, session), when=scanned)
    add(edit, "Restore &everything…", partial(actions.restore_everything, session), when=scanned)
    edit.addSeparator()
    add(edit, "&Find an item", partial(workspace.show_page, "baseline", SEARCH), _Key.Find, scanned)

    for number, name in enumerate(workspace.sidebar.buttons, 1):
        add(view, name.title(), partial(workspace.show_page, name), f"Ctrl+{number}")
    view.addSeparator()
    add(view, "&Refresh", workspace.look_again, _Key.Refresh)
    appearance, group = view.addMenu("&Appearance"), QActionGroup(window)
    for choice, text in _THEMES.items():
        action = group.addAction(add(appearance, text, partial(window.set_theme, choice)))
        action.setCheckable(True)
        action.setChecked(choice == theme.current().choice)

    add(tools, "&Verify…", partial(actions.verify, workspace, session), when=partial(actions.can_verify, session))
    add(tools, "&Ask the MCP servers…", lambda: ServersDialog(workspace, session).open(), when=has_servers)
    add(tools, "&Type in a total…", lambda: AnchorDialog(workspace, session).open(), when=scanned)

    add(help_menu, "&How to read the figures", partial(about.show_key, window), _Key.HelpContents)
    add(help_menu, "Open the &log", partial(about.open_log, window, window.machine))
    add(help_menu, "&About Tare", partial(about.show_about, window)).setMenuRole(QAction.MenuRole.AboutRole)

    session.opened.connect(update)
    session.planned.connect(update)
    session.offered.connect(update)
    update()
