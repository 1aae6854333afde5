"""Other agents' files, which Cursor reads only while third-party import is on."""

from tare.core.hosts.findings import unsent
from tare.core.model.items import Item

IMPORT_OFF = "Cursor does not read it while third-party import is off."


def without_import(item: Item) -> Item:
    return unsent(item, IMPORT_OFF)
