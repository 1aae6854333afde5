"""The index: incremental, private, lasting, and safe to share."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tare.core.history import reading
from tare.core.history.evidence import Evidence, Verdict
from tare.core.history.history import History
from tare.core.model.errors import Cancelled, Unreadable
from tare.core.model.items import Item, Kind, Scope
from tare.core.model.machine import Machine
from tare.core.model.progress import Progress
from tests.support.systems import is_private
from tests.support.transcripts import Session, weeks_of_work

KEPT = Path(__file__).parents[2] / "fixtures" / "stored" / "history-1.sqlite"


@pytest.fixture
def session(home):
    return Session(home, home / "shop")


@pytest.fixture
def index(machine):
    return machine.data_dir / "history" / "claude-code.sqlite"


def load(machine, progress=None, read=True):
    return History.load(machine, "claude-code", progress, read)


def test_no_transcripts_leave_no_file(machine, index):
    assert load(machine).span is None
    assert not index.exists()


def test_history_outlives_its_transcripts_and_holds_no_text(machine, session, index):
    session.prompt("my secret plan").call(input=5, tools=[("Bash", {"command": "my secret command"})]).save()
    load(machine)
    session.path.unlink()
    assert (load(machine).totals.input, load(machine).unread) == (5, 0)
    assert b"secret" not in index.read_bytes()
    assert is_private(index) and is_private(index.parent)


def test_only_what_is_new_is_read(machine, session):
    session.prompt("x" * 50_000).call(input=1).save()
    totals = []
    progress = Progress(lambda done, total, _: totals.append(total))
    load(machine, progress)
    load(machine, progress)
    session.prompt("x" * 5_000).call(input=2).save()
    assert load(machine, progress).totals.input == 3
    assert totals == [49, 5]


@pytest.mark.parametrize("calls", [1, 2, 5])
def test_a_rewritten_file_is_read_from_the_top(machine, home, session, calls):
    session.call(input=1).call(input=1).save()
    load(machine)
    again = Session(home, session.project, name=session.name)
    for _ in range(calls):
        again.call(input=2)
    again.save()
    os.utime(again.path, (1, 1))
    assert load(machine).totals.input == 2 + 2 * calls


@pytest.mark.parametrize("part_bytes", [97, 1_000, 4_096])
def test_any_split_of_a_file_gives_the_same(machine, session, monkeypatch, part_bytes):
    monkeypatch.setattr(reading, "PART_BYTES", part_bytes)
    monkeypatch.setattr(reading, "_MOST_WORKERS", 1)
    session.grow([1_000] * 20).save()
    history = load(machine)
    assert (history.totals.calls, history.totals.cache_write, history.skipped_rows) == (21, 40_000, 0)
    assert [thread.baseline for thread in history.threads.values()] == [20_000]


def test_nothing_is_unused_until_the_last_line_of_a_long_file_is_read(machine, home, session, monkeypatch):
    monkeypatch.setattr(reading, "PART_BYTES", 2**18)
    weeks_of_work(home, session.project)
    for _ in range(30):
        session.prompt([{"type": "tool_result", "content": "x" * 100_000}])
    session.call(tools=["Rare"]).save()
    rare, idle = (
        Item(id=name, kind=Kind.TOOL, name=name, scope=Scope.BUILTIN, traces=(f"tool:{name}",))
        for name in ("Rare", "Idle")
    )
    progress = Progress(lambda done, total, _: progress.cancel() if done > total / 2 else None)
    with pytest.raises(Cancelled):
        load(machine, progress)
    partial = load(machine, read=False)
    assert (partial.totals.prompts, partial.unread) == (42, 1)
    assert Evidence(partial).of(rare).reason == "Some transcripts have not been read."
    left = []
    whole = Evidence(load(machine, Progress(lambda done, total, _: left.append(total))))
    assert (whole.of(rare).verdict, whole.of(idle).verdict) == (Verdict.USED, Verdict.UNUSED)
    assert left[0] < session.path.stat().st_size / 1024 / 2


def test_what_is_no_file_is_named_and_the_rest_loads(machine, session):
    session.call(input=1).save()
    os.mkfifo(session.path.with_name("pipe.jsonl"))
    session.path.with_name("loop").symlink_to(session.path.parent)
    session.path.with_name("gone.jsonl").symlink_to("nowhere")
    Session(session.home, session.project, name=os.fsdecode(b"odd\xff")).call(input=2).save()
    history = load(machine)
    assert (history.totals.input, history.unread) == (3, 1)
    assert history.problems[0].endswith("pipe.jsonl was not read: it is not an ordinary file.")


def test_several_tares_at_once_count_everything_once(machine, home):
    weeks_of_work(home, home / "shop")
    with Session(home, home / "shop").save().path.open("wb") as file:
        file.write(b"torn\n")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: load(machine), range(4)))
    assert {(each.totals.calls, each.skipped_rows) for each in found} == {(63, 1)}


def test_each_configuration_folder_has_its_own_history(machine, home, session):
    session.call(input=1).save()
    Session(home / "work", session.project).call(input=2).save()
    moved = Machine(home, {"CLAUDE_CONFIG_DIR": str(home / "work" / ".claude")})
    assert (load(machine).totals.input, load(moved).totals.input) == (1, 2)


def test_the_kept_format_opens(machine, index):
    index.parent.mkdir(parents=True)
    shutil.copy(KEPT, index)
    history = load(machine)
    assert (history.totals.prompts, history.totals.calls, history.totals.weighted_input) == (1, 3, 172_000)
    assert history.conversations[0].project == Path("/code/shop")


def test_a_newer_or_damaged_index_is_refused_and_left_alone(machine, session, index):
    session.call().save()
    load(machine)
    with closing(sqlite3.connect(index)) as connection:
        connection.execute("PRAGMA user_version = 99")
    session.call().save()
    for content, reason in ((index.read_bytes(), "a newer Tare wrote it"), (b"rubbish" * 500, "damaged")):
        index.write_bytes(content)
        with pytest.raises(Unreadable, match=reason):
            load(machine)
        assert index.read_bytes() == content


def test_workers_reach_the_true_totals_of_a_generated_history(shared, home, monkeypatch):
    generate = [sys.executable, shared / "tools" / "make_history.py", home / ".claude", "--mb", "12", "--files", "60"]
    subprocess.run(generate, check=True, capture_output=True)
    monkeypatch.setattr(reading, "PART_BYTES", 2**19)
    truth, history = json.loads((home / ".claude" / "truth.json").read_text()), load(Machine.detect())

    def named(totals):
        names = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        return dict(zip(names, (totals.input, totals.output, totals.cache_write, totals.cache_read), strict=True))

    assert named(history.totals) == truth["totals"]
    assert {str(day): named(totals) for day, totals in history.by_day().items()} == truth["daily_utc"]
    assert history.totals.calls == truth["stats"]["responses"]
    evidence = Evidence(history)
    for name, count in truth["tool_calls"].items():
        trace = name.replace("Skill:", "skill:") if ":" in name else f"tool:{name}"
        assert evidence.of(Item(id="x", kind=Kind.TOOL, name="x", scope=Scope.USER, traces=(trace,))).uses == count
