"""Ways into parsed configuration, in which any value may be of any type."""

import json
from typing import Any


def dig(value: Any, *keys: str) -> Any:
    """None where a level is missing or is not an object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: object, *keys: str) -> dict[str, Any]:
    """The object at those keys, or an empty one."""
    found = dig(value, *keys)
    return found if isinstance(found, dict) else {}


def tables(value: object) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def strings(value: object) -> list[str]:
    return [entry for entry in value if isinstance(entry, str)] if isinstance(value, list) else []


def as_strings(value: object) -> list[str]:
    """For a setting that takes one string or a list of them."""
    return [value] if isinstance(value, str) else strings(value)


def string_table(value: object) -> dict[str, str]:
    return {key: entry for key, entry in table(value).items() if isinstance(entry, str)}


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
