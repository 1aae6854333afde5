"""Each page is a package whose `page` module has a `PAGE`: a subclass of `tare.gui.kit.page.Page`."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tare.gui.kit.page import Page

_ORDER = ("baseline", "usage", "advice", "experiments", "changes", "overview")


def page_names() -> list[str]:
    return [name for name in _ORDER if find_spec(f"{__name__}.{name}") and find_spec(f"{__name__}.{name}.page")]


def load_page(name: str) -> "type[Page]":
    """Slow, and safe off the GUI thread."""
    page: type[Page] = import_module(f"{__name__}.{name}.page").PAGE
    return page
