"""After the safe advice, everything that a generated history used is still in the request."""

import json
import random

import pytest

from tare.core.model.items import Kind
from tare.core.model.machine import Mode
from tests.support import claude, recording
from tests.support.cli import tare
from tests.support.files import git
from tests.support.habits import backdate
from tests.support.lives import LIVES


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(max(1, metafunc.config.getoption("setups") // 12)))


def lived(host_id, machine, project, seed):
    other = project.with_name("blog")
    other.mkdir()
    git(other, "init", "-q")
    life = LIVES[host_id](machine, [project, other], random.Random(f"{host_id} {seed}"))
    recording.bench_for(host_id, project, probe=True)
    backdate(machine.home)
    life.live()
    return life


def items_in(host_id, project):
    """By kind and name. A server's tool has its server's name too."""
    baseline = recording.bench_for(host_id, project, mode=Mode.INTERACTIVE).baseline
    found = {}
    for item in baseline.items:
        server = item.kind is Kind.MCP_TOOL and baseline.by_id[item.parent].name
        found[item.kind, (server, item.name.rpartition("__")[2]) if server else item.name] = item
    return found


def apply_advice(host_id, project):
    result = tare("advise", "--apply", "--host", host_id, "--project", project, "--mode", "interactive")
    assert result.code == 0, result.err


@pytest.mark.parametrize("host_id", LIVES)
def test_what_was_used_stays(machine, project, host_id, seed):
    life = lived(host_id, machine, project, seed)
    before = {each: items_in(host_id, each) for each in life.projects}
    for each in life.projects:
        apply_advice(host_id, each)
    after = {each: items_in(host_id, each) for each in life.projects}
    for where, kind, name, chosen in life.used:
        was, now = before[where][kind, name], after[where][kind, name]
        assert was.enabled and now.state != "off", (where.name, kind, name)
        assert not chosen or (now.enabled and bool(now.chars) >= bool(was.chars)), (where.name, kind, name)
    on = [sum(item.enabled for item in items[project].values()) for items in (before, after)]
    assert on[1] == on[0] if host_id == "claude-desktop" else on[1] < on[0]


@pytest.mark.real_host
@pytest.mark.parametrize("host_id", ["claude-code", "codex", "gemini"])
def test_the_real_request_still_names_it(machine, project, host_id):
    if host_id != "claude-code":
        recording.install(host_id)
    life = lived(host_id, machine, project, "real")
    life.project = project
    for way in (name for name in dir(life) if name.startswith("by_")):
        getattr(life, way)()
    apply_advice(host_id, project)
    if host_id == "claude-code":
        sent = json.dumps(claude.capture(machine.home, project))
    else:
        sent = json.dumps(recording.record(recording.bench_for(host_id, project)))
    sent = sent.replace("_", "-")
    chosen = {(kind, name) for where, kind, name, chosen in life.used if where == project and chosen}
    # Codex names its own tools otherwise, and a server's tools not at all.
    kinds = (Kind.SKILL, Kind.AGENT, Kind.MCP_SERVER, *([Kind.TOOL] * (host_id != "codex")))
    assert [name for kind, name in chosen if kind in kinds and name.replace("_", "-") not in sent] == []
    assert any(name not in sent for name in life.skills)
