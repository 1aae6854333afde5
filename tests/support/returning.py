"""A user who prunes, works, and comes back later."""

import json
from datetime import UTC, datetime, timedelta

from tare.core.changes.journal import Journal
from tests.support.transcripts import Session

WORDS = "Keep the handlers small, and name each after what it answers. "


def pass_time(machine, **time):
    """Makes all that Tare has stored, and every transcript, that much older."""
    shift = timedelta(**time)

    def older(text):
        return (datetime.fromisoformat(text) - shift).isoformat()

    for path in Journal(machine).folder.glob("*.applied.json"):
        entry = json.loads(path.read_text())
        path.write_text(json.dumps(entry | {"at": older(entry["at"])}))
    for path in machine.data_dir.glob("baselines/*.json"):
        kept = json.loads(path.read_text())
        points = [point | {"at": point["at"] - shift.total_seconds()} for point in kept["points"]]
        path.write_text(json.dumps(kept | {"points": points}))
    for path in machine.home.glob(".claude/projects/**/*.jsonl"):
        rows = map(json.loads, path.read_text().splitlines())
        rows = (row | {"timestamp": older(row["timestamp"])} for row in rows)
        path.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))
    for path in machine.data_dir.glob("history/*"):
        path.unlink()


def work(home, project, sizes, calls=4):
    """A conversation a day up to yesterday, each with a first call of that size."""
    start = datetime.now(UTC) - timedelta(len(sizes))
    sessions = []
    for day, size in enumerate(sizes):
        session = Session(home, project, start + timedelta(day)).prompt().call(write=size)
        for _ in range(calls - 1):
            session.call(read=size, write=100)
        sessions.append(session.save())
    return sessions


def grow(project, times=400):
    with (project / "CLAUDE.md").open("a") as file:
        file.write(WORDS * times)
