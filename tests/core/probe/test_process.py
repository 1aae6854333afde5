import sys
import threading

import psutil
import pytest

from tare.core.model.errors import Cancelled, TareError
from tare.core.model.progress import Progress
from tare.core.probe.process import run

# Starts a child in a session of its own that ignores SIGTERM, and writes both ids down.
STUBBORN = """
import os, pathlib, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"], start_new_session=True)
pathlib.Path("part").write_text(f"{os.getpid()} {child.pid}")
os.rename("part", "pids")
time.sleep(60)
"""


def python(code):
    return [sys.executable, "-I", "-S", "-c", code]


def survivors(folder):
    found = [psutil.Process(pid) for pid in map(int, (folder / "pids").read_text().split()) if psutil.pid_exists(pid)]
    return [process for process in psutil.wait_procs(found, 2)[1] if process.status() != psutil.STATUS_ZOMBIE]


def test_it_gets_only_the_given_environment(tmp_path):
    finished = run(
        python("import os, sys; print(os.environ.get('HOME'), os.environ['A']); sys.exit(3)"), tmp_path, {"A": "b"}
    )
    assert (finished.code, finished.output.strip(), finished.timed_out) == (3, "None b", False)


def test_a_time_limit_stops_it(tmp_path):
    finished = run(python("import time; time.sleep(60)"), tmp_path, {}, seconds=0.2)
    assert (finished.code, finished.timed_out) == (None, True)


def test_stopping_leaves_no_process(tmp_path):
    assert run(python(STUBBORN), tmp_path, {}, until=(tmp_path / "pids").exists).code is None
    assert survivors(tmp_path) == []


def test_cancelling_leaves_no_process(tmp_path):
    progress = Progress()

    def cancel_once_started():
        if (tmp_path / "pids").exists():
            threading.Thread(target=progress.cancel).start()
        return False

    with pytest.raises(Cancelled):
        run(python(STUBBORN), tmp_path, {}, until=cancel_once_started, progress=progress)
    assert survivors(tmp_path) == []


def test_keys_are_typed_into_a_terminal(tmp_path):
    code = "import sys; print(sys.stdin.isatty(), '\\x1b[1m' + input().upper())"
    assert run(python(code), tmp_path, {}, terminal=True, keys=[(0, b"hi\r")]).output.split()[-2:] == ["True", "HI"]


def test_a_missing_program_is_a_named_error(tmp_path):
    with pytest.raises(TareError, match="absent could not be started"):
        run([tmp_path / "absent"], tmp_path, {})
