"""The report's week includes what a change takes off each subagent."""

import json

import pytest

from tare.core.costs.prices import Price
from tare.core.preferences import update_preferences
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.transcripts import MODEL, Session

NOTES = "rule:user:rules/notes.md"


@pytest.fixture(autouse=True)
def a_day_with_a_subagent(home, project, machine, monkeypatch):
    """Every token costs $2 a million, cached or not."""
    monkeypatch.chdir(project)
    lay_out(home, {".claude/rules/notes.md": "Mind the notes. " * 300, ".claude/settings.json": {"model": MODEL}})
    update_preferences(machine, prices=dict.fromkeys((MODEL, "claude-opus-4-5"), Price(2, 2, 2, 2, 2)))
    main = Session(home, project).prompt().call(write=30_000).save()
    helper = main.subagent("a1").prompt().call(write=10_000).call(read=10_000).call(read=10_000).save()
    helper.path.with_suffix(".meta.json").write_text(json.dumps({"agentType": "general-purpose"}))


@pytest.mark.parametrize("work", [(), ("--prompts", 10, "--turns", 2)])
def test_planned_and_applied_alike(tmp_path, work):
    def weight():
        return tare("scan", "--agent", "general-purpose", "--json").json["total_tokens"]

    def report(*more):
        return tare("report", "--out", tmp_path / "r.md", *work, *more, "--json").json

    planned, before = report("--off", NOTES), weight()
    tare("off", NOTES)
    assert report() == planned
    assert planned["subagent_tokens_saved"] == (before - weight()) * 3 * 7 > 0
    assert planned["weekly_tokens_saved"] == (planned["before_tokens"] - planned["after_tokens"]) * (20 if work else 7)
    tokens = planned["weekly_tokens_saved"] + planned["subagent_tokens_saved"]
    assert planned["weekly_dollars_saved"] == pytest.approx(tokens * 2 / 1e6)
    assert planned["share_of_week"] == pytest.approx(tokens / (60_040 * 7), abs=1e-6)
    assert all(part in (tmp_path / "r.md").read_text() for part in ("in subagents", "more work from the same plan"))


def test_with_no_price_the_money_is_null(tmp_path):
    said = tare("report", "--off", NOTES, "--model", "nobodys", "--out", tmp_path / "r.md", "--json").json
    assert said["weekly_dollars_saved"] is None and said["subagent_tokens_saved"] > 0
    assert "assumed weights" in (tmp_path / "r.md").read_text()
