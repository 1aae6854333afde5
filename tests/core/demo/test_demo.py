from datetime import date

import pytest

from tare.core.demo import lay_out_demo
from tare.core.history.evidence import Evidence, Verdict
from tare.core.history.history import History
from tare.core.hosts.registry import get_host, installed_hosts
from tare.core.mcp.probing import probe_servers
from tare.core.model.errors import TareError
from tare.core.model.intents import State
from tare.core.model.items import Kind
from tare.core.workbench import Workbench
from tests.support.files import snapshot


@pytest.fixture
def demo(tmp_path, home):
    setup = lay_out_demo(tmp_path / "demo")
    assert snapshot(home) == {}
    return setup


def opened(demo, host_id):
    bench = Workbench(get_host(host_id), demo)
    bench.refresh()
    return bench


@pytest.mark.parametrize("host_id", ["claude-code", "cursor"])
def test_every_layer_has_weight_and_a_change_can_be_undone(demo, host_id):
    bench = opened(demo, host_id)
    before = bench.baseline
    assert bench.host in installed_hosts(demo.machine)
    assert all(before.tokens_by_layer.values())
    assert not [item.id for item in before.unknown if item.kind is Kind.MCP_SERVER]
    assert any("wiki" in problem.message for problem in before.problems)
    assert bench.switch(["skill:user:slide-deck"], State.OFF) == ()
    entry = bench.apply()
    assert bench.baseline.total_tokens < before.total_tokens
    bench.revert(entry)
    assert bench.baseline.total_tokens == before.total_tokens


def test_history_ends_now_and_leaves_some_items_unused(demo):
    history = History.load(demo.machine, "claude-code")
    assert history.span.days >= 41
    assert (date.today() - history.span.last).days <= 1
    assert history.caveats == ()
    assert max(conversation.peak for conversation in history.conversations) > 400_000
    found = Evidence(history).of_all(opened(demo, "claude-code").baseline, demo.project)
    unused = {"skill:user:slide-deck", "plugin:user:design-kit@teahouse", "mcp_server:user:wiki"}
    assert {found[item_id].verdict for item_id in unused} == {Verdict.UNUSED}
    assert found["mcp_server:user:browser"].verdict is Verdict.USED
    assert found["skill:user:changelog"].only_by_slash


def test_its_servers_answer_with_what_is_cached(demo):
    before = opened(demo, "claude-code").baseline
    outcomes = probe_servers(before.servers, demo.machine)
    assert [outcome.error for outcome in outcomes] == [None] * 5
    assert opened(demo, "claude-code").baseline.total_tokens == before.total_tokens


def test_it_is_never_laid_over_a_home(tmp_path, home):
    with pytest.raises(TareError, match="empty folder"):
        lay_out_demo(tmp_path)
    assert snapshot(home) == {}
