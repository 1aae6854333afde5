"""The real Claude Code prices the usages that a recorder gives it. Tare must get the same from the transcript."""

import json
import random

import pytest

from tare.core.costs.prices import price_of
from tare.core.hosts.registry import get_host
from tare.core.probe.messages import Reply
from tests.support import claude
from tests.support.cli import tare
from tests.support.files import lay_out

pytestmark = pytest.mark.real_host

MODELS = (*get_host("claude-code").models, "claude-opus-4-6", "claude-opus-4-8", "claude-sonnet-4-6")
CALLS = 12


def tokens(chance, most):
    hour, short = chance.choice([0, chance.randrange(9_000)]), chance.randrange(9_000)
    return {
        "input_tokens": chance.randrange(3_000),
        "cache_creation_input_tokens": hour + short,
        "cache_creation": {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": hour},
        "cache_read_input_tokens": chance.randrange(most),
        "output_tokens": chance.randrange(1, 4_000),
    }


def generated(chance, most):
    own = tokens(chance, most)
    iterations = [{"type": "message", **own}]
    if chance.random() < 0.3:
        iterations.insert(0, {"type": "advisor_message", "model": "claude-opus-4-7", **tokens(chance, most)})
    if chance.random() < 0.2:
        iterations.insert(0, {"type": "compaction", **tokens(chance, most)})
    return own | {
        "speed": chance.choice(["standard", "standard", "fast"]),
        "inference_geo": chance.choice(["global", "global", "us"]),
        "service_tier": chance.choice(["standard", "priority"]),
        "server_tool_use": {"web_search_requests": chance.choice([0, 0, 3]), "web_fetch_requests": chance.randrange(3)},
        "iterations": iterations,
    }


@pytest.mark.parametrize("model", MODELS)
def test_the_bill_is_the_hosts_own(home, project, model):
    # Claude Code leaves out this model's long-context rate, which the API bills. Past 200,000 the two differ.
    chance, most = random.Random(model), 170_000 if model == "claude-sonnet-4-5" else 600_000
    assert price_of(model)
    lay_out(project, {"a.txt": "a"})
    looks = [("Read", {"file_path": str(project / "a.txt")})]
    replies = [Reply(tool_calls=looks * (call < CALLS - 1), usage=generated(chance, most)) for call in range(CALLS)]
    options = {"flags": ["--output-format", "json"], "env": {"DISABLE_COMPACT": "1"}}
    turns, printed = claude.converse(home, project, replies, model=f"{model}[1m]", **options)
    result = json.loads(next(line for line in printed.splitlines() if '"total_cost_usd"' in line))
    found = tare("usage", "--json").json
    print(f"\n{model}: {found['totals']['dollars']} against {result['total_cost_usd']}")
    assert len(turns) == CALLS
    assert found["totals"]["dollars"] == pytest.approx(result["total_cost_usd"], rel=1e-4)
    assert sum(each["dollars"] for each in found["causes"]) == pytest.approx(result["total_cost_usd"], rel=1e-4)
