"""An app that is started from the Finder gets none of what the user's shell sets up: no node, npx or claude on its
PATH, and no CLAUDE_CONFIG_DIR. The hosts are started from that shell, so Tare asks it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SECONDS = 5
_MARK = "TARE_ENVIRONMENT_FOLLOWS"
_OF_THAT_SHELL = ("_", "PWD", "OLDPWD", "SHLVL")
# For a shell that gives no answer.
_USUAL_FOLDERS = ("~/.local/bin", "~/.volta/bin", "~/.bun/bin", "/opt/homebrew/bin", "/usr/local/bin")


@contextmanager
def adopting_the_shells_environment() -> Iterator[None]:
    """The shell starts up beside the body. Afterwards its variables are this process's."""
    if sys.platform != "darwin" or "TERM" in os.environ or "SHLVL" in os.environ:
        yield
        return
    # Not a pipe, which a program that the shell leaves running would keep open.
    with tempfile.TemporaryFile() as answer:
        shell = None
        with suppress(OSError):
            shell = subprocess.Popen(
                [os.environ.get("SHELL") or "/bin/zsh", "-i", "-l", "-c", f"echo {_MARK}; /usr/bin/env -0"],
                cwd=Path.home(),
                stdin=subprocess.DEVNULL,
                stdout=answer,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        try:
            yield
        finally:
            if shell:
                with suppress(subprocess.TimeoutExpired):
                    shell.wait(SECONDS)
                shell.kill()
                shell.wait()
        answer.seek(0)
        os.environ.update(_variables(os.fsdecode(answer.read())) or {"PATH": _with_usual_folders()})


def _variables(printed: str) -> dict[str, str]:
    """Start-up and log-out files print what they like, before and after."""
    entries = (entry.partition("=") for entry in printed.partition(f"{_MARK}\n")[2].split("\0")[:-1])
    return {name: value for name, _, value in entries if name and name not in _OF_THAT_SHELL}


def _with_usual_folders() -> str:
    return os.pathsep.join([*os.get_exec_path(), *(str(Path(folder).expanduser()) for folder in _USUAL_FOLDERS)])
