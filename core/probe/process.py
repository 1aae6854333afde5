"""Runs a program under a time limit, and leaves none of its processes behind."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tare.core.model.errors import TareError
from tare.core.model.progress import Progress
from tare.core.system.family import CREATION_FLAGS, Family
from tare.core.system.programs import startable

HAS_TERMINAL = sys.platform != "win32"
_KEPT_BYTES = 2**20
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()]?.)")


class NoTerminal(TareError):
    pass


@dataclass(frozen=True)
class Finished:
    """`code` is None where the program was stopped. `output` is the end of what it printed, on either stream."""

    code: int | None
    output: str
    timed_out: bool = False


def run(
    command: Sequence[str | Path],
    cwd: Path,
    env: Mapping[str, str],
    *,
    seconds: float = 60,
    until: Callable[[], bool] = lambda: False,
    terminal: bool = False,
    keys: Sequence[tuple[float, bytes]] = (),
    progress: Progress | None = None,
) -> Finished:
    """Runs until the program ends, `until()` holds or time is up. Raises `Cancelled`.

    A string is run by the shell. `env` is all its environment.
    `keys` are typed into the terminal, each that many seconds after the start.
    """
    reader, writer = _terminal() if terminal else os.pipe()
    try:
        process = subprocess.Popen(
            words := startable(command, env, cwd),
            shell=isinstance(words, str),
            cwd=cwd,
            env=env,
            stdin=writer if terminal else subprocess.DEVNULL,
            stdout=writer,
            stderr=writer,
            start_new_session=True,
            creationflags=CREATION_FLAGS,
        )
    except (OSError, ValueError) as error:
        os.close(reader)
        name = command if isinstance(command, str) else command[0]
        raise TareError(f"{name} could not be started: {getattr(error, 'strerror', error)}.") from error
    finally:
        os.close(writer)
    family = Family(process.pid)
    output = bytearray()
    drain = threading.Thread(target=_drain, args=(os.dup(reader), output), daemon=True)
    drain.start()
    start, timed_out, untyped = time.monotonic(), False, list(keys)
    try:
        while process.poll() is None and not until() and not (timed_out := time.monotonic() > start + seconds):
            if progress:
                progress.check()
            if untyped and time.monotonic() > start + untyped[0][0]:
                with suppress(OSError):
                    os.write(reader, untyped.pop(0)[1])
            family.note()
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        code = process.poll()
    finally:
        family.end()
        process.kill()
        process.wait()
        os.close(reader)
    drain.join(1)
    text = output.decode(errors="replace")
    return Finished(code, _ESCAPES.sub(" ", text) if terminal else text, timed_out)


def _terminal() -> tuple[int, int]:
    if sys.platform == "win32":
        raise NoTerminal("Windows has no pseudo-terminal for Tare to use. Choose the headless mode.")
    import termios

    reader, writer = os.openpty()
    termios.tcsetwinsize(writer, (50, 160))
    return reader, writer


def _drain(reader: int, output: bytearray) -> None:
    # A terminal's end is reported as an error.
    with suppress(OSError):
        while chunk := os.read(reader, 65536):
            output += chunk
            del output[:-_KEPT_BYTES]
    os.close(reader)
