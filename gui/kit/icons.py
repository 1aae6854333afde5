"""Line icons from resources/icons, in the theme's colours."""

from functools import cache

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QGuiApplication, QIcon, QPainter, QPaintEvent, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QWidget

from tare import resources
from tare.gui.kit import theme


@cache
def _pixmap(name: str, color: str, size: int, scale: float) -> QPixmap:
    source = (resources.FOLDER / "icons" / f"{name}.svg").read_bytes()
    pixmap = QPixmap(QSize(size, size) * scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(source.replace(b"currentColor", color.encode())).render(painter)
    pixmap.setDevicePixelRatio(scale)
    return pixmap


def paint(painter: QPainter, name: str, color: str, area: QRect) -> None:
    painter.drawPixmap(area.topLeft(), _pixmap(name, color, area.width(), painter.device().devicePixelRatio()))


def icon(name: str, size: int = 16) -> QIcon:
    """In colours that read on both themes, so a button can keep it."""
    made = QIcon()
    for state, color in ((QIcon.State.Off, "#7d8896"), (QIcon.State.On, "#4f7df0")):
        for scale in {screen.devicePixelRatio() for screen in QGuiApplication.screens()}:
            made.addPixmap(_pixmap(name, color, size, scale), QIcon.Mode.Normal, state)
    return made


def app_icon() -> QIcon:
    return QIcon(str(resources.FOLDER / "icon.svg"))


class Glyph(QWidget):
    """An icon that stands by itself. `ink` names a field of the theme's colours."""

    def __init__(self, name: str, ink: str = "muted", size: int = 18) -> None:
        super().__init__()
        self._name, self._ink = name, ink
        self.setFixedSize(size, size)

    def set(self, name: str, ink: str) -> None:
        self._name, self._ink = name, ink
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint(painter, self._name, getattr(theme.colors(), self._ink), self.rect())
