"""Puts a change on the disk, all of it or none. The journal has it first, so a crash can be settled later."""

import logging
import os
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from tare.core.changes import copying, steps
from tare.core.changes.journal import Entry, Journal
from tare.core.changes.steps import Step, digest
from tare.core.formats.database import write_row
from tare.core.formats.files import TEMPORARY_SUFFIX, make_private_folder, write_atomic
from tare.core.formats.view import View
from tare.core.model.edits import Rename, SetContent, Target
from tare.core.model.errors import Conflict, TareError
from tare.core.system.places import once_free

_log = logging.getLogger(__name__)

# All the steps on one file, which become one write; or one rename.
_Write = tuple[Step, ...]


def write(journal: Journal, entry: Entry) -> Entry:
    """For an entry with the status `writing`, while the journal is locked."""
    writes = _writes(_steps(entry))
    created = [batch[0].target.path for batch in writes if batch[-1].after]
    missing = {folder for path in created for folder in path.parents if not os.path.lexists(folder)}
    entry = replace(entry, folders=tuple(sorted(missing)))
    done: list[_Write] = []
    try:
        journal.save(entry)
        for batch in writes:
            _log.debug("Writing %s", batch[0].target.path)
            _perform(batch)
            done.append(batch)
        return _finish(journal, entry, writes)
    except (OSError, TareError) as error:
        try:
            _roll_back(journal, entry, done)
        except (OSError, TareError) as second:
            raise TareError(f"{_cause(error)} Rolling back failed too ({second}). Tare will try again.") from error
        raise TareError(f"{_cause(error)} Nothing was changed.") from error


def recover(journal: Journal, entry: Entry) -> str:
    """Finishes or rolls back a change that was cut off, and says which."""
    writes = _writes(_steps(entry))
    for folder in {batch[0].target.path.resolve().parent for batch in writes} | {journal.folder}:
        for leftover in folder.glob(f".*{TEMPORARY_SUFFIX}"):
            leftover.unlink()
    progress = [_is_done(batch) for batch in writes]
    if all(progress):
        _finish(journal, entry, writes)
        return f"A change was interrupted after its last write, and is now finished: {entry.title}."
    # Writes go in order, so none after the first that is plainly not done can have begun.
    begun = writes[: progress.index(False)] if False in progress else writes
    _roll_back(journal, entry, begun)
    return f"A change was interrupted, and has been rolled back: {entry.title}."


def _finish(journal: Journal, entry: Entry, writes: list[_Write]) -> Entry:
    made = {folder for earlier in journal.entries for folder in earlier.folders}
    removed = [batch[0].target.path for batch in writes if batch[-1].after is None]
    _remove_empty({folder for path in removed for folder in path.parents} & made)
    return journal.finish(entry)


def _steps(entry: Entry) -> tuple[Step, ...]:
    return tuple(step for action in entry.actions for step in action.steps)


def _writes(all_steps: tuple[Step, ...]) -> list[_Write]:
    batches: list[list[Step]] = []
    open_batches: dict[Target, list[Step]] = {}
    for step in all_steps:
        target = Target(step.target.path.resolve(), step.target.row)
        if isinstance(step.edit, Rename):
            open_batches.pop(target, None)
            batches.append([step])
        elif target in open_batches:
            open_batches[target].append(step)
        else:
            batches.append(open_batches.setdefault(target, [step]))
    writes = [tuple(batch) for batch in batches if _is_rename(batch[0]) or batch[0].before != batch[-1].after]
    return sorted(writes, key=_turn)


def _turn(batch: _Write) -> int:
    """Private copies are made first and files are removed last, so that what moves is never in neither place."""
    if (_is_private(batch[0]) and batch[0].before is None) or (_is_recipe(batch[0]) and batch[-1].after):
        return 0
    return 2 if not _is_rename(batch[0]) and batch[-1].after is None else 1


def _is_rename(step: Step) -> bool:
    return isinstance(step.edit, Rename)


def _is_private(step: Step) -> bool:
    return isinstance(step.edit, SetContent) and step.edit.private


def _is_recipe(step: Step) -> bool:
    return isinstance(step.edit, SetContent) and step.edit.is_recipe


def _perform(batch: _Write) -> None:
    edit, target = batch[0].edit, batch[0].target
    if isinstance(edit, Rename):
        if os.path.lexists(edit.to):
            raise Conflict(f"{edit.to} has appeared just now.")
        once_free(target.path, lambda: target.path.rename(edit.to))
        return
    before = content = View().content(target)
    if digest(before) != batch[0].before:
        raise Conflict(f"Another program changed {target.path} just now.")
    for step in batch:
        content = step.forward(content)
    if _is_recipe(batch[0]):
        copying.follow(target.path, content)
    if target.row is not None:
        write_row(target.path, target.row, before, content)
    elif content is None:
        once_free(target.path, target.path.resolve().unlink)
    elif _is_private(batch[0]):
        make_private_folder(target.path.parent)
        write_atomic(target.path, content, 0o600)
    else:
        target.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(target.path, content)


def _is_done(batch: _Write) -> bool | None:
    """None where someone else has changed the file since, so that it cannot be told."""
    edit = batch[0].edit
    if isinstance(edit, Rename):
        return os.path.lexists(edit.to) and not os.path.lexists(edit.target.path)
    return {batch[-1].after: True, batch[0].before: False}.get(digest(View().content(edit.target)))


def _roll_back(journal: Journal, entry: Entry, done: list[_Write]) -> None:
    overridden = False
    for step in reversed([step for batch in done for step in batch]):
        # A private file holds what was taken out of another. Where that could not go back, it is the only copy.
        if not (overridden and _is_private(step)):
            try:
                for undo in _writes(steps.take_back(View(), (step,))[1]):
                    _perform(undo)
            except Conflict:
                overridden = True
    # A copy changes just before its recipe does, so one may be ahead.
    for path in {step.target.path for step in _steps(entry) if _is_recipe(step)}:
        with suppress(OSError, TareError):
            copying.follow(path, View().read(path))
    _remove_empty(set(entry.folders))
    journal.drop(entry)


def _remove_empty(folders: set[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            if folder.resolve() == folder.parent.resolve() / folder.name:  # Windows would remove a link too.
                folder.rmdir()


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"Could not write {error.filename}: {error.strerror}."
    return f"Could not write: {error}.".replace("..", ".")
