import json
import os

import pytest

from tare.core.formats.view import View
from tare.core.model.edits import SetValue, Target
from tare.core.probe.mirror import Mirror, temporary_folder
from tests.support.files import lay_out, snapshot


@pytest.fixture
def root():
    with temporary_folder() as folder:
        yield folder


def test_a_plan_is_in_the_copy_and_a_link_never_leads_out(home, root):
    lay_out(home, {"dotfiles/settings.json": {"a": 1, "secret": 2}})
    (home / "settings.json").symlink_to(home / "dotfiles/settings.json")
    before = snapshot(home)
    mirror = Mirror(View().over([SetValue(Target(home / "settings.json"), ("b",), 3)]), root)
    mirror.rewrite(home / "settings.json", lambda data: {key: data[key] for key in "ab"})
    copy = mirror.path(home / "settings.json")
    assert json.loads(copy.read_text()) == {"a": 1, "b": 3}
    assert mirror.restore(f"in {copy.resolve()}.") == f"in {home / 'dotfiles/settings.json'}."
    assert snapshot(home) == before


def test_loops_pipes_and_barred_files_are_left_out(home, root):
    lay_out(home, {"skills/a.md": "A", "skills/big.bin": "B", "keys/key.md": "C"})
    for name, target in {"up": ".", "self.md": "self.md", "key.md": "../keys/key.md", "gone.md": "none"}.items():
        (home / "skills" / name).symlink_to(target)
    os.mkfifo(home / "skills/pipe.md")
    mirror = Mirror(View(), root, barred=[home / "keys"])
    mirror.copy(home / "skills", (".md",))
    assert mirror.copied == [home / "skills/a.md"]


def test_a_file_that_cannot_be_filtered_is_emptied(home, root):
    lay_out(home, {"settings.json": '{"env": {} // a comment\n}'})
    mirror = Mirror(View(), root)
    mirror.rewrite(home / "settings.json", lambda data: data)
    assert mirror.path(home / "settings.json").read_text() == "{}"


def test_lent_files_can_be_read_but_not_written_through(home, root):
    lay_out(home, {"code/run.sh": "echo", "config/keys/key": "K"})
    (home / "needs links").symlink_to(home / "code")
    mirror = Mirror(View(), root, barred=[home / "config/keys"])
    mirror.folder(home)
    mirror.lend(home, lambda _: True)
    assert mirror.path(home / "code/run.sh").read_text() == "echo"
    assert not mirror.path(home / "config").exists()
    with pytest.raises(ValueError, match="leads out"):
        mirror.write(home / "code/run.sh", b"changed")
