"""Claude Desktop's agent tasks. Each runs Claude Code in a folder of its own, which gets Claude Code's transcripts."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

from tare.core.formats.view import View
from tare.core.hosts import registry
from tare.core.hosts.claude_desktop import paths
from tare.core.hosts.kit.transcript import Clues, Reader, Source, files_under
from tare.core.hosts.kit.untyped import dig, strings
from tare.core.model.activity import Origin, Thread
from tare.core.model.errors import Unreadable
from tare.core.model.machine import Machine

_CLAUDE_CODE = cast(Reader, registry.part("claude-code", "transcripts"))

TRACE_KINDS: frozenset[str] = frozenset()
RESUMABLE = _CLAUDE_CODE.RESUMABLE
CLUES = Clues(unseen="Claude Desktop keeps its ordinary chats in the cloud, so Tare sees only its agent tasks.")

_FOLDER = "local-agent-mode-sessions"
_TASKS = ("*/*/local_*/", "*/*/agent/local_*/")
_AUDIT = "audit.jsonl"  # It repeats each call, with the tokens of the answer's first moment.
_MACHINE_OF_ITS_OWN = "/sessions/"


def sources(machine: Machine) -> Iterator[Path]:
    for folder in paths.folders(View(), machine):
        for task in (task for pattern in _TASKS for task in (folder / _FOLDER).glob(pattern)):
            transcripts = list(files_under(task / ".claude" / "projects", ".jsonl"))
            yield from transcripts or filter(Path.exists, [task / _AUDIT])


def read(source: Source) -> Iterable[Thread]:
    if source.path.name == _AUDIT:
        raise Unreadable(source.path, "this task has no transcript, and its audit log has only part of its tokens")
    task = next(folder.parent for folder in source.path.parents if folder.name == ".claude")
    threads, chosen = list(_CLAUDE_CODE.read(source)), _chosen_folder(task)
    for thread in threads:
        if thread.origin is Origin.HEADLESS:  # The app drives Claude Code, but a person drives the app.
            thread.origin = Origin.INTERACTIVE
        is_scratch = thread.project and (thread.project.startswith(_MACHINE_OF_ITS_OWN) or _FOLDER in thread.project)
        thread.project = chosen or (None if is_scratch else thread.project)
    return threads


def _chosen_folder(task: Path) -> str | None:
    with suppress(Unreadable):
        record = View().document(task.with_name(f"{task.name}.json"))
        return next(iter(strings(dig(record, "userSelectedFolders"))), None)
    return None
