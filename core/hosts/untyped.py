"""Ways into parsed configuration, in which any value may be of any type."""

from typing import Any


def table(value: object, *keys: str) -> dict[str, Any]:
    """The object at those keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    return [entry for entry in value if isinstance(entry, str)] if isinstance(value, list) else []
