import pytest

from tare.core.advice import sections
from tare.core.advice.sections import Destination
from tare.core.hosts.registry import get_host
from tare.core.model.errors import TareError
from tests.support.files import lay_out, snapshot
from tests.support.setups import opened, skill

KEPT = "\ufeffBe brief.\r\n\r\n# Style\r\nUse tabs.\r\n```sh\r\n# not a heading\r\n```\r\n"
MOVED = (
    "# Déploiement\r\n"
    + "Tag the release, then wait for the build.\r\n" * 30
    + "## Rollback\r\nRevert the tag.\r\n\r\n"
)
LAST = "Tests\r\n=====\r\nRun them."
FORMS = [(host_id, form) for host_id in ("claude-code", "cursor") for form in get_host(host_id).on_demand_forms()]


@pytest.fixture
def source(project):
    return lay_out(project, {"CLAUDE.md": KEPT + MOVED + LAST}) / "CLAUDE.md"


def test_a_file_is_weighed_by_heading(setup, source):
    bench = opened(setup)
    found = sections.sections_of(bench, *sections.movable(bench))
    assert [(each.level, each.heading) for each in found[1:]] == [
        (1, "Style"),
        (1, "Déploiement"),
        (2, "Rollback"),
        (1, "Tests"),
    ]
    assert max(found, key=lambda each: each.tokens).heading == "Déploiement"
    assert list(sections.with_subsections(found, 2)) == [2, 3]


@pytest.mark.parametrize(("host_id", "form"), FORMS)
def test_moved_text_leaves_the_baseline_loses_no_line_and_is_undone_exactly(home, setup, source, host_id, form):
    bench, before = opened(setup, host_id), snapshot(home)
    to = Destination(form, "deploy", 'When releasing: "ship" it', "ops/**/*.{yml,sh}, Makefile")
    move = sections.move(bench, *sections.movable(bench), [2, 3], to)
    assert 0 < move.plan.tokens_saved <= move.loaded_tokens + 5

    bench.add([move.amendment])
    entry = bench.apply()

    assert source.read_bytes().decode() == KEPT + LAST and move.path.read_bytes().decode().endswith(MOVED)
    assert bench.baseline.total_tokens == move.plan.after.total_tokens
    assert any(item.path == move.path and item.on_demand_tokens for item in bench.baseline.items)
    bench.revert(entry)
    assert snapshot(home) == before


@pytest.mark.parametrize(("name", "cause"), [("../out", "lower-case letters"), ("taken", "already exists")])
def test_a_move_never_leaves_its_folder_or_replaces_a_file(setup, project, source, name, cause):
    lay_out(project, {".claude/skills/taken/SKILL.md": skill("taken")})
    bench = opened(setup)
    with pytest.raises(TareError, match=cause):
        sections.move(bench, *sections.movable(bench), [2], Destination(bench.host.on_demand_forms()[0], name, "When."))


LINKED = """# Style
See [releasing](#release).

[ops]: docs/ops.md "Running it"

# Release
Read [the list](./docs/list%20one.md#top), ![it](<docs/a b.png>), [ops], [style](#style) and [the web](https://a.test/b).
Not `[code](docs/x.md)`.
"""


def test_links_lead_where_they_did(setup, project):
    lay_out(project, {"CLAUDE.md": LINKED})
    bench = opened(setup)
    move = sections.move(bench, *sections.movable(bench), [1], Destination("Skill", "release", "When releasing."))

    assert "[releasing](.claude/skills/release/SKILL.md#release)" in move.plan.view.text(project / "CLAUDE.md")
    assert move.plan.view.text(move.path).endswith(
        "Read [the list](../../../docs/list%20one.md#top), ![it](<../../../docs/a b.png>), [ops], "
        "[style](../../../CLAUDE.md#style) and [the web](https://a.test/b).\n"
        'Not `[code](docs/x.md)`.\n\n[ops]: ../../../docs/ops.md "Running it"\n'
    )
