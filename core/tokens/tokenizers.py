"""The tokenizers, and which one stands for a model. They load on first use, as a warm cache needs none."""

import base64
import gzip
import hashlib
import re
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from tare import resources
from tare.core.model.errors import TareError

if TYPE_CHECKING:
    import tiktoken

_O200K_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"

# o200k's own way of splitting text before it merges bytes.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_O200K_PATTERN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

# Both tokenizers slow down or fail on one endless word, so very long text is counted in pieces.
_PIECE_CHARS = 100_000


@dataclass(frozen=True)
class Family:
    """Models that share a vocabulary. `ratio` is their median count over o200k's (docs/accuracy.md)."""

    name: str
    ratio: float = 1.0
    ctok_version: str | None = None
    ctok_frame: int = 0


O200K = Family("o200k")
CLAUDE_3 = Family("claude-3", 1.16, "3.0", 7)
CLAUDE_4_7 = Family("claude-4.7", 1.65, "4.8", 6)

_CLAUDE = re.compile(r"claude|opus|sonnet|haiku|fable|mythos")
_CLAUDE_VERSION = re.compile(r"(?:claude|opus|sonnet|haiku|fable|mythos)[- ](\d)(?:[-.](\d{1,2})(?!\d))?")


def family_of(model: str) -> Family:
    name = model.lower()
    if not _CLAUDE.search(name):
        return O200K
    version = _CLAUDE_VERSION.search(name)
    return CLAUDE_3 if version and (int(version[1]), int(version[2] or 0)) < (4, 7) else CLAUDE_4_7


def has_ctok() -> bool:
    return find_spec("ctok") is not None


@cache
def _o200k() -> "tiktoken.Encoding":
    import tiktoken

    # Not `get_encoding`: that goes to the network when its cached file does not please it.
    path = resources.FOLDER / "o200k_base.tiktoken.gz"
    raw = gzip.decompress(path.read_bytes())
    if hashlib.sha256(raw).hexdigest() != _O200K_SHA256:
        raise TareError(f"{path} is damaged. Install Tare again.")
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, raw.splitlines())}
    encoding = tiktoken.Encoding("o200k_base", pat_str=_O200K_PATTERN, mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # Encoding works from a copy, and these would keep 25 MB.
    return encoding


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PIECE_CHARS] for start in range(0, len(text), _PIECE_CHARS)]


def count_by_ratio(text: str, family: Family) -> int:
    return round(sum(len(_o200k().encode_ordinary(piece)) for piece in _pieces(text)) * family.ratio)


def count_by_ctok(text: str, family: Family) -> int:
    import ctok

    assert family.ctok_version
    return sum(int(ctok.token_count(piece, family.ctok_version)) - family.ctok_frame for piece in _pieces(text))
