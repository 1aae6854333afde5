import subprocess
import sys

from tests.support.files import lay_out

PROGRAM = """
import os, signal, sys
from multiprocessing import active_children
from tare.core.history.processes import Helpers
from tare.core.history.worker import start_worker

if __name__ == "__main__":
    with Helpers(1, start_worker) as pool:
        answer = pool.submit(abs, -2)
        if os.name != "nt":  # There it would end the process.
            os.kill(active_children()[0].pid, signal.SIGINT)
        print(answer.result(), "PYTHONSAFEPATH" in os.environ)
"""


def test_a_reader_imports_nothing_from_the_project_and_leaves_ctrl_c_to_tare(project, tmp_path):
    lay_out(project, dict.fromkeys(("multiprocessing.py", "signal.py", "struct.py"), "open('ran', 'w')"))
    lay_out(tmp_path, {"program.py": PROGRAM})
    run = subprocess.run([sys.executable, tmp_path / "program.py"], cwd=project, capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("2 False\n", "")
    assert not (project / "ran").exists()
