import pytest

from tare.core.formats.view import View
from tare.core.hosts.cursor import paths
from tare.core.hosts.cursor.host import HOST
from tare.core.model.machine import Machine
from tests.support import cursor
from tests.support.files import lay_out


@pytest.mark.parametrize(
    ("platform", "folder"),
    [("darwin", "Library/Application Support"), ("linux", ".config"), ("win32", "AppData/Roaming")],
)
def test_found_on_each_system(home, project, platform, folder):
    machine = Machine(home, {}, platform)
    assert not HOST.installed(machine)
    assert cursor.global_database(machine) == home / folder / "Cursor/User/globalStorage/state.vscdb"
    cursor.workspace_database(machine, project)
    assert HOST.installed(machine)
    assert HOST.projects(View(), machine) == [project]


def test_slugs():
    assert paths.slug("/home/ann/my_shop") == "home-ann-my-shop"
    assert paths.slug("C:\\code\\shop") == "c-code-shop"


def test_spellings_of_one_windows_folder():
    spellings = ("C:/p q", "c:/p q/", "C:\\p q", paths.folder_of_uri("file:///c%3A/p%20q"))
    assert {paths.same_folder_key(spelling) for spelling in spellings} == {"c:/p q"}


def test_projects_leave_out_what_is_remote_gone_or_damaged(machine, home):
    kept = lay_out(home / "日本 shop", {"a": ""})
    cursor.workspace_database(machine, kept)
    cursor.workspace_database(machine, home / "gone")
    others = [
        {"folder": "vscode-remote://wsl/x"},
        {"folder": 3},
        {"folder": "file://[x"},
        [],
        "{",
        {"folder": kept.as_uri()},
    ]
    lay_out(paths.editor_folder(machine), {f"workspaceStorage/{n}/workspace.json": one for n, one in enumerate(others)})
    assert HOST.projects(View(), machine) == [kept]


def test_cursor_data_dir_moves_only_the_projects(home):
    machine = Machine(home, {"CURSOR_DATA_DIR": str(home / "data")})
    assert (paths.projects_folder(machine), paths.dot_folder(machine)) == (home / "data/projects", home / ".cursor")
