"""Says the last scan's result again where all that it read is the same. Importing the scanner takes longer than that.

So this module imports little, and is asked before the command line is parsed.
"""

import hashlib
import io
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path

from tare import resources
from tare.core.cli.output import escape_unencodable
from tare.core.formats import disk, environment, ledger, searching  # noqa: F401  Its questions are asked by name.
from tare.core.formats.files import write_private
from tare.core.model.machine import Machine

KEPT_SCANS = 10
_SEPARATOR = re.compile(r"[/\\]")

_Result = tuple[Machine, str, str]
_results: ContextVar[list[_Result] | None] = ContextVar("results", default=None)


def run_or_repeat(words: Sequence[str], run: Callable[[], int]) -> int:
    """`run` carries out these words. Its exit code is kept with what it prints inside `repeatable`."""
    try:
        guessed = Machine.detect(_named_home(words))
        key = key_of(words, guessed)
    except (OSError, ValueError, RuntimeError):
        return run()
    if kept := standing(_folder(guessed) / key):
        return say_again(*kept)
    results: list[_Result] = []
    token = _results.set(results)
    try:
        with ledger.recording() as lines:
            disk.stamp(__file__)  # First something that is known on this machine alone.
            code = run()
            if results:
                _note_program()
                machine, out, err = results[0]
                keep(_folder(machine) / key, lines(), out, err, code)
    finally:
        _results.reset(token)
    return code


@contextmanager
def repeatable(machine: Machine) -> Iterator[None]:
    """Around all that a command prints, where that follows from its words and the ledger alone."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        yield
    _say(out.getvalue(), err.getvalue())
    if (results := _results.get()) is not None:
        results.append((machine, out.getvalue(), err.getvalue()))


def key_of(words: Sequence[str], machine: Machine) -> str:
    """Any word may be a path, and the command follows its links."""
    places = [disk.real(place) for word in (".", *words) for place in (word, word.partition("=")[2])]
    folders = (Path.home(), machine.config_dir, machine.data_dir)
    facts = (words, places, folders, time.tzname, time.timezone, sys.executable, sys.path, __file__)
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def _named_home(words: Sequence[str]) -> Path | None:
    """A guess, which decides only where a kept scan is looked for."""
    parts = [part for word in words for part in (word.split("=", 1) if word.startswith("--home=") else [word])]
    return next((Path(disk.real(value)) for name, value in pairwise(parts) if name == "--home"), None)


def _folder(machine: Machine) -> Path:
    return machine.cache_dir / "scans"


def standing(path: Path) -> tuple[str, str, int] | None:
    # A file that is damaged, or that another release wrote, is no answer.
    with suppress(OSError, ValueError, TypeError, KeyError):
        lines, out, err, code = json.loads(path.read_bytes())
        if ledger.stands(lines):
            return out, err, code
    return None


def _note_program() -> None:
    """Another Tare, or other libraries beside it, may count otherwise."""
    files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
    for path in (sys.executable, *sys.path, *filter(None, files), *resources.FOLDER.glob("*.*")):
        disk.stamp(str(path))


def _names_a_secret(lines: list[ledger.Line]) -> bool:
    """Any `@word` in an instruction file is looked for as a file."""
    from tare.core.formats.secrets import mask

    names = "\n".join({name for _, arguments, _ in lines for each in arguments for name in _SEPARATOR.split(str(each))})
    return mask(names) != names


def keep(path: Path, lines: list[ledger.Line], out: str, err: str, code: int) -> None:
    if _names_a_secret(lines):
        return
    with suppress(OSError):
        write_private(path, json.dumps([lines, out, err, code]).encode())
        for old in sorted(path.parent.iterdir(), key=lambda kept: -kept.stat().st_mtime_ns)[KEPT_SCANS:]:
            old.unlink()


def say_again(out: str, err: str, code: int) -> int:
    try:
        escape_unencodable()
        _say(out, err)
    except OSError as error:
        # Python would try to flush what is left once more as it ends.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"tare: {error}", file=sys.stderr)
        return 1
    return code


def _say(out: str, err: str) -> None:
    print(out, end="", flush=True)
    print(err, end="", file=sys.stderr)
