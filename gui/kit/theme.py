"""Colours and type, light and dark. Widgets that paint themselves read `colors()` as they paint."""

from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from tare import resources
from tare.core.report.palette import Colour
from tare.gui.kit.colors import DARK, LIGHT, Colors

CHOICES = ("system", "light", "dark")
_SIZES = {"hero": 2.5, "figure": 1.6, "title": 1.4, "heading": 1.1, "small": 0.9}


class _Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = "system"
        self.colors: Colors | None = None
        QApplication.setStyle("Fusion")
        font = QApplication.font()
        if QGuiApplication.platformName() not in ("cocoa", "windows"):
            if QFontDatabase.hasFamily("Inter"):
                font.setFamily("Inter")
            font.setPointSizeF(max(font.pointSizeF(), 9.75))
            font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
            QApplication.setFont(font)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.update)

    def update(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        wanted = DARK if self.choice == "dark" or (self.choice == "system" and system_is_dark) else LIGHT
        app = QApplication.instance()
        if wanted is not self.colors and isinstance(app, QApplication):
            self.colors = wanted
            app.setPalette(_palette(wanted))
            for window in app.topLevelWidgets():
                if window.styleSheet():
                    dress(window)
            self.changed.emit()


@cache
def current() -> _Theme:
    """Connect a method to `current().changed` to redraw what holds on to a colour."""
    return _Theme()


def apply(choice: str) -> None:
    """One of `CHOICES`."""
    current().choice = choice
    # This brings the title bar and the platform's own dialogs along.
    schemes = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
    QGuiApplication.styleHints().setColorScheme(schemes.get(choice, Qt.ColorScheme.Unknown))
    current().update()


def dress(window: QWidget) -> None:
    """For a window with no parent. A style sheet on the application would double the cost of nesting widgets."""
    window.setStyleSheet(_style_sheet(colors()))


def colors() -> Colors:
    return current().colors or LIGHT


def shade(colour: Colour) -> QColor:
    """A colour of the reports' palette, for the theme in use."""
    return QColor(colour.dark if colors().dark else colour.light)


@cache
def font(size: str = "", weight: int = 400, tabular: bool = False) -> QFont:
    """`size` is hero, figure, title, heading or small. Tabular digits line up. Copy the font to change it."""
    current()
    made = QApplication.font()
    made.setPointSizeF(made.pointSizeF() * _SIZES.get(size, 1))
    made.setWeight(QFont.Weight(weight))
    if tabular:
        made.setFeature(QFont.Tag("tnum"), 1)
    return made


def code_font() -> QFont:
    made = QFont(font("small"))
    made.setFamilies([QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family(), "monospace"])
    made.setStyleHint(QFont.StyleHint.Monospace)
    return made


@cache
def _style_sheet(colors: Colors) -> str:
    sizes = {name: f"{font(name).pointSizeF():.2f}pt" for name in _SIZES}
    template = Template((resources.FOLDER / "window.qss").read_text("utf-8"))
    return template.substitute(colors._asdict(), icons=(resources.FOLDER / "icons").as_posix(), **sizes)


def _palette(colors: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.card), QColor(colors.window))
    inks = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for roles, color in (
        (inks, colors.text),
        ((role.Base, role.ToolTipBase), colors.card),
        ((role.AlternateBase,), colors.inset),
        ((role.PlaceholderText,), colors.faint),
        ((role.Highlight,), colors.selection),
        ((role.Accent, role.Link), colors.link),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colors.faint))
    return palette
