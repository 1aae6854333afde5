"""Each page is a package whose `page` module has a `PAGE`: a subclass of `tare.gui.kit.page.Page`."""

from importlib import import_module

from tare.gui.kit.page import Page

PAGES = ("baseline", "usage", "advice", "experiments", "changes", "overview")


def load_page(name: str) -> type[Page]:
    """Slow, and safe off the GUI thread."""
    page: type[Page] = import_module(f"{__name__}.{name}.page").PAGE
    return page
