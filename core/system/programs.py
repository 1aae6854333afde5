"""Finding a program, and putting its command into the form that this system starts."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

# Without it, each console program that a window starts on Windows flashes up a console of its own.
NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)

_EXTENSIONS = (".com", ".exe", ".bat", ".cmd")
_BATCH = (".bat", ".cmd")
# The last line of the launcher that npm writes for a package's program.
_NPM_LAUNCHER = re.compile(r'(?:& "%_prog%" +|^)"%dp0%\\(?P<target>[^"%]+)" +%\*\s*\Z', re.MULTILINE)
_PLAIN_WORD = re.compile(r"[\w#$*+./:?@\\-]+")


def find(name: str, search_path: str) -> str | None:
    """As `shutil.which`, which on Windows looks in the current folder first, and that may be a stranger's."""
    if sys.platform != "win32":
        return shutil.which(name, path=search_path)
    folders = [folder.strip('"') for folder in search_path.split(os.pathsep)]
    places = [Path(name)] if Path(name).name != name else [Path(f, name) for f in folders if Path(f).is_absolute()]
    endings = ("",) if name.lower().endswith(_EXTENSIONS) else _EXTENSIONS
    files = (f"{place}{ending}" for place in places for ending in endings)
    return next(filter(os.path.isfile, files), None)


def merged(*environments: Mapping[str, str]) -> dict[str, str]:
    """The last one wins. On Windows, `Path` and `PATH` are one variable."""
    fold = str.upper if sys.platform == "win32" else str
    return {fold(name): value for environment in environments for name, value in environment.items()}


def startable(command: Sequence[str | Path], env: Mapping[str, str], cwd: Path | None = None) -> str | list[str]:
    """Words, or a line for the shell. Raises `FileNotFoundError`, and `ValueError` for a word that cannot be given.

    Windows neither looks in the child's PATH or folder nor finds `npx.cmd` as `npx`, and it lets cmd.exe read the
    arguments of such a launcher, where `&` would start another command.
    """
    if isinstance(command, str):
        return command
    name, *arguments = map(str, command)
    if sys.platform != "win32":
        return [name, *arguments]
    search_path = merged(env).get("PATH", "")
    program = find(str(cwd / name) if cwd and Path(name).name != name else name, search_path)
    if program is None:
        raise FileNotFoundError(2, "No such file or directory", name)
    if not program.lower().endswith(_BATCH):
        return [program, *arguments]
    if direct := _behind_npm_launcher(Path(program), search_path):
        return [*direct, *arguments]
    return " ".join(map(_for_batch, (os.path.normpath(program), *arguments)))


def npm_target(launcher: Path, text: str) -> Path | None:
    """The file that npm's launcher starts. Outside Windows, npm makes a link to it instead."""
    found = _NPM_LAUNCHER.search(text)
    return Path(os.path.normpath(launcher.parent / found["target"].replace("\\", "/"))) if found else None


def _behind_npm_launcher(launcher: Path, search_path: str) -> list[str] | None:
    """Started directly, the program can be given any text, such as a prompt of several lines."""
    text = launcher.read_text("utf-8", "replace")
    if (target := npm_target(launcher, text)) is None:
        return None
    if target.suffix.lower() == ".exe":
        return [str(target)]
    node = find("node.exe", f"{launcher.parent}{os.pathsep}{search_path}") if '"_prog=node"' in text else None
    return [node, str(target)] if node else None


def _for_batch(word: str) -> str:
    if "\n" in word or "\r" in word:
        raise ValueError("a .cmd or .bat file cannot be given a line break")
    if _PLAIN_WORD.fullmatch(word):
        return word
    # Quotes do not hide %. Left outside them, it has a quote beside it, which no variable has in its name.
    parts = [re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", part) for part in word.split("%")]
    return "%".join(f'"{part}"' if part else "" for part in parts) or '""'
