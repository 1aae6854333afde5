"""One call's money and weight, by its own model."""

import pytest

from tests.support.cli import tare
from tests.support.transcripts import Session


def the_call(home, model, rows=1, read=100_000, **usage):
    talk = Session(home, home / "shop").prompt()
    for _ in range(rows):
        talk.call(1_000, 10_000, 0, read, 1_000, model=model, id="one").rows[-1]["message"]["usage"] |= usage
    talk.save()
    return tare("usage", "--json").json


@pytest.mark.parametrize(
    ("model", "usage", "dollars", "weighted"),
    [
        ("claude-opus-5-6", {}, 0.094, 18_500),
        ("claude-opus-4-7", {}, 0.1425, 23_500),
        ("claude-sonnet-5-6", {}, 0.047, 18_500),
        ("claude-fable-5-2", {}, 0.168, 16_000),
        ("claude-haiku-5-5", {}, 0.01425, 5 * 23_500),
        ("claude-opus-5-5", {"speed": "fast"}, 0.188, 18_500),
        ("claude-opus-5-5", {"speed": "standard"}, 0.094, 18_500),
        ("claude-opus-5-6", {"inference_geo": "us", "server_tool_use": {"web_search_requests": 3}}, 0.1334, 18_500),
    ],
)
def test_the_call(home, model, usage, dollars, weighted):
    totals = the_call(home, model, **usage)["totals"]
    assert (totals["dollars"], totals["weighted_input"]) == (dollars, weighted)


def test_an_advisor_counts_once_and_the_models_own_passes_add_nothing(home):
    half = {"type": "message", "input_tokens": 500, "cache_creation_input_tokens": 5_000}
    half |= {"cache_read_input_tokens": 50_000, "output_tokens": 500}
    advisor = {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 20_000, "output_tokens": 2_000}
    found = the_call(home, "claude-sonnet-4-6", rows=2, iterations=[half, advisor, half])
    assert found["totals"]["dollars"] == 0.2355 == pytest.approx(sum(each["dollars"] for each in found["causes"]))
    assert {each["model"]: (each["dollars"], each["prompts"]) for each in found["models"]} == {
        "claude-opus-4-7": (0.15, 0),
        "claude-sonnet-4-6": (0.0855, 1),
    }


def test_what_is_assumed_is_said(home):
    found = the_call(home, "claude-opus-9")
    assert found["totals"]["dollars"] == 0.094 and "That of claude-opus-5-6 is assumed" in found["notes"][0]


def test_with_no_price_the_assumed_ratios_are_said(home):
    found = the_call(home, "my-own-model")
    assert (found["totals"]["dollars"], found["totals"]["weighted_input"]) == (None, 23_500)
    assert "weights are assumed: cache reads 0.1×" in found["notes"][-1]
    assert {each["dollars"] for each in found["causes"]} == {None}
