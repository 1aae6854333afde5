"""Published sizes of the parts of a request that Cursor's servers write."""

from functools import cache

import msgspec

from tare import resources


class Size(msgspec.Struct, frozen=True):
    tokens: int
    chars: int


class _File(msgspec.Struct):
    sizes: dict[str, Size]


@cache
def size(name: str) -> Size:
    return msgspec.json.decode((resources.FOLDER / "cursor-sizes.json").read_bytes(), type=_File).sizes[name]
