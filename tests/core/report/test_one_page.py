import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from pypdf import PdfReader

from tare.core.model.intents import State
from tare.core.model.items import Item, Kind, Scope
from tare.core.report.export import export
from tests.core.report.test_before_after import item, report, rows
from tests.core.report.test_export import exported
from tests.support.cli import tare
from tests.support.files import lay_out
from tests.support.transcripts import Session

OFF = {"state": State.OFF, "enabled": False}
NOTES, EXTRA = "rule:user:rules/notes.md", "rule:user:rules/extra.md"
KINDS = (Kind.RULE, Kind.SKILL, Kind.AGENT, Kind.MCP_SERVER, Kind.PLUGIN, Kind.TOOL, Kind.SYSTEM)


def pruned(names):
    sides = ([], [])
    for number, name in enumerate(names):
        sides[0].append(item(name, KINDS[number % len(KINDS)], 1000 + number))
        sides[1].append(item(name, KINDS[number % len(KINDS)], 0, **OFF))
    return report(*sides)


@pytest.mark.parametrize("stem", ["mcp__a_long_server__" + "and_a_long_tool_" * 20, "W" * 900, "שלום🙂" * 60])
def test_hundreds_of_changes_with_long_names_are_one_page(home, stem):
    document = pruned([f"{stem}{number}" for number in range(400)])
    for suffix in (".pdf", ".html", ".md"):
        assert "and 392 more" in exported(document, suffix, home)
    assert len(PdfReader(home / "report.pdf").pages) == 1
    assert len((home / "report.md").read_text().splitlines()) < 40


def test_the_largest_come_first_and_the_rows_add_up():
    shown = rows(pruned([f"n{number}" for number in range(30)]).brief, "What changed")
    assert [row[0] for row in shown] == [*(f"n{number}" for number in range(29, 21, -1)), "and 22 more"]
    assert sum(row[-1] for row in shown) == -sum(range(1000, 1030))


@pytest.mark.parametrize(
    ("suffix", "full"), [(".pdf", True), (".html", True), (".md", True), (".csv", False), (".json", False)]
)
def test_in_full_and_for_programs_every_item_is_there(home, suffix, full):
    path = home / f"all{suffix}"
    export(pruned([f"n{number}x" for number in range(100)]), path, home, full=full)
    text = "".join(page.extract_text() for page in PdfReader(path).pages) if suffix == ".pdf" else path.read_text()
    assert len(set(re.findall(r"n\d+x", text))) == 100


def test_a_name_is_masked_before_it_is_shortened(home):
    text = exported(pruned([f"{home}/a-long-way-down/sk-ant-abcdef0123456789abcdef0123456789"]), ".md", home)
    assert "0123456789" not in text and str(home)[:12] not in text


def test_a_long_name_breaks_only_between_its_words(home):
    name = "mcp__" + "_".join(["warehouse", "inventory", "reconciliation"] * 6)
    export(pruned([name]), home / "all.pdf", home, full=True)
    text = "\n".join(page.extract_text() for page in PdfReader(home / "all.pdf").pages)
    assert name not in text and text.count("warehouse") == text.count("inventory") == text.count("reconciliation") == 12
    export(pruned([name]), home / "all.html", home, full=True)
    assert "mcp__<wbr>warehouse_<wbr>inventory_" in (home / "all.html").read_text()


def test_what_is_no_longer_sent_did_not_just_change_size():
    def sides(agent, denied):
        own = Item(id="d", kind=Kind.SYSTEM, name="Denied tools", scope=Scope.BUILTIN, tokens=denied)
        return [item("reviewer", Kind.AGENT, agent), own]

    assert [row[2] for row in rows(report(sides(60, 10), sides(0, 18)), "What changed")] == [
        "No longer sent",
        "Side effect",
    ]


@pytest.fixture
def rules(home, project, monkeypatch):
    lay_out(home, {f".claude/rules/{name}.md": f"Mind the {name}. " * 300 for name in ("notes", "extra")})
    monkeypatch.chdir(project)


def test_a_sitting_is_promised_and_seen_as_one(rules, home, project, tmp_path):
    now = datetime.now(UTC)
    for hours in (3, 4, 5):
        Session(home, project, now - timedelta(hours=hours)).prompt().call(write=30_000).save()
    first, last = (tare("off", each, "--json").json for each in (NOTES, EXTRA))
    promised = first["before_tokens"] - last["after_tokens"]
    tare("report", "--out", tmp_path / "r.md")
    assert f"1 more in one sitting | {promised:,} | 3 more conversations to check |" in (tmp_path / "r.md").read_text()
    for minutes in (3, 4, 5):
        Session(home, project, now + timedelta(minutes=minutes)).prompt().call(write=30_000 - promised + 20).save()
    tare("report", "--out", tmp_path / "r.md")
    assert f"| {promised:,} | {promised - 20:,} |" in (tmp_path / "r.md").read_text()


@pytest.mark.parametrize("options", [(), ("--full",)])
def test_nothing_of_another_project_is_in_it(rules, home, project, tmp_path, options):
    other = home / "code" / "takeover"
    lay_out(other, {".claude/rules/merger.md": "Quiet. " * 900})
    for folder in (project, other):
        Session(home, folder).prompt().call(write=30_000).save()
    here = tare("off", NOTES, "--json").json
    tare("off", EXTRA, "rule:project:.claude/rules/merger.md", "--scope", "user", "--project", other)
    for suffix in (".html", ".md", ".json"):
        said = tare("report", "--out", tmp_path / f"r{suffix}", *options, "--json").json
        text = (tmp_path / f"r{suffix}").read_text()
        assert "extra.md" in text and "takeover" not in text and "merger" not in text
    assert (said["before_tokens"], said["after_tokens"]) == (
        here["after_tokens"],
        tare("scan", "--json").json["total_tokens"],
    )


def test_an_assumed_price_is_said_to_be(rules, tmp_path):
    for suffix in (".md", ".json"):
        tare("report", "--off", NOTES, "--model", "claude-opus-9-9", "--out", tmp_path / f"r{suffix}")
        assert "at an assumed price" in (tmp_path / f"r{suffix}").read_text()
    assert json.loads((tmp_path / "r.json").read_text())["weekly_dollars_saved"] > 0
