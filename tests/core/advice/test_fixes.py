"""Planted weeks whose savings are worked out by hand.

A million tokens of the planted model cost $5 fresh, $0.50 from cache, $6.25 to cache ($10 for an hour), $25 as output.
"""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.cli import tare
from tests.support.files import lay_out, snapshot
from tests.support.habits import backdate, work_for_a_month
from tests.support.setups import PDF, claude_setup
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


def run_subagent(day, name, kind="general-purpose"):
    run = day.subagent(name)
    lay_out(run.path.parent, {f"agent-{name}.meta.json": {"agentType": kind}})
    return run


def test_a_switch_beside_a_window_does_not_save_what_the_window_has_saved(home, project):
    backdate(home)
    for back in range(21, 0, -1):
        day = Session(home, project, datetime.now(UTC) - timedelta(back)).prompt()
        day.call(write=20_000).call(read=20_000, write=127_500).call(read=147_500).save()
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
