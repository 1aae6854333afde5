"""Colours and type, light and dark. Widgets that paint themselves read `colors()` as they paint."""

from functools import cache
from string import Template
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from tare import resources
from tare.core.report.palette import Colour

CHOICES = ("system", "light", "dark")
_SIZES = {"hero": 2.5, "figure": 1.6, "title": 1.4, "heading": 1.1, "small": 0.9}


class Colors(NamedTuple):
    dark: bool
    window: str
    card: str
    inset: str
    hover: str
    border: str
    outline: str
    text: str
    muted: str
    faint: str
    accent: str
    accent_hover: str
    link: str
    selection: str
    good: str
    good_wash: str
    warning: str
    warning_wash: str
    danger: str
    danger_wash: str


# fmt: off
_LIGHT = Colors(
    dark=False, window="#f4f5f8", card="#ffffff", inset="#f8f9fb", hover="#eff1f5", border="#e4e7ec",
    outline="#d2d7df", text="#19202b", muted="#5c6777", faint="#8f99a8", accent="#3263e0", accent_hover="#2853c4",
    link="#2a57cf", selection="#e8eefd", good="#0b7450", good_wash="#e0f4ea", warning="#8f5700",
    warning_wash="#fdf2d9", danger="#bb2d2d", danger_wash="#fce9e8",
)
_DARK = Colors(
    dark=True, window="#12151a", card="#1b1f27", inset="#161a20", hover="#262b35", border="#2a303b",
    outline="#3a424f", text="#e7eaf0", muted="#9ba5b4", faint="#6b7685", accent="#3f6fe8", accent_hover="#5380ef",
    link="#8fb0ff", selection="#222f4d", good="#5ad3a2", good_wash="#16332a", warning="#efbc5c",
    warning_wash="#372d17", danger="#ff8f88", danger_wash="#3d2123",
)
# fmt: on


class _Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = "system"
        self.colors: Colors | None = None
        QApplication.setStyle("Fusion")
        font = QApplication.font()
        if QGuiApplication.platformName() not in ("cocoa", "windows"):
            font.setFamilies(["Inter", font.family()])
            font.setPointSizeF(max(font.pointSizeF(), 9.75))
            font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
            QApplication.setFont(font)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self.update)

    def update(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        wanted = _DARK if self.choice == "dark" or (self.choice == "system" and system_is_dark) else _LIGHT
        app = QApplication.instance()
        if wanted is not self.colors and isinstance(app, QApplication):
            self.colors = wanted
            app.setPalette(_palette(wanted))
            app.setStyleSheet(_style_sheet(wanted))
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


def colors() -> Colors:
    return current().colors or _LIGHT


def shade(colour: Colour) -> QColor:
    """A colour of the reports' palette, for the theme in use."""
    return QColor(colour.dark if colors().dark else colour.light)


def font(size: str = "", weight: int = 400, tabular: bool = False) -> QFont:
    """`size` is `hero`, `figure`, `title`, `heading` or `small`. Tabular digits line up in columns."""
    made = QApplication.font()
    made.setPointSizeF(made.pointSizeF() * _SIZES.get(size, 1))
    made.setWeight(QFont.Weight(weight))
    if tabular:
        made.setFeature(QFont.Tag("tnum"), 1)
    return made


def code_font() -> QFont:
    made = font("small")
    made.setFamilies([QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family(), "monospace"])
    made.setStyleHint(QFont.StyleHint.Monospace)
    return made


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
