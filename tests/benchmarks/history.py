"""Times `tare usage` beside ccusage: python -m tests.benchmarks.history SMALL LARGE

Each folder stands in for `~/.claude`. Where it has a `truth.json` with `totals`, both programs must match them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from tests.support import npm

CCUSAGE = "ccusage@20.0.24"
FIELDS = {
    "truth": ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
    "tare": ("input", "output", "cache_write", "cache_read"),
    "ccusage": ("inputTokens", "outputTokens", "cacheCreationTokens", "cacheReadTokens"),
}


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    totals: dict


def run(command, folder, home, watch_memory=False):
    """Memory is the largest sum of resident sizes over all the processes. A run that watches it is not timed."""
    env = {"HOME": home, "CLAUDE_CONFIG_DIR": str(folder), "TARE_SYSTEM_ROOT": home, "TZ": "UTC"}
    peak, before, start = 0, os.times(), time.perf_counter()
    with tempfile.TemporaryFile() as output, psutil.Popen(command, env=env, cwd=home, stdout=output) as process:
        while watch_memory and process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.02)
        if process.communicate() and process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        seconds, after = time.perf_counter() - start, os.times()
        output.seek(0)
        cpu = after.children_user + after.children_system - before.children_user - before.children_system
        return Run(seconds, cpu, peak / 1e6, json.load(output)["totals"])


def measure(folder, repeats):
    tare = [Path(sys.executable).with_name("tare"), "usage", "--json"]
    ccusage = [
        npm.node(),
        npm.install(CCUSAGE) / "ccusage" / "src" / "cli.js",
        "claude",
        "daily",
        "--offline",
        "--json",
    ]
    commands = {"ccusage": ccusage, "tare, first read": tare, "tare, second read": tare}
    runs = {name: [] for name in commands}
    for repeat in range(repeats + 1):  # The first round also warms the disk cache.
        with tempfile.TemporaryDirectory() as home:
            for name, command in commands.items():
                runs[name].append(run(command, folder, home, watch_memory=repeat == 0))
    return runs


def report(folder, runs):
    """Whether the totals are right and the targets met."""
    size = sum(path.stat().st_size for path in folder.rglob("*.jsonl"))
    truth = json.loads(path.read_text())["totals"] if (path := folder / "truth.json").exists() else None
    seconds = {name: median(each.seconds for each in found[1:]) for name, found in runs.items()}
    print(f"\n{size / 1e6:,.0f} MB{'':<12} seconds   CPU  × ccusage  peak MB  totals")
    right = True
    for name, found in runs.items():
        pairs = list(zip(FIELDS[name.partition(",")[0]], FIELDS["truth"], strict=True))
        equal = truth and all(each.totals[own] == truth[true] for each in found for own, true in pairs)
        right &= equal is not False or name == "ccusage"
        print(
            f"{name:<20} {seconds[name]:6.2f} {median(each.cpu for each in found[1:]):6.2f} "
            f"{seconds[name] / seconds['ccusage']:9.2f} {found[0].megabytes:8.0f}  "
            + {True: "true", False: "WRONG", None: "no truth.json"}[equal]
        )
    quick = seconds["tare, first read"] <= 1.5 * seconds["ccusage"]
    again = seconds["tare, second read"] <= 0.3 * seconds["ccusage"]
    return right, quick and again and runs["tare, first read"][0].megabytes < 400


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="the targets apply to the last")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    results = [report(folder, measure(folder.resolve(), options.repeats)) for folder in options.folders]
    met = all(right for right, _ in results) and results[-1][1]
    print(f"\nTargets (first read 1.5×, under 400 MB; second read 0.3×): {'met' if met else 'MISSED'}")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
