"""What can be done to the selected rows, besides ticking them."""

from collections.abc import Callable
from functools import partial
from importlib import import_module

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from tare.core.advice import editing
from tare.core.model.intents import State
from tare.core.model.items import Item, Trait
from tare.core.workbench import Workbench
from tare.gui.kit import numbers
from tare.gui.kit.dialogs import open_outside
from tare.gui.kit.jobs import Job
from tare.gui.kit.text import tip
from tare.gui.pages.baseline.tree import ItemTree
from tare.gui.session import Session

EDIT, REQUEST = "Edit text…", "Send only when the agent asks"
REQUEST_HINT = "Makes this always-on rule an agent-requested one: only its description goes with every request."


def edit_text(parent: QWidget, session: Session, key: str) -> None:
    Job(
        parent,
        lambda _: import_module("tare.gui.pages.advice.editor"),
        lambda found: found.open_editor(parent, session, key),
    )


def can_request(session: Session, planned: Item | None) -> bool:
    return bool(planned and session.host and editing.can_be_requested(session.host.id, planned))


def make_requested(session: Session, key: str) -> None:
    session.replan(lambda bench: bench.add([editing.agent_requested(bench, bench.baseline.by_id[key])]))


def row_menu(tree: ItemTree, session: Session) -> QMenu:
    after = tree.rows.outline.after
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
        def each(bench: Workbench) -> None:
            for key in keys:
                bench.pin(key, pinned)

        session.change(each)

    on = [each.id for each in members if each.enabled and (item or Trait.ESSENTIAL not in each.traits)]
    manual = [each.id for each in members if Trait.CAN_BE_MANUAL in each.traits and each.state is not State.MANUAL]
    add("Switch off", on, partial(session.switch, state=State.OFF))
    add("Switch on", [each.id for each in members if not each.enabled], partial(session.switch, state=State.ON))
    add("By name only", manual, partial(session.switch, state=State.MANUAL))
    if item and can_request(session, after.by_id.get(item.id)):
        menu.addAction(REQUEST, partial(make_requested, session, item.id)).setToolTip(tip(REQUEST_HINT))
    menu.addSeparator()
    add("Pin", [each.id for each in members if each.id not in session.pinned], partial(pin, pinned=True))
    add("Unpin", [each.id for each in members if each.id in session.pinned], partial(pin, pinned=False))
    menu.addSeparator()
    if item and editing.editable(item):
        menu.addAction(EDIT, partial(edit_text, tree, session, item.id))
    if item and (path := item.path):
        menu.addAction("Open the file", lambda: open_outside(path))
    if menu.isEmpty():
        menu.addAction("Nothing here has a switch").setEnabled(False)
    return menu
