"""What can be done to the selected rows, besides ticking them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from tare.core.model.intents import State
from tare.core.model.items import Trait
from tare.gui.kit import numbers
from tare.gui.kit.dialogs import open_outside
from tare.gui.pages.baseline.tree import ItemTree
from tare.gui.session import Session


def row_menu(tree: ItemTree, session: Session) -> QMenu:
    after = session.outline.after
    assert after
    menu = QMenu(tree)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.setToolTipsVisible(True)
    item = tree.rows.item_of(tree.key) if tree.keys == {tree.key} else None
    members = [after.by_id[key] for key in tree.rows.switches(tree.keys) if key in after.by_id]
    if item and item.lock:
        members = []

    def add(text: str, keys: list[str], act: Callable[[list[str]], object]) -> None:
        if keys:
            counted = text if item else f"{text} ({numbers.count(len(keys))})"
            menu.addAction(counted, lambda: act(keys))

    def pin(keys: list[str], pinned: bool) -> None:
        for key in keys:
            session.pin(key, pinned)

    on = [each.id for each in members if each.enabled and (item or Trait.ESSENTIAL not in each.traits)]
    manual = [each.id for each in members if Trait.CAN_BE_MANUAL in each.traits and each.state is not State.MANUAL]
    add("Switch off", on, partial(session.switch, state=State.OFF))
    add("Switch on", [each.id for each in members if not each.enabled], partial(session.switch, state=State.ON))
    add("By name only", manual, partial(session.switch, state=State.MANUAL))
    menu.addSeparator()
    add("Pin", [each.id for each in members if each.id not in session.pinned], partial(pin, pinned=True))
    add("Unpin", [each.id for each in members if each.id in session.pinned], partial(pin, pinned=False))
    menu.addSeparator()
    if item and (path := item.path):
        menu.addAction("Open the file", lambda: open_outside(path))
    if menu.isEmpty():
        menu.addAction("Nothing here has a switch").setEnabled(False)
    return menu
