"""An MCP tool as Codex declares it: under a plain name, and with only the schema keywords that it knows."""

import re
from typing import Any

from tare.core.hosts.kit.untyped import compact, string, table

_KEPT = ("$ref", "type", "description", "enum", "items", "minItems", "properties", "required", "additionalProperties")
_CHOICES = ("anyOf", "oneOf", "allOf")
_DEFINITIONS = ("$defs", "definitions")
_IMPLIED_TYPES = (
    ("object", {"properties", "required", "additionalProperties"}),
    ("array", {"items", "prefixItems"}),
    ("string", {"enum", "format"}),
    ("number", {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}),
)


def plain_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def declaration(tool: dict[str, Any], plugin: str = "") -> str:
    description = string(tool.get("description"))
    if plugin:
        lead = description.strip()
        lead += "" if not lead else " " if lead[-1] in ".!?" else ". "
        description = f"{lead}This tool is part of plugin `{plugin}`."
    return compact(
        {
            "type": "function",
            "name": plain_name(string(tool.get("name"))),
            "description": description,
            "strict": False,
            "parameters": _reduced({"properties": {}} | table(tool.get("inputSchema"))),
        }
    )


def _reduced(schema: object) -> dict[str, Any]:
    if not isinstance(schema, dict):
        return {"type": "string"}
    schema = dict(schema)
    if "const" in schema:
        schema["enum"] = [schema["const"]]
    if "type" not in schema and schema.keys().isdisjoint(("$ref", *_CHOICES)):
        implied = next((name for name, keys in _IMPLIED_TYPES if not keys.isdisjoint(schema)), None)
        if implied is None:
            return {}
        schema["type"] = implied
    types = schema["type"] if isinstance(schema.get("type"), list) else [schema.get("type")]
    if "object" in types:
        schema.setdefault("properties", {})
    if "array" in types:
        schema.setdefault("items", {"type": "string"})
    return {key: _value(key, schema[key]) for key in (*_KEPT, *_CHOICES, *_DEFINITIONS) if key in schema}


def _value(key: str, value: Any) -> Any:
    if key == "properties" or key in _DEFINITIONS:
        return {name: _reduced(child) for name, child in sorted(table(value).items())}
    if key in _CHOICES and isinstance(value, list):
        return list(map(_reduced, value))
    return _reduced(value) if key == "items" or (key == "additionalProperties" and isinstance(value, dict)) else value
