import time
from dataclasses import replace

import pytest

from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.record import UNEXPLAINED
from tare.core.model.items import Basis
from tare.core.model.machine import Mode
from tests.support import cursor
from tests.support.cursor import CATEGORIES, mdc, skill, weighed
from tests.support.files import lay_out

TOTAL = sum(CATEGORIES.values())


@pytest.fixture
def recorded(machine, home, project):
    """Records a chat that is newer than the files."""
    files = {".cursor/rules/a.mdc": mdc("alwaysApply: true", "word " * 300), ".cursor/skills/s/SKILL.md": skill()}
    lay_out(project, files | {"CLAUDE.md": "Be brief.", ".cursor/agents/r.md": mdc("description: Reviews.")})
    lay_out(home, {".cursor/mcp.json": {"mcpServers": {"notes": {"command": "a"}}}})
    cursor.global_database(machine)
    cursor.workspace_database(machine, project)
    cursor.descriptors(machine, project, "user-notes", ["find", "delete"], "Search first.")
    cursor.descriptors(machine, project, "cursor-ide-browser", ["click"], "Look first.")

    def record(chat_id="c1", folder=project, later=0.002, **fields):
        cursor.chat(machine, folder, chat_id, time.time() + later, **fields)
        time.sleep(0.02)

    return record


def test_without_a_record_the_fixed_part_is_estimated_and_account_rules_unknown(setup):
    baseline = weighed(setup)
    assert baseline.record is None and UNEXPLAINED not in baseline.by_id
    assert {item.basis for item in baseline.items if item.tokens} == {Basis.ESTIMATED}
    assert [item.name for item in baseline.unknown] == ["Account rules"]


def test_a_current_record_gives_the_fixed_part_and_the_total(setup, recorded):
    recorded()
    baseline = weighed(setup)
    assert (baseline.total_tokens, baseline.record.tokens, baseline.record.outdated) == (TOTAL, TOTAL, ())
    assert [(item.tokens, item.basis) for item in baseline.items[:2]] == [(500, Basis.MEASURED), (8000, Basis.MEASURED)]
    assert sum(item.tokens for item in baseline.items if "rule" in item.id) == CATEGORIES["rules"]
    assert baseline.by_id[UNEXPLAINED].tokens > 0


@pytest.mark.parametrize("has_prompt", [False, True])
@pytest.mark.parametrize(
    "item_id",
    [
        "rule:project:a",
        "skill:project:s",
        "agent:project:r",
        "mcp_server:user:notes",
        "mcp_tool:user:notes/find",
        "tool:builtin:browser",
        "tool:builtin:web-search",
        "system:user:third-party-import",
    ],
)
def test_what_is_saved_does_not_come_back_as_unexplained(setup, recorded, item_id, has_prompt):
    prompt = "<rules>" + "".join(item.text for item in weighed(setup).items if item.text)
    recorded(prompt=prompt if has_prompt else None)
    unexplained = weighed(setup).by_id[UNEXPLAINED].tokens
    result = cursor.run(setup, "off", item_id)
    after = weighed(setup)
    assert result["before_tokens"] == TOTAL > result["after_tokens"] == after.total_tokens
    assert after.by_id[UNEXPLAINED].tokens == unexplained
    assert after.record.outdated or result["before_tokens"] - result["after_tokens"] < 5


def test_what_was_off_before_the_chat_does_not_date_it(setup, recorded):
    cursor.run(setup, "off", "rule:project:a", "skill:project:s")
    recorded()
    assert (weighed(setup).total_tokens, weighed(setup).record.outdated) == (TOTAL, ())


def test_an_edit_or_another_model_dates_the_record(setup, project, recorded):
    recorded(model="gpt-5.5", contextTokenLimit=400_000)
    assert (weighed(setup).model, weighed(setup).context_window) == ("gpt-5.5", 400_000)
    other = weighed(replace(setup, model="composer-2.5"))
    assert "gpt-5.5" in other.record.outdated[0] and other.items[0].basis is Basis.ESTIMATED
    lay_out(project, {"AGENTS.md": "New."})
    assert "AGENTS.md" in weighed(setup).record.outdated[0]


def test_account_rules_are_read_from_the_stored_prompt_and_nothing_else_is(setup, recorded):
    own = "<user_rules><user_rule>Answer briefly.</user_rule></user_rules>"
    recorded(prompt=f"<user_info>PRIVATE</user_info><rules>{own}</rules><user_query>PRIVATE</user_query>")
    baseline = weighed(setup)
    assert baseline.by_id["rule:account:rules"].text == own
    assert "PRIVATE" not in repr(baseline)


def test_only_this_projects_own_latest_chat_counts(setup, machine, home, project, recorded):
    recorded("latest", later=5, categories={"system_prompt": 111, "tools": None})
    recorded("earlier")
    recorded("draft", later=9, categories=None)
    recorded("helper", later=9, subagentInfo={"parent": "latest"})
    recorded("elsewhere", folder=home, later=9)
    recorded("unplaced", folder=None, later=7, categories={"system_prompt": 222})
    recorded("odd", later=9, promptTokenBreakdown={"categories": [{"id": [], "estimatedTokens": "x"}, 3]})
    cursor.put_rows(paths.global_database(machine), {"composerData:torn": b"{\xff"}, "cursorDiskKV")
    assert weighed(setup).record.tokens == 111
    assert weighed(setup).by_id["tool:builtin:tools"].basis is Basis.ESTIMATED
    lay_out(paths.project_folder(machine, project), {"agent-transcripts/unplaced/unplaced.jsonl": ""})
    assert weighed(setup).record.tokens == 222
    assert weighed(replace(setup, mode=Mode.HEADLESS)).record is None


def test_a_damaged_database_is_one_problem(setup, machine):
    lay_out(machine.home, {paths.global_database(machine): "not a database" * 99})
    assert [problem.path.name for problem in weighed(setup).problems] == ["state.vscdb"]
