"""Advice on 90 days of generated history, and a changed tick: python -m tests.benchmarks.advice [--calls 100000]"""

import argparse
import random
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tare.core.advice.suggestions import advise
from tare.core.history.history import History
from tare.core.history.pace import Pace, habits_for
from tare.core.model.machine import Machine, Setup
from tests.support.files import lay_out
from tests.support.habits import backdate
from tests.support.large import large_setup
from tests.support.setups import opened
from tests.support.transcripts import Session

MODEL = "claude-opus-5-5"
AGENTS = ("general-purpose", "Explore", "Plan", "agent-1")


def converse(session, calls, chance, breaks=()):
    size = 20_000
    session.call(write=size, model=MODEL)
    for number in range(1, calls):
        growth, pause = chance.randint(200, 3_000), chance.choice([0] * 40 + list(breaks))
        if pause or number % 8 == 0:
            session.wait(minutes=pause).prompt()
        read, size = 0 if pause else size, size + growth
        session.call(read=read, write=size - read, output=300, tools=[chance.choice(["Read", "Edit"])], model=MODEL)
    session.save()


def work(setup, calls):
    """Half of the calls are subagents'."""
    chance, now = random.Random(1), datetime.now(UTC)
    while calls > 0:
        session = Session(setup.machine.home, setup.project, now - timedelta(chance.uniform(1, 90))).prompt()
        length = chance.choice([20, 40, 80, 160, 320])
        converse(session, length, chance, breaks=(10, 20, 90))
        for number in range(length // 20):
            run = session.wait(minutes=10).subagent(f"{number}")
            lay_out(run.path.parent, {f"agent-{number}.meta.json": {"agentType": chance.choice(AGENTS)}})
            converse(run, 20, chance)
        calls -= 2 * length


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        setup = Setup(Machine(home, {"TARE_SYSTEM_ROOT": folder}), lay_out(home / "shop", {"README.md": ""}))
        large_setup(setup, 300)
        backdate(home)
        work(setup, parser.parse_args().calls)
        bench, history = opened(setup), History.load(setup.machine, "claude-code")
        workload = Pace(habits_for(history, setup)).workload
        advice, first = timed(lambda: advise(bench, history, workload))
        fixes = [each for each in advice.suggestions if not each.item_ids]
        rows = [*fixes, *advice.safe[:5]]
        ticks = [timed(lambda upto=upto: advice.together(rows[: upto + 1]))[1] for upto in range(len(rows))]
    print(f"{history.totals.calls:,} calls, {len(advice.suggestions)} suggestions:", *(each.id for each in fixes))
    print(f"advice {first:.2f} s; a tick {sorted(ticks)[len(ticks) // 2]:.2f} s, at worst {max(ticks):.2f} s")


if __name__ == "__main__":
    sys.exit(main())
