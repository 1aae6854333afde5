import subprocess
import sys

import pytest

from tare.core.arrivals import take_arrivals
from tare.core.model.errors import TareError
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.mcp_server import mock_entry
from tests.support.setups import NOTES, PDF, SECRET, claude_setup, opened, skill

FIELDS = {"id", "kind", "name", "parent", "path", "scope", "enabled", "switchable", "basis", "tokens", "chars"}


@pytest.fixture(autouse=True)
def in_project(home, project, monkeypatch):
    claude_setup(home, project)
    monkeypatch.chdir(project)


def test_the_items_add_up_and_unknown_is_not_zero():
    result = tare("scan", "--json", "--text")
    found, items = result.json, {item["id"]: item for item in result.json["items"]}
    assert all(item.keys() >= FIELDS | {"on_demand_tokens", "text"} for item in items.values())
    for unit in ("tokens", "chars"):
        assert found[f"total_{unit}"] == sum(item[unit] or 0 for item in items.values())
    assert items[PDF]["chars"] == len(items[PDF]["text"]) and "about pdf" in items[PDF]["text"]
    assert (items[NOTES]["tokens"], items[NOTES]["basis"]) == (None, "unknown")
    assert SECRET not in result.out


def test_probing_shows_the_command_once_and_never_starts_an_unapproved_server(home, project):
    lay_out(home, {".claude.json": {"mcpServers": {"notes": mock_entry(tools=["find"])}}})
    theirs = {"command": sys.executable, "args": ["-c", "open('started', 'w')"]}
    lay_out(project, {".mcp.json": {"mcpServers": {"theirs": theirs}}})

    first = tare("scan", "--probe", "--json")

    assert "Starting notes:" in first.err and "Starting" not in tare("scan", "--probe").err
    assert any(item["name"] == "mcp__notes__find" and item["tokens"] for item in first.json["items"])
    assert "theirs" in first.json["problems"][-1]["message"] and not (project / "started").exists()


def test_another_home_keeps_its_own_records(home, tmp_path):
    other = lay_out(tmp_path / "other", {".claude/skills/far/SKILL.md": skill("far")})
    assert tare("off", "skill:user:far", "--scope", "user", "--home", other).code == 0
    assert tare("undo").code == 1 and tare("undo", "--home", other).code == 0


@pytest.mark.parametrize(
    "arguments", [["scan", "--host", "nope"], ["scan", "--project", "nope"], ["off"], ["scan", "--mode", "x"]]
)
def test_wrong_usage_exits_with_2(arguments):
    assert tare(*arguments).code == 2


def test_commands_never_import_qt(tmp_path):
    script = "import sys; from tare.gui.entry import main; assert main() == 0; assert 'PySide6' not in sys.modules"
    for arguments in (["scan"], ["advise"], ["report", "--out", tmp_path / "r.pdf", "--off", PDF]):
        subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)


def test_a_typed_in_total_anchors_the_fixed_part_and_holds_as_items_go(setup):
    bench = opened(setup)
    configured = bench.baseline.configured_tokens
    bench.set_anchor(30_000)
    assert (bench.baseline.total_tokens, bench.baseline.configured_tokens) == (30_000, configured)
    assert tare("off", PDF, "--json").json["after_tokens"] == 30_000 - bench.baseline.by_id[PDF].tokens
    with pytest.raises(TareError, match="Check the total"):
        bench.set_anchor(1)


def test_what_was_added_since_the_last_look_is_said_once(home, setup):
    assert take_arrivals(opened(setup).baseline, setup).items == ()
    lay_out(home, {".claude/skills/new/SKILL.md": skill("new")})
    baseline = opened(setup).baseline
    arrivals = take_arrivals(baseline, setup)
    assert [item.id for item in arrivals.items] == ["skill:user:new"] and arrivals.tokens == arrivals.items[
        0
    ].tokens > 0
    assert take_arrivals(baseline, setup).items == ()
