"""The list of skills, and what Cursor cuts from it to keep within 2% of the context window."""

from bisect import bisect_right

from msgspec.structs import replace

from tare.core.hosts.cursor.builtins import size
from tare.core.model.items import Item, Scope, Trait

TAG = "<agent_skill "

_CLOSE = "</agent_skill>\n\n"
_ORDER = {Scope.BUILTIN: 0, Scope.USER: 1, Scope.PROJECT: 2, Scope.PLUGIN: 3}
_PROTECTED = frozenset({"canvas", "env-setup", "visualize"})
_CAPS = range(24, 481)
_WORTH_CUTTING = 80


def line(path: str, description: str) -> str:
    return f'{TAG}fullPath="{path}"' + (f">{description}{_CLOSE}" if description else " />\n\n")


def fitted(listed: list[Item], window: int) -> list[Item]:
    """The skills whose line changes to fit the budget."""
    room = window // 50 * 4 - size("skills").chars
    listed = sorted(listed, key=lambda item: _ORDER[item.scope])
    total = sum(len(item.text or "") for item in listed)
    if total <= room:
        return []
    cuttable = [(item, _description(item)) for item in listed if item.name not in _PROTECTED]
    lengths = [len(description) for _, description in cuttable]
    if max(lengths, default=0) > _WORTH_CUTTING:
        fitting = bisect_right(_CAPS, room, key=lambda cap: total - sum([n - cap for n in lengths if n > cap]))
        if fitting:
            cap = _CAPS[fitting - 1]
            note = f"The skill list is full, so Cursor cuts its description to {cap} characters."
            long = [(item, description) for item, description in cuttable if len(description) > cap]
            return [_cut(item, line(str(item.path), f"{text[: cap - 3]}..."), note) for item, text in long]
    note = "The skill list is full, so Cursor sends only its path."
    bare = [_cut(item, line(str(item.path), ""), note) if text else item for item, text in cuttable]
    total -= sum(len(old.text or "") - len(new.text or "") for (old, _), new in zip(cuttable, bare, strict=True))
    kept = len(bare)
    if total > room:
        total += size("skills left out").chars
    while total > room and kept:
        kept -= 1
        total -= len(bare[kept].text or "")
    dropped = [_cut(item, "", "The skill list is full, so Cursor leaves it out.") for item, _ in cuttable[kept:]]
    return bare[:kept] + dropped


def is_left_out(item: Item) -> bool:
    return item.text == "" and Trait.CROWDED_OUT in item.traits


def _description(item: Item) -> str:
    text = item.text or ""
    return text[len(f'{TAG}fullPath="{item.path}">') : -len(_CLOSE)] if text.endswith(_CLOSE) else ""


def _cut(item: Item, text: str, note: str) -> Item:
    return replace(item, text=text, traits=item.traits | Trait.CROWDED_OUT, notes=(*item.notes, note))
