"""Runs `tare` with a fault at its Nth write: `faulty_tare.py kill|full|denied N ARGUMENTS...`.

It exits with 77 where the command ended before reaching that write, and with 99, running no handler, where killed.
"""

import errno
import os
import sys
from pathlib import Path

from tare.core.cli import app

KILLED = 99

fault, remaining, *arguments = sys.argv[1:]
remaining = int(remaining)


def is_write(event, details):
    if event == "sqlite3.connect":
        return "mode=rw" in str(details[0])
    if event == "open":
        return str(details[0]).endswith(".tare-tmp") and "cache" not in str(details[0])
    if event == "os.remove":
        return Path(details[0]).exists()
    return event in ("os.rename", "os.mkdir") and "cache" not in str(details[0]) and not Path(details[0]).is_dir()


def interfere(event, details):
    global remaining
    if is_write(event, details):
        remaining -= 1
        if remaining == -1:
            if fault == "kill":
                os._exit(KILLED)
            code = errno.ENOSPC if fault == "full" else errno.EACCES
            raise OSError(code, os.strerror(code))


sys.dont_write_bytecode = True
sys.addaudithook(interfere)
code = app.run(app.build(), arguments)
sys.exit(77 if remaining >= 0 else code)
