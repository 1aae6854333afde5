"""Where Tare may write. A cloned repository must not be able to lead it anywhere else."""

import os
import stat
from pathlib import Path

from tare.core.changes.git import repository_of
from tare.core.formats.view import View
from tare.core.hosts.protocol import Host
from tare.core.model.edits import Edit, Rename
from tare.core.model.errors import TareError
from tare.core.model.machine import Setup


def check_allowed(view: View, host: Host, setup: Setup, edit: Edit) -> None:
    own = (*host.config_paths(setup), setup.machine.data_dir)
    for path in (edit.target.path, edit.to) if isinstance(edit, Rename) else (edit.target.path,):
        view.remember(_check_place, path, isinstance(edit, Rename), own, setup.project, setup.machine.home)


def _check_place(view: View, path: Path, renamed: bool, own: tuple[Path, ...], project: Path, home: Path) -> None:
    root = repository_of(project) or project
    # The user's own links, as into a dotfiles repository, may lead anywhere.
    trusted = [folder for folder in own if not folder.is_relative_to(root) or home.is_relative_to(root)]
    if ".." not in path.parts and any(path.is_relative_to(folder) for folder in trusted):
        return
    real = view.real(path.parent) / path.name if renamed else view.real(path)
    if home.is_relative_to(root):
        root = project
    allowed = [view.real(folder) for folder in (root, *trusted)]
    if not any(real.is_relative_to(folder) and ".git" not in real.relative_to(folder).parts for folder in allowed):
        where = f"{path} leads to {real}, which" if real != path else str(path)
        raise TareError(f"{where} is outside this project and the host's configuration, so Tare will not write it.")


def check_writable(edit: Edit) -> None:
    """Said before anything is written. Even root is held to a read-only mode: someone meant it."""
    path = edit.target.path
    existing = next(part for part in (path, *path.parents) if os.path.lexists(part))
    if not existing.exists():
        raise TareError(f"{existing} is a link to something that does not exist. Mend or remove the link first.")
    if isinstance(edit, Rename):
        places = [path.parent]
    else:
        places = [existing.resolve()] if existing.is_dir() else [existing.resolve(), existing.resolve().parent]
        if existing.is_file() and existing.stat().st_nlink > 1 and edit.target.row is None:
            raise TareError(f"{path} has a second name (a hard link), which a safe write would cut off.")
    for place in places:
        if not (os.access(place, os.W_OK) and place.stat().st_mode & stat.S_IWUSR):
            raise TareError(f"{place} is read-only. Make it writable first.")
