"""Tare's own TOML and JSON files: typed, private, and stamped with a format version."""

import json
from pathlib import Path, PurePath
from typing import Any, TypeVar

import msgspec

from tare.core.formats import documents
from tare.core.formats.files import read_file, write_private
from tare.core.model.edits import Syntax
from tare.core.model.errors import TareError, Unreadable

T = TypeVar("T")


def check_version(path: Path, found: object, supported: int) -> None:
    if type(found) is not int:
        raise Unreadable(path, "it has no format version, so it is not one of Tare's files")
    if found > supported:
        raise Unreadable(path, f"a newer Tare wrote it (format {found}; this one reads {supported}). Update Tare")


def load(path: Path, kind: type[T], version: int, syntax: Syntax | None = None) -> T | None:
    """None where there is no file. The syntax follows the file's extension unless it is given."""
    raw = read_file(path)
    if raw is None:
        return None
    data = documents.parse(path, raw, syntax or _syntax_of(path))
    check_version(path, data.pop("format", None) if isinstance(data, dict) else None, version)
    try:
        return msgspec.convert(data, kind, dec_hook=lambda wanted, value: wanted(value))
    except msgspec.ValidationError as error:
        raise Unreadable(path, str(error)) from error


def dump(value: object, version: int, syntax: Syntax) -> bytes:
    """For TOML, which has no null, declare the struct with `omit_defaults`."""
    data = {"format": version, **msgspec.to_builtins(value, enc_hook=_path_as_text, str_keys=True)}
    if syntax is Syntax.TOML:
        import tomli_w

        text = tomli_w.dumps(data)
        if not is_storable(text):
            raise TareError("A name that is not UTF-8 cannot be stored in Tare's settings. Rename that file or folder.")
        return text.encode()
    return json.dumps(data).encode()


def is_storable(name: object) -> bool:
    """TOML cannot hold a file name that is not UTF-8. JSON can."""
    return str(name).encode(errors="replace").decode() == str(name)


def save(path: Path, value: object, version: int) -> None:
    write_private(path, dump(value, version, _syntax_of(path)))


def _syntax_of(path: Path) -> Syntax:
    return Syntax.TOML if path.suffix == ".toml" else Syntax.JSON


def _path_as_text(value: Any) -> str:
    if isinstance(value, PurePath):
        return str(value)
    raise NotImplementedError(type(value))
