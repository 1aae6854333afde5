import json
import os

import pytest

from tare.core.costs.prices import Price
from tare.core.costs.projection import Workload
from tare.core.preferences import update_preferences
from tests.support.cli import tare
from tests.support.files import lay_out, snapshot

PDF, SQL = "skill:user:pdf", "skill:user:sql"


@pytest.fixture(autouse=True)
def skills(home, project, monkeypatch):
    header = "---\ndescription: Confidential wording about {}.\n---\nSteps.\n"
    lay_out(home, {f".claude/skills/{name}/SKILL.md": header.format(name) for name in ("pdf", "sql")})
    monkeypatch.chdir(project)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report.json"


@pytest.mark.parametrize("named", [("--off", PDF, SQL), ("--off", PDF, "--off", SQL)])
def test_a_report_of_named_items_changes_nothing(home, out, named):
    files = snapshot(home)
    said = tare("report", *named, "--out", out, "--prompts", 343, "--turns", 5, "--json").json
    assert snapshot(home) == files
    dry = tare("off", PDF, SQL, "--dry-run", "--json").json
    assert (said["before_tokens"], said["after_tokens"]) == (dry["before_tokens"], dry["after_tokens"])
    assert said["weekly_tokens_saved"] == (dry["before_tokens"] - dry["after_tokens"]) * 343 * 5 > 0
    written = json.loads(out.read_text())
    assert written["weekly_tokens_saved"] == said["weekly_tokens_saved"]
    assert sum(item["after_tokens"] or 0 for item in written["items"]) == said["after_tokens"]
    assert os.path.normpath("~/.claude/skills/pdf/SKILL.md") in [item["path"] for item in written["items"]]
    assert "Confidential" not in out.read_text()


def test_a_report_never_replaces_a_file_of_the_setup(home):
    files = snapshot(home)
    result = tare("report", "--off", PDF, "--out", home / ".claude/skills/sql/SKILL.md", "--prompts", 1, "--turns", 1)
    assert (result.code, snapshot(home)) == (1, files)


def test_without_items_it_is_of_the_last_change_as_it_was_then(home, out):
    applied = tare("off", PDF, "--json").json
    lay_out(home, {".claude/CLAUDE.md": "Added afterwards."})
    said = tare("report", "--out", out, "--json").json
    assert (said["before_tokens"], said["after_tokens"]) == (applied["before_tokens"], applied["after_tokens"])
    assert "applied on" in json.loads(out.read_text())["subtitle"]


def test_preferences_give_the_workload_and_the_price(machine, out):
    update_preferences(machine, workload=Workload(100, 2), prices={"mine": Price(10, 1, 10, 10, 50)})
    tare("report", "--off", PDF, "--out", out, "--model", "mine", "--turns", 4)
    written = json.loads(out.read_text())
    assert (written["prompts"], written["turns"]) == (100, 4)
    assert written["week"]["dollars_uncached"] == pytest.approx(written["weekly_tokens_saved"] * 10 / 1e6)
    assert "Prompts: as you typed them in." in out.read_text()


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ((), 1, "No change has been applied"),
        (("--off", "skill:user:none"), 1, "skill:user:none"),
        ((PDF,), 2, "put --off before"),
        (("--off", PDF, "--prompts", "-1"), 2, "--prompts"),
        (("--off", PDF, "--turns", "nan"), 2, "--turns"),
        (("--off", PDF, "--out", "a.docx"), 2, ".html, .pdf"),
    ],
)
def test_refusals(out, arguments, code, cause):
    result = tare("report", "--out", out, *arguments)
    assert (result.code, cause in result.err, out.exists()) == (code, True, False)
