"""Agreement with Cursor's SDK on generated setups: `python -m tests.benchmarks.cursor_accuracy [COUNT [FIRST]]`."""

import os
import sys

from tare.core.probe.mirror import temporary_folder
from tests.support.cursor_checks import check_generated


def main(count=100, first=0):
    outcomes, path = [], os.environ["PATH"]
    for seed in range(first, first + count):
        with temporary_folder() as root:
            os.environ.clear()
            os.environ.update(HOME=str(root / "home"), PATH=path, TARE_SYSTEM_ROOT=str(root / "system"))
            outcomes.append(outcome := check_generated(seed, root / "home"))
            for fault in (*outcome.faults, *outcome.unmoved):
                print(seed, repr(fault).replace(str(root), "")[:600], flush=True)
    items, switches = sum(each.items for each in outcomes), sum(each.switches for each in outcomes)
    agreed = items - sum(len(each.faults) for each in outcomes)
    print(f"{agreed:,} of {items:,} items agree ({agreed / items:.2%}).")
    print(f"{switches - sum(len(each.unmoved) for each in outcomes):,} of {switches:,} switches removed their item.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
