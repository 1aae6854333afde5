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

import psutil

from tare.core.model.errors import TareError
from tare.core.model.progress import Progress

HAS_TERMINAL = sys.platform != "win32"
_KEPT_BYTES = 2**20
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[()]?.)")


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

    `env` is all its environment. `keys` are typed into the terminal, each that many seconds after the start.
    """
    reader, writer = _terminal() if terminal else os.pipe()
    try:
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=writer if terminal else subprocess.DEVNULL,
            stdout=writer,
            stderr=writer,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        os.close(reader)
        raise TareError(f"{command[0]} could not be started: {getattr(error, 'strerror', error)}.") from error
    finally:
        os.close(writer)
    output = bytearray()
    drain = threading.Thread(target=_drain, args=(os.dup(reader), output), daemon=True)
    drain.start()
    family: set[psutil.Process] = set()
    start, timed_out, untyped = time.monotonic(), False, list(keys)
    try:
        while process.poll() is None and not until() and not (timed_out := time.monotonic() > start + seconds):
            if progress:
                progress.check()
            if untyped and time.monotonic() > start + untyped[0][0]:
                with suppress(OSError):
                    os.write(reader, untyped.pop(0)[1])
            # Noted as they appear: once their parent is gone, nothing else ties them to this run.
            family |= _descendants(process)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        code = process.poll()
    finally:
        _end(process, family)
        os.close(reader)
    drain.join(1)
    text = output.decode(errors="replace")
    return Finished(code, _ESCAPES.sub(" ", text) if terminal else text, timed_out)


def _terminal() -> tuple[int, int]:
    if sys.platform == "win32":
        raise TareError("Windows has no pseudo-terminal for Tare to use. Choose the headless mode.")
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


def _descendants(process: subprocess.Popen[bytes]) -> set[psutil.Process]:
    with suppress(psutil.Error):
        if process.poll() is None:
            return set(psutil.Process(process.pid).children(recursive=True))
    return set()


def _end(process: subprocess.Popen[bytes], family: set[psutil.Process]) -> None:
    family = family | _descendants(process)
    if sys.platform != "win32":
        import signal

        # Each group was made by this run: the program's own, and those that its children started.
        for leader in (process.pid, *(member.pid for member in family if member.is_running())):
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(leader, signal.SIGKILL)
    process.kill()
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    process.wait()
