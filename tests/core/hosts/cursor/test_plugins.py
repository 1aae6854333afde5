import os

from tare.core.model.items import Trait
from tests.support import cursor
from tests.support.cursor import mdc, skill, weighed
from tests.support.files import lay_out

PARTS = {
    "skills/pdf/SKILL.md": skill(),
    "rules/style.md": mdc("alwaysApply: true"),
    "agents/review.md": mdc("description: Reviews."),
    "commands/ship.md": "Ship.",
    "hooks/hooks.json": {"hooks": {"stop": [{"command": "x"}]}},
    ".mcp.json": {"mcpServers": {"crm": {"command": "${CLAUDE_PLUGIN_ROOT}/run"}}},
}


def test_the_parts_of_a_plugin(setup, home, machine, project):
    folder = lay_out(home / ".cursor/plugins/local/acme", PARTS | {"rules/bad.mdc": mdc("globs: *.py")})
    cursor.descriptors(machine, project, "plugin-acme-crm", ["find"])
    baseline = weighed(setup)
    parts = {item.id: item for item in baseline.children["plugin:user:acme"]}
    names = {"skill": "pdf", "rule": "style", "agent": "review", "command": "ship", "hook": "stop", "mcp_server": "crm"}
    assert set(parts) == {f"{kind}:plugin:acme:{name}" for kind, name in names.items()}
    assert PARTS["rules/style.md"] in parts["rule:plugin:acme:style"].text
    assert baseline.by_id["mcp_tool:plugin:acme:crm/find"].tokens
    assert baseline.servers[0].command == f"{folder}/run"
    assert Trait.HAS_HOOKS in baseline.by_id["plugin:user:acme"].traits
    assert baseline.by_id["plugin:user:acme"].traces == ()
    assert [problem.path.name for problem in baseline.problems] == ["bad.mdc"]


def test_a_manifests_path_replaces_the_default_and_stays_inside(setup, home):
    manifest = {".cursor-plugin/plugin.json": {"name": "acme", "skills": "./own", "rules": "../../.."}}
    lay_out(home / ".cursor/plugins/local/acme", {**PARTS, **manifest, "own/a/SKILL.md": skill()})
    parts = weighed(setup).children["plugin:user:acme"]
    assert [item.name for item in parts if item.kind in ("skill", "rule")] == ["a"]


def test_a_folder_with_a_dot_is_off(setup, home):
    lay_out(home / ".cursor/plugins/local/.acme", PARTS)
    assert weighed(setup).tokens_with_children["plugin:user:acme"] == 0


def test_cached_does_not_mean_installed(setup, home, machine, project):
    cache = home / ".cursor/plugins/cache/market/acme"
    for copy in ("old", "new"):
        lay_out(cache / copy, {**PARTS, ".cache-complete": ""})
    lay_out(cache / "partial", PARTS)
    os.utime(cache / "old/.cache-complete", (1, 1))
    assert weighed(setup).by_id["plugin:account:acme"].tokens is None
    snapshot = {"items": [{"path": str(cache / "new/skills/pdf/SKILL.md")}]}
    cursor.workspace_database(machine, project, {"workbench.customize.primitiveSourceSnapshot.skills.v3": snapshot})
    baseline = weighed(setup)
    assert baseline.by_id["skill:plugin:acme:pdf"].path.is_relative_to(cache / "new")
    assert baseline.by_id["skill:plugin:acme:pdf"].tokens and not baseline.by_id["plugin:account:acme"].switchable


def test_claude_codes_plugins_count_once_and_only_while_enabled(setup, home, project, machine):
    def is_sent():
        return weighed(setup).by_id["skill:plugin:acme:pdf"].enabled

    cache = home / ".claude/plugins/cache/market/acme"
    for version in ("1.0", "1.1"):
        lay_out(cache / version, PARTS)
    installed = {"plugins": {"acme@market": [{"scope": "user", "installPath": str(cache / "1.1")}]}}
    lay_out(home, {".claude/plugins/installed_plugins.json": installed})
    assert not is_sent()
    lay_out(home, {".claude/settings.json": {"enabledPlugins": {"acme@market": True}}})
    assert is_sent()
    assert [item.path.parts[-4] for item in weighed(setup).items if item.kind == "skill"] == ["1.1"]
    lay_out(project, {".claude/settings.json": {"enabledPlugins": {"acme@market": False}}})
    assert not is_sent()
    cursor.run(setup, "on", "plugin:user:acme")
    assert is_sent()
    cursor.global_database(machine, {"cursor/thirdPartyExtensibilityEnabled": "false"})
    assert not is_sent()
