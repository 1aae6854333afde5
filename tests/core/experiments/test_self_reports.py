import json

import pytest

from tare.core.experiments.reading import read_files, read_pasted
from tare.core.experiments.self_reports import transcripts
from tare.core.experiments.self_reports.analysis import Analysis
from tare.core.experiments.self_reports.blocks import find_reports
from tare.core.experiments.self_reports.model import FIGURES, PROMPT, Outcome
from tare.core.model.errors import TareError
from tare.core.model.progress import Progress
from tests.support.experiments import FIELDS, block
from tests.support.files import lay_out


def one(**changes):
    (report,) = read_pasted(block(**changes)).reports
    return report


def test_the_published_benchmark(shared):
    analysis = Analysis(read_files([shared / "samples" / "self-reports.csv"]).reports)
    sums = analysis.finished.sums
    assert (len(analysis.finished.runs), len(analysis.failures)) == (10, 5)
    assert [sums[name] for name in FIGURES if "_ms" not in name or "total" in name] == [659938, 81722, 6735, 110387, 83]
    durations = {family.name: family.sums["duration_total_ms"] for family in analysis.families}
    assert durations == {"gpt": 174938, "claude": 23000, "inherit": 120000, "grok": 342000}
    assert [flag.kind for run in analysis.runs for flag in run.flags] == ["ratio"] * 4
    assert max(run.input_ratio for run in analysis.finished.runs) == 100


@pytest.mark.parametrize(
    "text",
    [
        block(),
        block("{}={}").replace("\n", "\r\n"),
        f"Done.\n```text\n{block()}```\nAnything else?",
        "## " + block("- **{}**: `{}`"),
        block("**{}:** {}").replace("_", "\\_"),
        block("| {} | {} |"),
        block("{}={}").replace("\n", " "),
        block(tokens_input_est="~4,000 (estimated)", duration_total_ms="30000 ms  # wall clock"),
        block(tokens_input_est="~4k tokens", tokens_output_est="0.3K"),
        f"LLM_STATS_V1\n```json\n{json.dumps(FIELDS, indent=2)}\n```",
        f"Here it is: LLM_STATS_V1 {json.dumps(FIELDS, separators=(',', ':'))}",
        json.dumps({"LLM_STATS_V1": FIELDS}),
        json.dumps([FIELDS | {"schema": "LLM_STATS_V1", "result_ok": True}]),
        PROMPT + "\nI did the task.\n" + block(),
    ],
)
def test_every_way_of_writing_a_block_gives_the_same_run(text):
    (report,) = read_pasted(text).reports
    assert report.figures == {name: FIELDS[name] for name in FIGURES}
    assert (report.task_id, report.model, report.status, report.flags) == ("T1", "gpt-5.4-medium", "Done", [])
    assert (report.ended_at_iso - report.started_at_iso).total_seconds() == 30


@pytest.mark.parametrize(
    "text",
    [
        PROMPT,
        block(**dict.fromkeys(FIELDS, "")),
        block(**dict.fromkeys(FIGURES, "...") | {"result_ok": "true|false"}),
        block(**dict.fromkeys(FIGURES, 0)),
        block(**dict.fromkeys(FIGURES, "<int, e.g. 1200>")),
        json.dumps({"LLM_STATS_V1": FIELDS | dict.fromkeys(FIGURES, "<number>")}),
    ],
)
def test_a_template_is_not_a_run(text):
    with pytest.raises(TareError):
        read_pasted(text)


@pytest.mark.parametrize("name", ["Fix issue #12", "[fix] login", "<b>bold</b>", "=SUM(A1)", "Größe"])
def test_a_task_keeps_its_name(name):
    assert one(task_id=name).task_id == name


@pytest.mark.parametrize("name", ['Größe "XL"', "set debug=1, task_id: 2", "[fix] login"])
def test_a_name_in_json_is_read_as_json(name):
    (report,) = read_pasted(f"Done.\nLLM_STATS_V1\n{json.dumps(FIELDS | {'task_id': name})}").reports
    assert report.task_id == name


def test_a_time_that_the_agent_does_not_know_costs_no_run():
    assert one(started_at_iso="not available").started_at_iso is None


def test_a_bad_block_is_named_and_the_rest_loads():
    reports, problems = find_reports(block() + block(tokens_input_est="lots") + block(task_id="T3"), "notes.txt")
    assert [report.task_id for report in reports] == ["T1", "T3"]
    assert problems == ["line 16: tokens_input_est 'lots' is not a number."]


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({"tokens_input_est": 15000}, []),
        ({"tokens_input_est": 15001}, ["ratio"]),
        ({"tokens_input_est": 1500}, []),
        ({"tokens_input_est": 1499}, ["ratio"]),
        ({"context_chars_read": 0}, []),
        ({"duration_tools_ms": 17000}, ["parts"]),
        ({"duration_tools_ms": "unknown"}, []),
        ({"ended_at_iso": "2026-09-15T12:00:30Z"}, ["clock"]),
        ({"ended_at_iso": "2026-09-15T10:00:30"}, ["clock"]),
    ],
)
def test_flags(changes, kinds):
    assert [flag.kind for flag in one(**changes).flags] == kinds


@pytest.mark.parametrize(
    ("requested", "effective", "family", "fell_back"),
    [
        ("claude-4.5-sonnet-thinking", "Sonnet 4.5", "claude", False),
        ("gpt-5.4-medium", "cursor-grok-4.6-high-fast", "grok", True),
        ("gpt-5.4", "gpt-5.4-mini", "gpt", True),
        ("inherit", "composer-2.5", "composer", False),
        ("gpt-5.4", "unknown", "gpt", False),
    ],
)
def test_family_and_fallback(requested, effective, family, fell_back):
    report = one(model_requested=requested, model_effective=effective)
    assert (report.family, report.fell_back) == (family, fell_back)


def test_quota_stops_are_listed_and_left_out():
    text = block() + block(result_ok="false") + "Error: usage limit reached\n" + block(result_ok="usage limit reached")
    analysis = Analysis(read_pasted(text + PROMPT + "Usage limit reached.").reports)
    assert [run.outcome for run in analysis.runs] == [Outcome.OK, *[Outcome.QUOTA] * 3]
    assert analysis.finished.sums["tokens_input_est"] == 4000


def test_pairs_means_and_rankings():
    quick = block(model_requested="grok-4", model_effective="grok-4", duration_total_ms=12000, tools_called_count=0)
    analysis = Analysis(read_pasted(block() + quick + block(task_id="T2", duration_total_ms=10000)).reports)
    (pair,) = analysis.pairs
    assert (pair.differences["duration_total_ms"], pair.ratios["duration_total_ms"]) == (-18000, 0.4)
    ranked = analysis.ranked_families("duration_total_ms")
    assert [(family.name, family.means["duration_total_ms"]) for family in ranked] == [("grok", 12000), ("gpt", 20000)]
    assert analysis.ranked_runs("duration_total_ms")[0].task_id == "T2"
    assert "not a bill" in analysis.warnings[0]
    assert "different tasks (gpt: T1, T2; grok: T1)" in analysis.warnings[1]


def test_cursor_transcripts_and_their_subagents(home, machine):
    def lines(*turns):
        rows = [{"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in turns]
        return "".join(json.dumps(row) + "\n" for row in rows)

    asked = PROMPT.replace("<the task's name, the same for every model>", "T9")
    lay_out(
        home / ".cursor/projects/shop/agent-transcripts",
        {
            "c1/c1.jsonl": lines(("user", block(task_id="An example")), ("assistant", block())) + '{"role": "tor',
            "c1/subagents/s1.jsonl": lines(("user", PROMPT), ("assistant", block())),
            "c1/subagents/s2.jsonl": lines(("user", PROMPT), ("assistant", block(task_id="T2"))),
            "c1/subagents/s3.jsonl": lines(("user", asked), ("assistant", "Usage limit reached")),
            "old.txt": f"user:\n{PROMPT}\nassistant:\n{block(task_id='T3')}",
        },
    )
    reports, problems = transcripts.search(machine, Progress())
    assert [(run.task_id, run.outcome) for run in reports] == [
        ("T1", "ok"),
        ("T2", "ok"),
        ("T9", "quota"),
        ("T3", "ok"),
    ]
    assert problems == []
    assert transcripts.merged(reports, transcripts.search(machine, Progress())[0]) == reports
