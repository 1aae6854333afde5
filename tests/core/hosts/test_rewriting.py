from hypothesis import given
from hypothesis import strategies as st

from tare.core.formats import editing
from tare.core.formats.view import View
from tare.core.hosts.kit.rewriting import rewrite

texts = st.lists(st.sampled_from(["---\n", "a\n", "a\r\n", "b", "\n", "flag: true\n"]), max_size=8).map("".join)


@given(before=texts.filter(bool), after=texts.filter(bool), bom=st.sampled_from(["", "\ufeff"]))
def test_the_edit_gives_the_new_text_however_the_lines_repeat(tmp_path, before, after, bom):
    path = tmp_path / "file.md"
    path.write_bytes((bom + before).encode())
    assert View().over(rewrite(View(), path, lambda _: after)).read(path) == (bom + after).encode()


def test_it_is_taken_back_after_the_rest_has_changed(tmp_path):
    path = tmp_path / "file.md"
    path.write_bytes(b"---\nname: a\n---\nOld \xff body.\n")
    [edit] = rewrite(View(), path, lambda text: text.replace("a\n", "a\nflag: true\n"))
    moved_on = editing.apply(edit, path.read_bytes()).replace(b"Old", b"New")
    assert editing.apply(editing.inverse(edit, None)[0], moved_on) == b"---\nname: a\n---\nNew \xff body.\n"
