"""A dialog whose content arrives, or gets longer, after it has opened."""

from PySide6.QtCore import QEvent

from tare.gui.kit.dialogs import Dialog


class GrowingDialog(Dialog):
    """Qt's own minimum height leaves out the extra lines of wrapped text, which would then be cut off."""

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest and self.isVisible() and (box := self.layout()):
            needed = box.minimumHeightForWidth(self.width())
            if needed > self.height():
                self.fit(self.width(), needed)
        return handled
