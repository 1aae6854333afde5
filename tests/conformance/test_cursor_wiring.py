"""Cursor's SDK on chosen cases: where it is wired otherwise than the editor, and its sync of built-in skills."""

from dataclasses import replace

import pytest

from tare.core.formats.protobuf import field
from tare.core.hosts.cursor.launch import SdkLaunch
from tare.core.probe.recorder import Response
from tests.support import cursor
from tests.support.cursor import mdc, skill, weighed
from tests.support.cursor_checks import ours, theirs, uploaded
from tests.support.files import git, lay_out

pytestmark = pytest.mark.real_host

ALWAYS = mdc("alwaysApply: true")
ONLY_THE_EDITOR = {
    "a rule above the project": {"code/AGENTS.md": "Above."},
    "a rule in the home folder": {".cursor/rules/own.mdc": ALWAYS},
    "the user's subagent": {".cursor/agents/a.md": mdc("description: A.")},
    "the user's subagent for Claude Code": {".claude/agents/b.md": mdc("description: B.")},
    "a subagent for Codex": {"code/shop/.codex/agents/c.md": mdc("description: C.")},
    "a subagent in a subfolder": {"code/shop/api/.cursor/agents/d.md": mdc("description: D.")},
    "a plugin of Claude Code's": {".claude/plugins/cache/m/p/1/skills/e/SKILL.md": skill()},
    "a skill for the editor alone": {".cursor/skills/f/SKILL.md": skill(header="metadata:\n  surfaces: [ide]\n")},
}
ONLY_THE_SDK = {
    "a skill for the SDK alone": {".cursor/skills/g/SKILL.md": skill(header="metadata:\n  surfaces: [sdk]\n")},
}


def test_where_the_sdk_is_wired_otherwise_tare_follows_the_editor(setup, home, project):
    cases = {home / name: case for case, files in (ONLY_THE_EDITOR | ONLY_THE_SDK).items() for name in files}
    for files in (*ONLY_THE_EDITOR.values(), *ONLY_THE_SDK.values()):
        lay_out(home, files)
    installed = {"plugins": {"p@m": [{"scope": "user", "installPath": str(home / ".claude/plugins/cache/m/p/1")}]}}
    lay_out(home / ".claude", {"plugins/installed_plugins.json": installed})
    lay_out(home / ".claude", {"settings.json": {"enabledPlugins": {"p@m": True}}})
    assert {cases[path] for path in ours(setup)} == set(ONLY_THE_EDITOR)
    assert {cases[path] for path in theirs(uploaded(setup), [project], home)} == set(ONLY_THE_SDK)


def test_in_a_subfolder_of_a_repository_tare_follows_the_editor_which_opens_that_folder(setup, project, home):
    """Left to itself the SDK would open the repository, so it is given a second, empty root."""
    lay_out(project, {"app/.cursor/agents/a.md": mdc("description: A."), ".cursor/agents/b.md": mdc("description: B.")})
    setup = replace(setup, project=project / "app")
    assert set(ours(setup)) == set(uploaded(setup).subagents) == {project / "app/.cursor/agents/a.md"}


@pytest.mark.parametrize("in_worktree", [False, True])
def test_gits_exclude_file_hides_a_subfolder_of_the_main_checkout_only(setup, project, home, in_worktree):
    lay_out(project, {".git/info/exclude": "web/\n"})
    if in_worktree:
        git(project, "commit", "-q", "--allow-empty", "-m", "Start")
        git(project, "worktree", "add", "-q", str(home / "second"))
        setup = replace(setup, project=home / "second")
    path = lay_out(setup.project, {"web/AGENTS.md": "Web."}) / "web/AGENTS.md"
    assert list(ours(setup)) == list(uploaded(setup).rules) == [path] * in_worktree


def test_a_long_instruction_file_is_cut_with_a_notice_of_the_same_length(setup, project, home):
    path = lay_out(project, {"AGENTS.md": "Naïve words.\n" * 9000}) / "AGENTS.md"
    sent, found = theirs(uploaded(setup), [project], home)[path][0], ours(setup)[path][0]
    assert len(sent) == len(found) and sent.rpartition("[")[0] == found.rpartition("[")[0]


class Syncing(SdkLaunch):
    """Its backend has built-in skills."""

    names = ("flagged", "renamed", "deleted", "namesake", "shadowed")

    def answer(self, request):
        if not request.path.endswith("/GetManagedSkills"):
            return super().answer(request)
        skills = (field(1, field(1, name.encode()), field(2, b"Helps."), field(3, b"Steps.")) for name in self.names)
        return Response(b"".join(skills), content_type="application/proto")


def test_a_sync_undoes_every_change_to_a_built_in_skill(setup, home):
    def listed(**how):
        return {path.parent.name for path, one in uploaded(setup, **how).skills.items() if not one.is_flagged}

    folder, hidden = home / ".cursor/skills-cursor", skill(header="disable-model-invocation: true\n")
    assert listed(kind=Syncing) == set(Syncing.names)
    cursor.run(setup, "off", "skill:builtin:flagged")
    assert listed() == set(Syncing.names) - {"flagged"}

    (folder / "renamed/SKILL.md").rename(folder / "renamed/SKILL.md.off")
    (folder / "deleted/SKILL.md").unlink()
    lay_out(home / ".cursor/skills", {"namesake/SKILL.md": hidden, "shadowed/SKILL.md": hidden})
    # This alone lasts: a link claims the file before its own folder is read, and then loses to a namesake.
    (home / ".grok/skills").mkdir(parents=True)
    (home / ".grok/skills/shadowed").symlink_to(folder / "shadowed")
    back = set(Syncing.names) - {"shadowed"}
    assert listed(kind=Syncing) == back
    assert {item.name for item in weighed(setup).items if item.kind == "skill" and item.tokens} == back
    assert "1 built-in skill:" in cursor.run(setup, "status")["notices"][0]["text"]
