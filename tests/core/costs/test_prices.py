import json

import pytest
from genai_prices import Usage, calc_price

from tare import resources
from tare.core.costs.prices import Price, context_window_of, likely_price_of, price_of
from tare.core.formats.view import View
from tare.core.history.models import baseline_price
from tare.core.hosts.registry import HOST_IDS, get_host


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "claude-opus-5-5", "claude-haiku-5-5", "gpt-5.4"])
@pytest.mark.parametrize("read", [0, 96_000, 96_001, 196_000, 196_001, 400_000])
def test_a_call_costs_what_the_library_says(model, read):
    usage = Usage(
        input_tokens=1000 + read + 3000,
        cache_read_tokens=read,
        cache_write_tokens=3000,
        cache_write_1h_tokens=1000,
        output_tokens=700,
    )
    expected = float(calc_price(usage, model).total_price)
    assert price_of(model).of_call(1000, read, 2000, 1000, 700) == pytest.approx(expected)


@pytest.mark.parametrize(
    "spelling",
    [
        "claude-sonnet-4-5-20250929",
        "Claude-Sonnet-4-5[1m]",
        "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
        "anthropic/claude-sonnet-4-5",
        "claude-4.5-sonnet-thinking",
    ],
)
def test_other_spellings_of_a_model(spelling):
    assert price_of(spelling) == price_of("claude-sonnet-4-5") is not None
    assert context_window_of(spelling) == 200_000


@pytest.mark.parametrize("model", ["opus", "<synthetic>", "auto", "", "my-own-model"])
def test_an_unknown_model_has_no_price(model):
    assert price_of(model) is None
    assert context_window_of(model) is None


def test_a_price_of_ones_own():
    assert Price(2, 0.2, 2.5, 4, 10).of_call(input=500_000, output=100_000) == 2


@pytest.mark.parametrize(
    ("model", "newest"),
    [("claude-opus-9-1", "claude-opus-5-6"), ("sonnet", "claude-sonnet-5-6"), ("gpt-9.1-sol", "gpt-6.2-sol")],
)
def test_an_unlisted_model_takes_its_familys_newest_price_marked_as_assumed(model, newest):
    price = likely_price_of(model)
    assert (price.assumed_from, price.input) == (newest, price_of(newest).input)
    assert likely_price_of(newest).assumed_from == ""


@pytest.mark.parametrize("model", ["my-own-model", "claude-poem-1", ""])
def test_a_model_of_no_known_family_has_no_price(model):
    assert likely_price_of(model) is None


@pytest.mark.parametrize("host_id", HOST_IDS)
def test_every_hosts_default_model_has_a_price(host_id, setup):
    model = get_host(host_id).scan(View(), setup).model
    assert baseline_price(setup.machine, model).input > 0
    assert price_of(model) or host_id == "cursor", "only Cursor leaves the choice of model open"


def test_every_pinned_claude_codes_aliases_have_a_price():
    aliases = json.loads((resources.FOLDER / "claude-code-sizes.json").read_text())["aliases"]
    assert len(aliases) >= 2 and all(price_of(model) for named in aliases.values() for model in named.values())
