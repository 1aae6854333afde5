"""What `SessionStart` hooks added to a recorded conversation, and which hook printed what."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tare.core.formats.view import View
from tare.core.hosts.kit.paths import inside
from tare.core.hosts.kit.untyped import dig, string, strings
from tare.core.model.errors import Unreadable

_PREVIEWED_CHARS = 500
_FILE_NAME = re.compile(r"[\w./-]{1,200}")
_MOST_NAMES = 200


class Run(NamedTuple):
    """`label` is all that the record has of the hook. `text` is as it was sent, but for the host's `opening`.

    The texts that are `joined` are sent one to a line, after one opening for them all.
    """

    label: str
    opening: str
    text: str
    joined: bool = False


def label_of(handler: Mapping[str, Any]) -> str:
    return string(handler.get("statusMessage")) or command_of(handler)


def command_of(handler: Mapping[str, Any]) -> str:
    return " ".join((str(handler.get("command", "")), *strings(handler.get("args"))))


def recorded_runs(attached: Sequence[dict[str, Any]]) -> Iterator[Run]:
    """In the order in which they ended. A hook that printed nothing left no row."""
    started = [row for row in attached if row.get("hookEvent") == "SessionStart"]
    sent = [text for row in started if row.get("type") == "hook_additional_context" for text in strings(row["content"])]
    for row in started:
        if row.get("type") != "hook_success" or not isinstance(label := row.get("command"), str):
            continue
        context = ""
        with suppress(ValueError):
            context = string(dig(json.loads(row.get("stdout") or ""), "hookSpecificOutput", "additionalContext"))
        if not context:
            yield Run(label, f"{row.get('hookName')} hook success: ", string(row.get("content")))
            continue
        # Over the host's limit, only a preview is sent.
        text = context if context in sent else next((one for one in sent if context[:_PREVIEWED_CHARS] in one), context)
        if text in sent:
            sent.remove(text)
        yield Run(label, "SessionStart hook additional context: ", text, joined=True)


def share_out(view: View, runs: Sequence[Run], hooks: Sequence[tuple[str, Path | None]]) -> list[Run | None]:
    """For hooks of one label, each a command and its plugin's folder: an output goes where most of its words are.

    Among equals, the first hook gets the first output.
    """
    if len(hooks) == 1:
        return [runs[-1]]
    known = [view.remember(_words_behind, *hook) for hook in hooks]
    printed = [_words(run.text) for run in runs]
    fits = sorted(
        (-len(words & behind) / (len(words) or 1), hook, run)
        for hook, behind in enumerate(known)
        for run, words in enumerate(printed)
    )
    chosen: dict[int, int] = {}
    for _, hook, run in fits:
        if hook not in chosen and run not in chosen.values():
            chosen[hook] = run
    return [runs[chosen[hook]] if hook in chosen else None for hook in range(len(hooks))]


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.replace("\\n", " ").lower()))


def _words_behind(view: View, command: str, root: Path | None) -> frozenset[str]:
    """Those of the command, of the plugin's files that it names, and of those that they name."""
    texts, folders = [command], [root]
    for _ in range(2 if root else 0):
        names = list(dict.fromkeys(name.lstrip("/") for name in _FILE_NAME.findall(" ".join(texts))))
        names = [name for name in names if re.search(r"\w[./]\w", name)][:_MOST_NAMES]
        # A path is often built on a variable, whose name then sticks to it.
        names += [name.partition("/")[2] for name in names]
        places = (str(folder / name) for folder in set(folders) if folder for name in names)
        for path in dict.fromkeys(inside(root or Path(), places)):
            with suppress(Unreadable):
                if view.is_file(path):
                    texts.append(view.text(path) or "")
                    folders.append(path.parent)
    return _words(" ".join((*texts, *(root.parts[-2:] if root else ()))))
