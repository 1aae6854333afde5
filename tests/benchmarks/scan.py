"""A warm `tare scan` at 300 and 3,000 items, beside the real Claude Code building its first request on the same setup.

python -m tests.benchmarks.scan [--runs 9]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tare.core.model.machine import Machine, Setup
from tare.core.probe.messages import Script, is_turn
from tare.core.probe.recorder import Recorder
from tests.support import claude
from tests.support.large import large_setup

TARE = Path(sys.executable).with_name("tare")


def scan_seconds(setup):
    start = time.perf_counter()
    subprocess.run([TARE, "scan", "--json"], cwd=setup.project, env=setup.machine.env, check=True, capture_output=True)
    return time.perf_counter() - start


def line_seconds(setup):
    """`tare status --line`, as the host calls it."""
    told = json.dumps({"workspace": {"project_dir": str(setup.project)}, "prompt_cache": {"warm": False}}).encode()
    start = time.perf_counter()
    said = subprocess.run([TARE, "status", "--line"], input=told, env=setup.machine.env, capture_output=True).stdout
    seconds = time.perf_counter() - start
    assert said.startswith(b"Baseline") and b"unknown" not in said
    return seconds


def edited_seconds(setup):
    """After a change that brings no new text to count."""
    with (setup.project / ".claude/rules/rule-0.md").open("a") as rule:
        rule.write("\n")
    return scan_seconds(setup)


def request_seconds(setup):
    """From the program's start until the recorder has its request. It starts no MCP server, as a scan does not."""
    launch = claude.launch(setup.machine.home, setup.project, flags=["--no-session-persistence", "--strict-mcp-config"])
    arrivals, script = [], Script()

    def answer(request):
        if is_turn(request):
            arrivals.append(time.perf_counter())
        return script(request)

    with Recorder(answer) as recorder:
        command, env = launch.command(), launch.environment(recorder)
        start = time.perf_counter()
        subprocess.run(command, cwd=setup.project, env=env, check=True, input=b"", capture_output=True)
    return arrivals[0] - start


def measure(items, runs):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve() / "home"
        env = {"HOME": str(home), "TARE_SYSTEM_ROOT": f"{folder}/system", "LANG": "C.UTF-8"}
        setup = Setup(Machine(home, env), home / "shop")
        large_setup(setup, items)
        cold = scan_seconds(setup)
        request_seconds(setup)
        timers = (scan_seconds, edited_seconds, line_seconds, line_seconds, request_seconds)
        samples = [[timer(setup) for timer in timers] for _ in range(runs)]
    return cold, *map(statistics.median, zip(*samples, strict=True))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=9)
    runs, warm = parser.parse_args().runs, {}
    for items in (300, 3000):
        cold, warm[items], edited, edited_line, line, peer = measure(items, runs)
        print(f"{items:,} items: Claude Code {peer:.3f} s, cold {cold:.2f} s")
        print(f"  warm           {warm[items]:.3f} s  {warm[items] / peer:.2f}× (target 0.5×)")
        print(f"  after an edit  {edited:.3f} s  {edited / peer:.2f}×")
        print(f"  status line    {line:.3f} s  {line / warm[items]:.2f}× a warm scan (target 1.5×)")
        print(f"  after an edit  {edited_line:.3f} s  {edited_line / warm[items]:.2f}×")
    print(f"Ten times the items take {warm[3000] / warm[300]:.1f}× as long (target 10×)")


if __name__ == "__main__":
    main()
