"""CPU time of a Cursor scan: 300 items, a 200,000-file monorepo, and a 1 GB database.

python -m tests.benchmarks.cursor
"""

import statistics
import tempfile
import time
from pathlib import Path

from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.host import HOST
from tare.core.model.intents import Reach, State
from tare.core.model.machine import Machine, Setup
from tests.support import cursor
from tests.support.files import lay_out


def show(title, action):
    times = []
    for _ in range(9):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    print(f"{statistics.median(times) * 1000:8.1f} ms  {title}")


def three_hundred_items(setup):
    machine, project = setup.machine, setup.project
    lay_out(
        project, {f".cursor/rules/r{n}.mdc": cursor.mdc("alwaysApply: true", f"Rule {n}. " * 200) for n in range(80)}
    )
    lay_out(machine.home, {f".cursor/skills/s{n}/SKILL.md": cursor.skill(f"Skill {n}. " * 25) for n in range(100)})
    lay_out(machine.home, {".cursor/mcp.json": {"mcpServers": {f"m{n}": {"command": f"m{n}"} for n in range(10)}}})
    lay_out(project, {"AGENTS.md": "Be brief.", ".git/HEAD": ""})
    cursor.global_database(machine)
    cursor.workspace_database(machine, project)
    for n in range(10):
        cursor.descriptors(machine, project, f"user-m{n}", [f"tool_{t}" for t in range(10)], "Search first.")
    cursor.chat(machine, project, "own", time.time())


def main():
    with tempfile.TemporaryDirectory() as folder:
        setup = Setup(Machine(Path(folder), {"TARE_SYSTEM_ROOT": folder}), Path(folder, "shop"))
        three_hundred_items(setup)
        view = View()
        baseline = cursor.weighed(setup, view)
        show(f"scan of {len(baseline.items)} items", lambda: cursor.weighed(setup))
        for item_id in ("rule:project:r1", "rule:project:AGENTS.md", "skill:user:s1", "mcp_server:user:m1"):
            after = view.over(HOST.switch(view, setup, baseline.by_id[item_id], State.OFF, Reach.PROJECT).edits)
            show(f"rescan with {item_id} off", lambda after=after: cursor.weighed(setup, after))
        for package in range(10_000):
            lay_out(setup.project / f"p{package // 100}" / f"q{package}", {f"f{n}.py": "" for n in range(20)})
        show("scan in a monorepo of 200,000 files", lambda: cursor.weighed(setup))
        for batch in range(100):
            rows = {f"bubbleId:{batch}:{n}": "x" * 4000 for n in range(2000)}
            rows |= {f"composerData:{batch}-{n}": {"text": "x" * 50_000} for n in range(40)}
            cursor.put_rows(paths.global_database(setup.machine), rows, "cursorDiskKV")
        cursor.chat(setup.machine, setup.project, "own", time.time())
        show("the same with a 1 GB database", lambda: cursor.weighed(setup))


if __name__ == "__main__":
    main()
