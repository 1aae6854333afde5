import json
from datetime import timedelta

import pytest

from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.transcripts import START, Session


@pytest.fixture
def worked(home, project):
    Session(home, project).prompt().call(input=1, write=100, write_1h=200, read=1_000, output=7).save()
    Session(home, home / "blog", START + timedelta(1), entrypoint="sdk-cli").prompt().call(
        input=2, model="other"
    ).save()


def test_the_json_has_totals_and_days(worked):
    found = tare("usage", "--json").json
    first = {"prompts": 1, "calls": 1, "input": 1, "cache_write": 300, "cache_read": 1_000, "output": 7}
    assert found["days"][0].items() >= {"date": "2026-06-01", **first, "weighted_input": 626}.items()
    assert (found["totals"]["input"], found["totals"]["weighted_input"], len(found["days"])) == (3, 628, 2)


@pytest.mark.parametrize(
    ("options", "tokens"),
    [
        ("--since 2026-06-02", 2),
        ("--until 2026-06-01", 1),
        ("--project home/code/shop", 1),
        ("--only headless", 2),
        ("--only headless --only interactive", 3),
        ("--mode interactive", 1),
        ("--model opus", 1),
        ("--only subagent", 0),
    ],
)
def test_narrowing(worked, options, tokens):
    assert tare("usage", "--json", *options.split()).json["totals"]["input"] == tokens


@pytest.mark.parametrize(
    "options",
    [
        "--since soon",
        "--since 2026-02-02 --until 2026-01-01",
        "--set-window 5",
        "--out a.docx",
        "--out a.md --dry-run",
        "--set-window 200000 --out a.md",
    ],
)
def test_wrong_usage(options):
    assert tare("usage", *options.split()).code == 2


def test_the_report_never_replaces_the_export_that_it_is_about(tmp_path):
    export = "Date,Input (w/ Cache Write),Input (w/o Cache Write),Cache Read,Output Tokens\n2026-06-01,1,2,3,4\n"
    lay_out(tmp_path, {"events.csv": export})
    result = tare("usage", "--csv", "events.csv", "--out", tmp_path / "events.csv")
    assert (result.code, (tmp_path / "events.csv").read_text()) == (1, export)
    assert "Choose another name" in result.err


def test_work_without_prompts_has_no_unknown_figure(home, project):
    Session(home, project).call(input=5, model="claude-haiku-4-5").save()
    printed = tare("usage").out
    assert "claude-haiku-4-5" in printed
    assert "unknown" not in printed


def test_no_history_is_said_plainly():
    assert tare("usage") == (0, "No history was found for claude-code.\n", "")
    assert "No history was found" in tare("usage", "--host", "claude-desktop").out
    assert "nothing to replay" in tare("usage", "--compaction").err


@pytest.mark.parametrize("suffix", ["html", "pdf", "md", "csv", "json"])
def test_the_report_in_every_format(home, project, tmp_path, suffix):
    Session(home, project).grow([4_000] * 80, window=200_000).save()
    assert tare("usage", "--out", f"usage.{suffix}").code == 0
    content = (tmp_path / f"usage.{suffix}").read_bytes()
    assert content.startswith(b"%PDF") if suffix == "pdf" else b"Compaction" in content
    assert str(home).encode() not in content


def test_the_window_is_written_and_undone_like_any_switch(home, project):
    settings = lay_out(home, {".claude/settings.json": {"theme": "dark"}}) / ".claude" / "settings.json"
    before = settings.read_bytes()
    Session(home, project).grow([4_000] * 200).save()
    window = tare("usage", "--compaction", "--json").json["compaction"]["recommended"]
    assert tare("usage", "--set-window", window).code == 0
    assert json.loads(settings.read_text()) == {"theme": "dark", "autoCompactWindow": window}
    assert "(now) (recommended)" in tare("usage", "--compaction").out
    assert (tare("undo").code, settings.read_bytes()) == (0, before)
