"""How Gemini CLI would start an MCP server, with the variables in its entry filled in."""

import io
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tare.core.formats.view import View
from tare.core.hosts.gemini.extensions import Extension
from tare.core.hosts.gemini.settings import Settings
from tare.core.hosts.survey import Survey
from tare.core.hosts.untyped import as_strings, string, string_table
from tare.core.model.errors import Unreadable
from tare.core.model.items import Item
from tare.core.model.servers import Server

_VARIABLE = re.compile(r"\$(?:(\w+)|\{([^}]+?)(?::-([^}]*))?\})")


def as_started(
    survey: Survey, settings: Settings, item: Item, values: dict[str, Any], extension: Extension | None
) -> Server:
    project = survey.setup.project
    places = (project / ".gemini", project) if settings.trusted else ()
    variables = {
        **survey.view.remember(_dotenv, (*places, settings.home, settings.home.parent)),
        **survey.setup.machine.env,
    }
    if extension:
        variables |= survey.view.remember(_dotenv, (extension.folder,))
        variables |= {"extensionPath": str(extension.folder), "workspacePath": str(project)}
        variables |= dict.fromkeys(("/", "pathSeparator"), os.sep)
    fill = partial(_expanded, variables=variables)

    def filled(key: str) -> dict[str, str]:
        return {name: fill(text) for name, text in string_table(values.get(key)).items()}

    server = partial(Server, item.id, item.name, client_offers=frozenset({"roots"}))
    if url := fill(string(values.get("httpUrl")) or string(values.get("url"))):
        is_sse = values.get("type") == "sse" and not values.get("httpUrl")
        return server("sse" if is_sse else "http", url=url, headers=filled("headers"))
    command, args = fill(string(values.get("command"))), tuple(map(fill, as_strings(values.get("args"))))
    # In a folder that is not trusted, a command such as `npx` could pick up the folder's own code.
    folder = project if settings.trusted else survey.setup.machine.home
    return server("stdio", command, args, filled("env"), folder / fill(string(values.get("cwd"))))


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    def value(found: re.Match[str]) -> str:
        given = variables.get(found[1] or found[2])
        return given or next(form for form in (found[3], given, found[0]) if form is not None)

    return _VARIABLE.sub(value, text)


def _dotenv(view: View, folders: tuple[Path, ...]) -> dict[str, str]:
    """Of the first of the folders that has a `.env` file."""
    for folder in folders:
        with suppress(Unreadable):
            if (text := view.text(folder / ".env")) is not None:
                from dotenv import dotenv_values

                return string_table(dict(dotenv_values(stream=io.StringIO(text), interpolate=False)))
    return {}
