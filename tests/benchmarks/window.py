"""The window's speed at 300 and 3,000 items, beside a bare PySide6 window.

    xvfb-run -a python -m tests.benchmarks.window [--runs 9] [--items 300 3000]

Each figure is the median over fresh processes with warm caches, from the start of the process. Without a display the
window is drawn off screen. CPU time is given too, as it holds on a busy machine.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from tare.core.experiments.store import Store
from tare.core.model.machine import Machine, Setup
from tests.support.experiments import worked_case
from tests.support.large import large_setup
from tests.support.transcripts import Session, weeks_of_work

DRIVER = Path(__file__).with_name("window_driver.py")


def run(kind, setup, with_helpers=False):
    env = {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY", "SYSTEMROOT") if os.environ.get(name)}
    env |= {**setup.machine.env, "QT_QPA_PLATFORM": "xcb" if "DISPLAY" in env else "offscreen"}
    command = [sys.executable, "-P", DRIVER, kind, str(time.time())]
    most = 0
    with psutil.Popen(command, env=env, cwd=setup.project, stdout=subprocess.PIPE) as window:
        while with_helpers and window.poll() is None:
            most = max(most, megabytes(window))
            time.sleep(0.05)
        printed = window.communicate(timeout=600)[0]
    assert window.returncode == 0
    found = json.loads(printed)
    return found | {"memory": [max(most, *found["memory"])]} if with_helpers else found


def megabytes(window):
    """The libraries that the helpers share with the window count once."""
    with suppress(psutil.Error):
        helpers = [child.memory_info() for child in window.children()]
        return (window.memory_info().rss + sum(each.rss - each.shared for each in helpers)) / 2**20
    return 0


def use_for_a_quarter(setup):
    """So that every page has something to draw."""
    start = datetime.now(UTC) - timedelta(91)
    weeks_of_work(setup.machine.home, setup.project, days=90, start=start)
    for week in range(12):
        Session(setup.machine.home, setup.project, start + timedelta(weeks=week, hours=1)).grow([3_000] * 500).save()
    Store(setup.machine).save(worked_case())


def measure(items, runs):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve() / "home"
        env = {"HOME": str(home), "TARE_SYSTEM_ROOT": f"{folder}/system", "LANG": "C.UTF-8"}
        setup = Setup(Machine(home, env), home / "shop")
        large_setup(setup, items)
        use_for_a_quarter(setup)
        shutil.rmtree(setup.machine.cache_dir / "counts")
        cold = {f"cold_{name}": figure for name, figure in run("tare", setup, with_helpers=True).items()}
        samples = [{**run("tare", setup), **cold, "bare": run("bare", setup)["shown"]} for _ in range(runs)]
    return {
        name: [statistics.median(both) for both in zip(*(each[name] for each in samples), strict=True)]
        for name in samples[0]
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--items", type=int, nargs="+", default=[300, 3000])
    options = parser.parse_args()
    for items in options.items:
        found = measure(items, options.runs)
        print(f"\n{found['items'][0]:,.0f} items{'wall':>36}{'CPU':>18}  target")
        for name, title, target in (
            ("bare", "A bare window shows", ""),
            ("shown", "Tare's window shows", "1.5×"),
            ("figures", "Figures and tree are drawn", ""),
            ("filled", "The bars are drawn too", "8×"),
            ("complete", "Prices and history are in", ""),
            ("tick", "A tick, click to repaint", "16 ms at 300 items"),
            ("tick_at_once", "The same, with no pointing", "16 ms at 300 items"),
            ("held_starting", "GUI thread held, starting", "50 ms"),
            ("cold_held_starting", "The same, with no cache", "50 ms"),
            ("held_working", "GUI thread held, in use", "50 ms"),
            ("held_opening", "GUI thread held, new pages", "50 ms"),
        ):
            ratios = name in ("shown", "figures", "filled", "complete")
            cells = [
                f"{seconds * 1000:,.1f} ms" + (f" {seconds / bare:.1f}×" if ratios else "")
                for seconds, bare in zip(found[name], found["bare"], strict=True)
            ]
            print(f"  {title:<27}{cells[0]:>17}{cells[1]:>18}  {target}")
        print(f"  {'CPU in 3 idle seconds':<27}{found['idle'][0] * 1000:>32.1f} ms  none")
        print(f"  {'Peak memory':<27}{found['memory'][0]:>32.0f} MB  400 MB")
        print(f"  {'The same, with no cache':<27}{found['cold_memory'][0]:>32.0f} MB  400 MB")


if __name__ == "__main__":
    main()
