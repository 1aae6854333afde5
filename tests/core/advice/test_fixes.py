"""Planted weeks whose savings are worked out by hand.

A million tokens of the planted model cost $5 fresh, $0.50 from cache, $6.25 to cache ($10 for an hour), $25 as output.
"""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tare.core.advice.suggestions import advise
from tare.core.costs.prices import price_of
from tare.core.costs.projection import Workload
from tare.core.history.history import History
from tests.support.cli import tare
from tests.support.files import lay_out, snapshot
from tests.support.habits import backdate, work_for_a_month
from tests.support.setups import PDF, claude_setup, opened
from tests.support.transcripts import START, Session

WEEK = 7 / 1e6  # From a day's tokens times their prices, to a week's dollars.
WORKFLOW = "tool:builtin:Workflow"


@pytest.fixture(autouse=True)
def in_project(home, project, monkeypatch):
    (home / ".claude").mkdir(exist_ok=True)
    monkeypatch.chdir(project)


@pytest.fixture
def days(home, project):
    return [Session(home, project, START + timedelta(day)).prompt() for day in range(7)]


def listed():
    return {each["id"]: each for each in tare("advise", "--json").json["suggestions"]}


def dollars(*ids):
    return tare("advise", *ids, "--json").json["weekly_dollars_saved"]


def settings(home):
    return json.loads((home / ".claude/settings.json").read_text())


def resume_cold(day):
    day.call(write=20_000).call(read=20_000, write=130_000).wait(hours=2).prompt()
    return day.call(write=151_000).call(read=151_000, write=1_000)


def test_a_fresh_start_saves_the_rewrite_and_every_later_resend(home, days):
    for day in days:
        resume_cold(day).save()
    found, before = listed()["fresh-start"], snapshot(home)

    # It starts at the baseline and 20,000, so both later calls are 111,000 smaller.
    assert found["weekly_tokens_saved"] == 7 * 2 * 111_000
    assert found["weekly_dollars_saved"] == pytest.approx(111_000 * (6.25 + 0.5) * WEEK)
    bill = (302_000 * 6.25 + 171_000 * 0.5 + 40 * 25) * WEEK
    assert found["weekly_share_saved"] == pytest.approx(found["weekly_dollars_saved"] / bill, rel=1e-4)
    assert len(found["examples"]) == 3 and not found["safe"]
    assert "in shop: resumed at 151 k tokens after 2 hours, for $0.94" in found["examples"][0]["text"]
    refused = tare("advise", "--apply", "fresh-start")
    assert refused.code == 1 and "for you to do" in refused.err and snapshot(home) == before


def test_a_short_break_or_a_small_conversation_is_no_reason_to_start_afresh(days):
    days[0].call(write=20_000).call(read=20_000, write=130_000).wait(minutes=30).call(write=151_000).save()
    days[1].call(write=20_000).call(read=20_000, write=30_000).wait(hours=5).call(write=51_000).save()
    assert "fresh-start" not in listed()


def test_a_window_is_priced_applied_and_taken_back(home, days):
    for day in days:
        day.call(write=20_000).call(read=20_000, write=130_000)
        for _ in range(20):
            day.call(read=150_000)
        day.save()
    found, before = listed()["compaction"], snapshot(home)

    # The second call sums up 150,000 tokens in 4,000 and writes 24,000, which the other twenty then read.
    was = 20_000 * 0.5 + 130_000 * 6.25 + 20 * 150_000 * 0.5
    then = 150_000 * 0.5 + 4_000 * 25 + 24_000 * 6.25 + 20 * 24_000 * 0.5
    assert found["weekly_dollars_saved"] == pytest.approx((was - then) * WEEK)
    assert '"autoCompactWindow": 180000' in found["diff"] and not found["safe"]
    for looking in (["compaction"], ["--apply", "--dry-run", "compaction"], ["--apply"]):
        assert tare("advise", *looking).code == 0 and snapshot(home) == before
    assert tare("advise", "--apply", "compaction").code == 0
    assert settings(home) == {"autoCompactWindow": 180_000} and "compaction" not in listed()
    assert tare("undo").code == 0 and snapshot(home) == before


def test_an_id_that_is_not_listed_is_refused():
    refused = tare("advise", "--apply", "compaction")
    assert refused.code == 1 and "no suggestion 'compaction'" in refused.err
    assert tare("advise", "compaction", "--fit", 9).code == 2


def test_much_output_offers_a_run_at_a_lower_effort_and_no_figure(days):
    days[0].call(write=20_000, output=10_000).save()
    found = listed()["effort"]
    assert "67% of your bill" in found["evidence"] and found["weekly_dollars_saved"] is None


def test_an_hours_cache_is_net_of_its_dearer_writes(home, days):
    for day in days:
        day.call(write=50_000)
        for _ in range(3):
            day.wait(minutes=10).call(write=50_000)
        day.wait(minutes=61).call(write=50_000).save()
    found = listed()["cache"]

    assert found["weekly_dollars_saved"] == pytest.approx(50_000 * (5 * 6.25 - 2 * 10 - 3 * 0.5) * WEEK)
    assert (found["weekly_tokens_saved"], found["safe"]) == (0, False)
    assert tare("advise", "--apply", "cache").code == 0
    assert settings(home) == {"promptCacheTtl": "1h"} and "cache" not in listed()


def test_a_short_cache_is_net_of_its_rewrites(days):
    for number, day in enumerate(days):
        day.call(write_1h=50_000).wait(minutes=1 if number else 10).call(read=50_000).save()
    found = listed()["cache"]
    assert found["weekly_dollars_saved"] == pytest.approx(50_000 * (7 * (10 - 6.25) - (6.25 - 0.5)) / 1e6)
    assert '"promptCacheTtl": "5m"' in found["diff"]


def test_a_cache_lost_to_another_model_is_not_one_that_an_hour_would_keep(days):
    for day in days:
        day.call(write=50_000).wait(minutes=10).call(write=50_000, model="claude-opus-4-7").save()
    assert "cache" not in listed()


def run_subagent(day, name, kind="general-purpose"):
    run = day.subagent(name)
    lay_out(run.path.parent, {f"agent-{name}.meta.json": {"agentType": kind}})
    return run


def test_subagents_have_a_lifetime_of_their_own_that_also_warms_the_next_run(days):
    for day in days:
        day.call(write=20_000).save()
        run_subagent(day, "a").call(write=30_000).save()
        run_subagent(day.wait(minutes=1), "b").call(read=30_000).save()
        for name in "cd":
            run_subagent(day.wait(minutes=20), name).call(write=30_000).save()
    found = listed()
    assert found["subagent-cache"]["weekly_dollars_saved"] == pytest.approx(30_000 * (3 * 6.25 - 10 - 2 * 0.5) * WEEK)
    assert "subagentPromptCacheTtl" in found["subagent-cache"]["diff"] and "cache" not in found


def test_savings_that_overlap_count_once(days):
    for day in days:
        resume_cold(day).wait(minutes=10).call(write=152_000).wait(minutes=10).call(write=152_000).save()
    found = listed()
    was = (302_000 + 2 * 152_000) * 6.25 + 171_000 * 0.5
    # Together: 150,000 and 41,000 are written for an hour, and the rest is read.
    then = 191_000 * 10 + (20_000 + 40_000 + 2 * 41_000) * 0.5
    assert dollars("cache", "fresh-start") == pytest.approx((was - then) * WEEK)
    assert found["cache"]["weekly_dollars_saved"] + found["fresh-start"]["weekly_dollars_saved"] > (was - then) * WEEK


def test_a_switch_beside_a_window_does_not_save_what_the_window_has_saved(home, project):
    backdate(home)
    for back in range(21, 0, -1):
        day = Session(home, project, datetime.now(UTC) - timedelta(back)).prompt()
        day.call(write=20_000).call(read=20_000, write=127_500).call(read=147_500, tools=["Bash"]).save()
    switch = next(each for each in listed().values() if WORKFLOW in each["item_ids"])
    # A window of 180,000 compacts at 147,000, which the lighter conversation no longer reaches.
    assert switch["tokens_saved"] > 500 and '"autoCompactWindow": 180000' in listed()["compaction"]["diff"]
    assert dollars(switch["id"], "compaction") == pytest.approx(switch["weekly_dollars_saved"])


def test_a_switch_saves_in_each_subagent_that_carries_the_item(home, project):
    claude_setup(home, project)
    backdate(home)
    work_for_a_month(home, project)
    day = Session(home, project, datetime.now(UTC) - timedelta(5)).prompt().call(write=20_000).save()
    run = run_subagent(day, "a").call(write=9_000)
    for _ in range(29):
        run.call(read=9_000)
    run.save()
    found = [each for each in listed().values() if each["safe"]]
    pdf = next(each for each in found if PDF in each["item_ids"])
    line = next(
        i["tokens"] for i in tare("scan", "--json", "--agent", "general-purpose").json["items"] if i["id"] == PDF
    )

    assert pdf["subagent_tokens_saved"] == 7 * line > 0
    for each in (pdf, *found[:4]):  # By its id it is scanned in full, which the list may leave out.
        assert dollars(each["id"]) == each["weekly_dollars_saved"]


def test_a_cheaper_model_is_the_same_work_at_its_prices(home, days):
    lay_out(home, {".claude/agents/scout.md": "---\nname: scout\ndescription: Looks.\nmodel: opus\n---\nLook.\n"})
    for day in days:
        day.call(write=20_000).save()
        run_subagent(day, "a", "scout").call(write=30_000, output=1_000).call(read=30_000, output=1_000).save()
    before, found = snapshot(home), listed()["model:scout"]
    cheaper = price_of(found["title"].split()[-1])

    # The host words its own part a little differently for that model.
    then = 30_000 * (cheaper.cache_write_5m + cheaper.cache_read) + 2_000 * cheaper.output
    assert found["weekly_dollars_saved"] == pytest.approx((30_000 * 6.75 + 2_000 * 25 - then) * WEEK, rel=0.01)
    assert "holds the work constant" in found["evidence"] and "+model: sonnet" in found["diff"] and not found["safe"]
    assert tare("advise", "--apply", "model:scout").code == 0
    assert "sonnet" not in listed().get("model:scout", {"title": ""})["title"]
    assert tare("undo").code == 0 and snapshot(home) == before


def test_batching_saves_every_second_look_less_the_rule_in_every_project(home, days):
    lay_out(home, {".claude/CLAUDE.md": "Be brief.\n"})
    for day in (*days, Session(home, home / "blog", START).prompt()):
        day.call(write=40_000, tools=["Read"])
        for looks in range(3):
            day.call(read=40_000 + 1_000 * looks, write=1_000, tools=["Grep"])
        day.call(read=43_000, write=1_000, tools=["Edit"]).save()
    found = tare("advise", "--json", "--model", "claude-opus-4-5", "batch-calls").json["suggestions"][0]
    rule = -found["tokens_saved"]

    # The second and fourth calls go. Each read what the one before held, and the next one reads 1,000 less.
    reads = 40_000 + 42_000 + 2 * 1_000
    assert 0 < rule < 100 and "4 in a row at 43 k tokens" in found["examples"][0]["text"]
    assert found["weekly_dollars_saved"] == pytest.approx(8 * (reads * 0.5 - rule * (6.25 + 2 * 0.5)) / 1e6, abs=2e-6)
    assert tare("advise", "--apply", "batch-calls").code == 0 and "batch-calls" not in listed()


def test_what_saves_only_in_a_subagent_ranks_by_that(home, project):
    claude_setup(home, project)
    backdate(home)
    work_for_a_month(home, project)
    for number in range(12):
        day = Session(home, project, datetime.now(UTC) - timedelta(number + 1)).prompt().call(write=20_000).save()
        run = run_subagent(day, "a", "reviewer").call(write=12_000, tools=["Read", "Grep"])
        for _ in range(40):
            run.call(read=12_000)
        run.save()
    first = next(each for each in listed().values() if each["item_ids"])
    assert (first["topic"], first["safe"]) == ("subagent", False)
    assert first["tokens_saved"] <= 0 < first["subagent_tokens_saved"] and first["weekly_dollars_saved"] > 0


def test_a_subagent_that_has_been_moved_is_priced_from_where_it_is_now(home, days):
    lay_out(home, {".claude/agents/scout.md": "---\nname: scout\ndescription: Looks.\nmodel: sonnet\n---\nLook.\n"})
    lay_out(home, {".claude/settings.json": {"model": "sonnet"}})
    for day in days:
        run_subagent(day.call(write=20_000).save(), "a", "scout").call(write=30_000, output=20_000).save()
    found = listed()["model:scout"]
    now, then = (price_of(name) for name in (tare("scan", "--json").json["model"], found["title"].split()[-1]))
    saved = now.of_call(cache_write_5m=30_000, output=20_000) - then.of_call(cache_write_5m=30_000, output=20_000)
    assert found["weekly_dollars_saved"] == pytest.approx(7 * saved, rel=0.02)


@pytest.mark.parametrize("name", ["mcp__notes__dump", "PostToolUse:Edit"])
def test_a_large_output_is_halved_in_every_call_that_carried_it(days, name):
    for day in days:
        day.call(write=20_000, output=0, tools=[name if "__" in name else "Edit"])
        if "__" in name:
            asked = day.rows[-1]["message"]["content"][0]["id"]
            day.prompt([{"type": "tool_result", "tool_use_id": asked, "content": "x" * 40_000}])
        else:
            hook = {"type": "hook_additional_context", "hookName": name, "content": ["x" * 40_000]}
            day.row("attachment", attachment=hook)
        day.call(read=20_000, write=10_000).call(read=30_000).call(read=30_000).save()
    found = listed()[f"output:{name}"]

    # Half of it is written once and read twice. The request for the tool takes a few of the 10,000.
    assert found["weekly_tokens_saved"] == pytest.approx(7 * 3 * 5_000, rel=0.005)
    assert found["weekly_dollars_saved"] == pytest.approx(5_000 * (6.25 + 2 * 0.5) * WEEK, rel=0.005)
    assert "10 k tokens at once" in found["examples"][0]["text"]
    assert ("MCP tool dump of notes" if "__" in name else f"the hook {name}") in found["title"]


def test_a_setting_that_moves_several_subagents_names_them_all_and_spares_a_pinned_one(home, days, setup):
    claude_setup(home, setup.project)
    for day in days:
        day.call(write=20_000).save()
        for kind in ("general-purpose", "reviewer"):
            run_subagent(day, kind, kind).call(write=30_000, output=1_000).save()
    found = listed()
    both = found["model:general-purpose"]
    assert "2 subagents" in both["title"] and "general-purpose and reviewer. They made 14 calls" in both["evidence"]
    assert "model:reviewer" not in found
    opened(setup).pin("agent:user:reviewer")
    assert not [each for each in listed() if each.startswith("model:")]


def test_the_most_that_trimming_a_file_saves_includes_the_subagents_that_are_sent_it(home, days, setup):
    claude_setup(home, setup.project)
    lay_out(setup.project, {"CLAUDE.md": "".join(f"Run check {number} before a commit.\n" for number in range(300))})
    for day in days:
        day.call(write=20_000).save()
        for kind in ("general-purpose", "Explore"):  # Explore is sent no instruction file.
            run_subagent(day, kind, kind).call(write=30_000).save()
    bench = opened(setup)
    advice = advise(bench, History.load(setup.machine, bench.host.id), Workload(7, 1), fixes=False)
    stake = next(each.at_stake for each in advice.suggestions if each.topic == "large_file")
    tokens = bench.baseline.by_id["rule:project:CLAUDE.md"].tokens
    assert (stake.tokens, stake.subagent_tokens) == pytest.approx((7 * tokens, 7 * tokens), rel=0.01)


def test_a_fix_that_brings_calls_under_the_long_context_tier_saves_its_surcharge(days):
    sonnet = {"model": "claude-sonnet-4-5"}  # $3.75 to cache, $0.30 to read, $15 as output; twice and 1.5× when long.
    for day in days:
        day.call(write=20_000, **sonnet).call(read=20_000, write=230_000, **sonnet).wait(hours=2)
        day.call(write=250_000, output=100, **sonnet).call(read=250_000, output=100, **sonnet).save()
    was, then = 250_000 * (7.5 + 0.6) + 200 * 22.5, 40_000 * (3.75 + 0.3) + 200 * 15
    assert listed()["fresh-start"]["weekly_dollars_saved"] == pytest.approx((was - then) * WEEK)
