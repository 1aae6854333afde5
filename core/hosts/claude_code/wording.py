"""Rows for the host's own words that only some setups bring in. Tare keeps their sizes, not their text."""

from pathlib import Path

from tare.core.hosts.claude_code.survey import Survey
from tare.core.hosts.kit.items import sized_item
from tare.core.model.items import BLANK, Basis, Item, Kind, Scope
from tare.core.tokens.tokenizers import family_of

_PROSE_CHARS_PER_O200K_TOKEN = 4.7


def tokens_of(survey: Survey, chars: int) -> int:
    return round(chars / _PROSE_CHARS_PER_O200K_TOKEN * family_of(survey.fixed.model).ratio)


def file_heading(path: Path | str, label_chars: int) -> str:
    return f"Contents of {path} ({BLANK * label_chars}):\n\n"


def wording(survey: Survey, name: str, chars: int, parent: str | None, scope: Scope = Scope.BUILTIN) -> Item:
    title, size = name.replace("-", " ").capitalize(), (chars, tokens_of(survey, chars))
    lock = "Claude Code adds these words to the item above. They go when it does."
    return sized_item(Kind.SYSTEM, title, size, Basis.ESTIMATED, name, scope=scope, parent=parent, lock=lock)
