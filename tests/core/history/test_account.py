"""Planted histories whose causes are known."""

import random
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from tare.core.history import reading
from tare.core.history.account import Account, charges_of
from tare.core.history.history import History
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.planted import OPUS, Planted
from tests.support.transcripts import START, Session

STORED = Path(__file__).parents[2] / "fixtures" / "stored"


def usage(*options):
    found = tare("usage", "--json", *options).json
    totals, listed = found["totals"], found["causes"]
    assert sum(each["tokens"] for each in listed) == sum(
        totals[name] for name in ("input", "cache_write", "cache_read", "output")
    )
    assert sum(each["dollars"] for each in listed) == pytest.approx(totals["dollars"], abs=1e-9)
    assert all(each["tokens"] >= 0 and each["dollars"] >= 0 for each in listed)
    return found


def causes(*options, field="tokens"):
    named = Counter()
    for each in usage(*options)["causes"]:
        named[" ".join(filter(None, (each["agent"], each["cause"], each["name"])))] += each[field]
    return dict(named)


def test_a_file_read_early_is_paid_for_in_every_later_call(home, project):
    talk = Planted(home, project).say(50).ask("Read").result(8_000).hook("PostToolUse:Read", 400)
    talk.ask("Bash").result(500).ask().say(30).ask().save()
    assert causes() == {
        "baseline": 4 * 20_000,
        "prompt": 4 * 50 + 30,
        "reply": (3 + 2 + 1) * 100,
        "tool_result Read": 3 * 8_000,
        "hook PostToolUse:Read": 3 * 400,
        "tool_result Bash": 2 * 500,
        "output": 400,
    }
    dollars = causes(field="dollars")
    assert dollars["tool_result Read"] == pytest.approx(8_000 * (5 + 2 * 0.2) / 1e6)
    assert dollars["baseline"] == pytest.approx(20_000 * (5 + 3 * 0.2) / 1e6)


@pytest.mark.parametrize(
    ("pause", "options", "name"),
    [
        (6, {}, "idle"),
        (61, {"hour": True}, "idle"),
        (30, {"hour": True}, "unknown"),
        (1, {"model": "claude-opus-4-7"}, "model_switch"),
        (6, {"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}, "configuration"),
        (6, {"diagnostics": {"cache_miss_reason": {"type": "unavailable"}}}, "idle"),
    ],
)
def test_a_rebuild_is_named_and_counts_nowhere_else(home, project, pause, options, name):
    hour = options.get("hour", False)
    talk = Planted(home, project).say(50).ask("Read", hour=hour).result(8_000).ask(hour=hour)
    talk.cold(minutes=pause).say(30).ask(**options).save()
    found = causes()
    assert found[f"cache_rebuild {name}"] == 20_000 + 50 + 100 + 8_000
    assert (found["baseline"], found["tool_result Read"]) == (2 * 20_000, 8_000)


def test_a_summary_replaces_what_came_before(home, project):
    talk = Planted(home, project).say(50).ask("Read").result(90_000).ask().summarise(3_000)
    talk.ask("Bash").result(500).ask().save()
    found = causes()
    assert (found["compaction"], found["tool_result Read"], found["baseline"]) == (6_000, 90_000, 80_000)
    assert not any(name.startswith(("cache_rebuild", "unattributed")) for name in found)


def test_subagents_have_their_own_causes_and_a_row_each(home, project):
    talk = Planted(home, project).say(50).ask("Agent").result(200).ask().save()
    for number, baseline in enumerate((8_000, 9_000, 13_000)):
        agent = Planted(home, project, name=talk.name, agent=f"a{number}", baseline=baseline)
        agent.say(100).ask("Grep").result(1_000).ask().save()
        agent.path.with_suffix(".meta.json").write_text('{"agentType": "Explore"}')
    found = causes()
    assert (found["Explore baseline"], found["Explore tool_result Grep"], found["baseline"]) == (60_000, 3_000, 40_000)
    [agent] = usage()["agents"]
    assert [agent[key] for key in ("name", "runs", "calls", "first_request_tokens")] == ["Explore", 3, 6, 9_100]
    assert agent["dollars"] == pytest.approx(usage("--only", "subagent")["totals"]["dollars"])


def test_a_resumed_conversation_carries_its_originals_causes(home, project):
    talk = Planted(home, project).say(50).ask("Read").result(8_000).ask().save()
    usage()
    talk.path = talk.path.with_stem("resumed")
    talk.say(30).ask().save()
    assert causes()["tool_result Read"] == 2 * 8_000 and causes()["baseline"] == 3 * 20_000


def test_growth_that_nothing_explains_is_shown(home, project):
    Session(home, project).call(write=9_000, model=OPUS).call(read=9_000, write=700, model=OPUS).save()
    assert causes() == {"baseline": 18_000, "unattributed": 700, "output": 20}


def test_the_baseline_is_split_by_the_items_that_the_host_recorded(home, project):
    rule = "Keep it short. " * 800
    lay_out(project, {"CLAUDE.md": rule, ".claude/skills/pdf/SKILL.md": "---\ndescription: PDFs.\n---\n"})
    files = [{"path": str(project / "CLAUDE.md"), "content": rule}]
    talk = Planted(home, project).row("attachment", attachment={"type": "instructions", "files": files})
    talk.row("attachment", attachment={"type": "skill_listing", "content": "- pdf: " + "a" * 393 + "\n- gone: b"})
    talk.say(50).ask("Read").result(8_000).ask().save()
    found = causes()
    assert found["baseline rule:project:CLAUDE.md"] == pytest.approx(2 * 3_000, abs=2)
    assert found["baseline skill:project:pdf"] == pytest.approx(2 * 100, abs=2)
    assert sum(tokens for name, tokens in found.items() if name.startswith("baseline")) == 40_000


def wander(home, project, seed):
    chance, talk = random.Random(seed), Planted(home, project, START + timedelta(hours=seed))
    for _ in range(25):
        talk.say(chance.randint(5, 300))
        for _ in range(chance.randint(0, 4)):
            model = chance.choice([OPUS] * 5 + ["claude-haiku-5-5"])
            talk.ask(chance.choice(["Read", "Bash"]), model=model).result(chance.randint(10, 9_000))
            talk.rows[-2]["message"]["usage"]["speed"] = chance.choice(["standard"] * 5 + ["fast"])
        talk.ask()
        match chance.randrange(9):
            case 0:
                talk.cold(hours=9)
            case 1:
                talk.summarise(2_000)
            case 2:  # Old results are cleared.
                talk.size = max(talk.baseline, talk.size * 2 // 3)
                talk.cached = talk.baseline
    return talk


def test_any_part_adds_up_however_the_files_were_read(home, project, machine, monkeypatch):
    talks = [wander(home, project, seed).save() for seed in range(4)]
    at_once = causes()
    for options in (["--since", "2026-06-02"], ["--until", "2026-06-01"], ["--model", "haiku"]):
        assert 0 < sum(causes(*options).values()) < sum(at_once.values())
    history = History.load(machine, "claude-code")
    charges = [charge for _, charge in Account(history, charges_of(history)).lines]
    assert sum(charge.tokens for charge in charges) == history.totals.tokens
    assert sum(charge.dollars for charge in charges) == pytest.approx(history.totals.spent)

    shutil.rmtree(machine.data_dir)
    monkeypatch.setattr(reading, "PART_BYTES", 50_000)
    for talk in talks:
        talk.path.write_bytes(talk.lines[: len(talk.lines) // 3])
    causes()
    for talk in talks:
        talk.save()
    assert causes() == at_once


def test_no_text_is_stored(home, project, machine):
    Planted(home, project).prompt("A private wish.").ask("Read").result(50).ask().save()
    usage()
    stored = [path for folder in (machine.data_dir, machine.cache_dir) for path in folder.rglob("*") if path.is_file()]
    assert stored and not any(b"private wish" in path.read_bytes() for path in stored)


def test_calls_of_an_older_index_whose_transcripts_are_gone_stay_unattributed(home, project, machine):
    lay_out(machine.data_dir, {"history/claude-code.sqlite": (STORED / "history-1.sqlite").read_bytes()})
    old = causes()
    assert list(old) in (["unattributed"], ["unattributed", "unknown unattributed"])
    Planted(home, project).say(50).ask("Read").result(8_000).ask().save()
    assert causes().items() >= (old | {"tool_result Read": 8_000}).items()


def test_an_index_of_format_2(machine):
    lay_out(machine.data_dir, {"history/claude-code.sqlite": (STORED / "history-2.sqlite").read_bytes()})
    assert causes().items() >= {"tool_result Read": 8_000, "Explore baseline": 9_000}.items()


def test_queued_prompts_count_and_notifications_do_not(home, project):
    talk = Planted(home, project).say(50).ask("Read").result(100)
    for mode in ("prompt", "task-notification"):
        talk.row("attachment", attachment={"type": "queued_command", "commandMode": mode, "prompt": "And this."})
    talk.ask().save()
    assert usage()["totals"]["prompts"] == 2


def test_a_context_whose_beginning_is_not_on_record_is_unattributed(home, project, machine):
    Planted(home, project).say(50).ask("Read").result(8_000).ask().save()
    with closing(sqlite3.connect(History.load(machine, "claude-code").index.path)) as index, index:
        index.execute("DELETE FROM calls WHERE context = 20050")
    assert causes()["unattributed"] == pytest.approx(20_000, rel=0.1)
