import os

import pytest

from tare.core.formats.view import View
from tare.core.model import limits
from tare.core.model.edits import Rename, SetContent, SetValue, Target
from tare.core.model.errors import Conflict, Unreadable
from tests.support.files import lay_out, snapshot


def texts_below(view, folder):
    return {path.name: view.text(path) for path in view.walk(folder)}


def test_edits_show_in_the_view_and_not_on_the_disk(home):
    lay_out(home, {"rules/a.md": "A", "rules/b.md": "B"})
    untouched, disk = snapshot(home), View()
    assert disk.remember(texts_below, home) == {"a.md": "A", "b.md": "B"}

    view = disk.over(
        [Rename(Target(home / "rules/a.md"), home / "rules/a.off"), SetContent(Target(home / "new/deep/c.md"), "C")]
    )

    assert view.remember(texts_below, home) == {"a.off": "A", "b.md": "B", "c.md": "C"}
    assert view.is_dir(home / "new") and not view.is_file(home / "rules/a.md")
    assert disk.remember(texts_below, home) == {"a.md": "A", "b.md": "B"}
    assert snapshot(home) == untouched


def test_a_result_is_reused_by_a_view_that_edits_something_else(home):
    lay_out(home, {"rules/a.md": "A", "settings.json": {}})
    disk = View()
    first = disk.remember(texts_below, home / "rules")
    assert (
        disk.over([SetValue(Target(home / "settings.json"), ("a",), 1)]).remember(texts_below, home / "rules") is first
    )


def test_an_edit_shows_through_every_link_to_the_file(home):
    lay_out(home, {"real.json": {}})
    (home / "link.json").symlink_to("real.json")
    view = View().over([SetValue(Target(home / "link.json"), ("a",), 1)])
    assert view.document(home / "real.json") == {"a": 1}
    assert view.over([Rename(Target(home / "real.json"), home / "gone")]).read(home / "link.json") is None


def test_a_rename_never_replaces_a_file(home):
    lay_out(home, {"a": "1", "b": "2"})
    with pytest.raises(Conflict, match="already there"):
        View().over([Rename(Target(home / "a"), home / "b")])


def test_link_loops_pipes_and_huge_files_are_named_at_once(home):
    (home / "up").symlink_to(home)
    (home / "self").symlink_to("self")
    os.mkfifo(home / "pipe")
    with (home / "huge").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    view = View()

    assert [path.name for path in view.walk(home)] == ["huge", "pipe", "self"]
    for name, cause in {
        "huge": "larger than the limit",
        "pipe": "not an ordinary file",
        "self": "symbolic links",
    }.items():
        with pytest.raises(Unreadable, match=cause):
            view.read(home / name)


@pytest.mark.parametrize(
    ("name", "outdated"), [("read.md", True), ("absent.md", True), ("listed/new.md", True), ("other.md", False)]
)
def test_a_view_can_tell_that_the_disk_has_moved_on(tmp_path, name, outdated):
    folder = lay_out(tmp_path / "files", {"read.md": "one", "listed/old.md": "one"})
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (1, 1))
    view = View()
    view.read(folder / "read.md"), view.is_file(folder / "absent.md"), view.entries(folder / "listed")
    assert view.is_dir(folder) and not view.is_outdated()
    lay_out(folder, {name: "two"})
    assert view.is_outdated() is outdated
