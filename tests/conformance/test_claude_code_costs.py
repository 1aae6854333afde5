"""The cache's lifetime and a subagent's model, each as the real Claude Code then sends it."""

import json

import pytest

from tare.core.hosts.claude_code.host import HOST
from tare.core.hosts.claude_code.sizes import plain_model
from tare.core.probe.messages import Reply
from tests.support import claude
from tests.support.claude_checks import Pair
from tests.support.claude_home import LOCAL, SHARED, USER, ClaudeHome, agent
from tests.support.claude_subagents import requests

pytestmark = pytest.mark.real_host

HOUR = {"promptCacheTtl": "1h", "subagentPromptCacheTtl": "1h"}
MINUTES = {"promptCacheTtl": "5m", "subagentPromptCacheTtl": "5m"}


def pair_of(setup, files, **options):
    ClaudeHome(setup).write(files)
    return Pair(setup.machine.home, setup.project, **options)


def apply(pair, amendment):
    assert not pair.bench.add([amendment])
    pair.bench.apply()


def sent_lifetimes(pair):
    """Of the conversation, then of a subagent."""
    call = ("Agent", {"subagent_type": "Plan", "description": "One", "prompt": "Two."})
    bodies, _ = claude.converse(pair.setup.machine.home, pair.setup.project, [Reply("", [call])], **pair.options)
    own = next(body for body in bodies if "cc_is_subagent" in body["system"][0]["text"])
    return [3600 if '"ttl": "1h"' in json.dumps(body) else 300 for body in (bodies[0], own)]


@pytest.mark.parametrize(
    ("files", "env", "expected"),
    [
        ({USER: {"promptCacheTtl": "1h"}, SHARED: {"subagentPromptCacheTtl": "1h"}}, {}, [3600, 3600]),
        ({USER: MINUTES, SHARED: HOUR, LOCAL: {"subagentPromptCacheTtl": "5m"}}, {}, [3600, 300]),
        ({USER: {"promptCacheTtl": "5m"}}, {"ENABLE_PROMPT_CACHING_1H": "1"}, [300, 3600]),
        ({USER: HOUR}, {"CLAUDE_CODE_PROMPT_CACHE_TTL": "5m"}, [300, 3600]),
        ({USER: MINUTES | {"env": {"CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL": "1h"}}}, {}, [300, 3600]),
        ({USER: HOUR}, {"FORCE_PROMPT_CACHING_5M": "1", "CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"}, [300, 300]),
    ],
)
def test_the_lifetime_that_is_read_is_the_one_sent(setup, files, env, expected):
    pair = pair_of(setup, files, env=env)
    read = [HOST.cache_lifetime(pair.bench.view, pair.setup, subagents) for subagents in (False, True)]
    assert read == sent_lifetimes(pair) == expected


@pytest.mark.parametrize("subagents", [False, True])
def test_a_lifetime_is_set_even_where_the_project_says_otherwise(setup, subagents):
    pair = pair_of(setup, {SHARED: MINUTES})
    apply(pair, HOST.set_cache_lifetime(pair.bench.view, pair.setup, subagents, 3600))
    assert sent_lifetimes(pair) == ([300, 3600] if subagents else [3600, 300])


def test_no_lifetime_is_offered_where_it_would_do_nothing(setup):
    older = pair_of(setup, {USER: HOUR}, version=claude.VERSIONS[1])
    assert sent_lifetimes(older) == [300, 300]
    assert HOST.cache_lifetime(older.bench.view, older.setup, False) is None
    for pair in (older, pair_of(setup, {}, env={"CLAUDE_CODE_PROMPT_CACHE_TTL": "5m"})):
        assert HOST.set_cache_lifetime(pair.bench.view, pair.setup, False, 3600) is None


@pytest.mark.parametrize("version", claude.VERSIONS)
def test_subagents_move_to_the_cheaper_model_that_was_named(setup, version):
    pair = pair_of(setup, {"~/.claude/agents/a.md": agent("a", "model: opus\n")}, version=version)
    bench, names = pair.bench, ["a", "general-purpose", "Explore"]
    cheaper = dict(HOST.cheaper_models(bench.view, pair.setup, bench.baseline.model))
    assert list(cheaper) == ["sonnet", "haiku"]
    assert HOST.set_subagent_model(bench.view, pair.setup, "Explore", "haiku") is None
    for name, alias in (("a", "sonnet"), ("general-purpose", "haiku")):
        apply(pair, HOST.set_subagent_model(bench.view, pair.setup, name, alias))
        sent = {each: plain_model(body["model"]) for each, body in requests(pair, names).items()}
        assert sent[name] == cheaper[alias]
        assert sent == {each: bench.baseline_of_agent(each).model for each in names}


def test_no_model_is_offered_while_one_is_forced(setup):
    env = {"CLAUDE_CODE_SUBAGENT_MODEL": "sonnet", "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}
    pair = pair_of(setup, {"~/.claude/agents/a.md": agent("a", "model: haiku\n")}, env=env)
    assert requests(pair, ["a"])["a"]["model"] == pair.bench.baseline_of_agent("a").model == "claude-sonnet-5-6"
    assert HOST.set_subagent_model(pair.bench.view, pair.setup, "a", "haiku") is None


def test_an_added_rule_is_sent(setup):
    pair = pair_of(setup, {})
    apply(pair, HOST.add_rule(pair.bench.view, pair.setup, "batch", "Batch your reads."))
    assert "Batch your reads." in "".join(pair.request().values())
    assert HOST.add_rule(pair.bench.view, pair.setup, "batch", "Another text.") is None
