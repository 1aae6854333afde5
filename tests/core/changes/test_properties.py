"""For any plan over the demo's setup: the projection is what a fresh scan finds, twice is once, and undo is exact."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tare.core.demo import lay_out_demo
from tare.core.model.intents import Reach, State, Switch
from tare.core.model.machine import Setup
from tests.support.files import lay_out
from tests.support.setups import PDF, check_plan, opened


@pytest.mark.parametrize("host_id", ["claude-code", "cursor"])
def test_any_plan(tmp_path, host_id):
    setup = lay_out_demo(tmp_path / "demo")
    ids = [item.id for item in opened(setup, host_id).baseline.items if item.switchable]
    switches = st.builds(Switch, st.sampled_from(ids), st.sampled_from([State.OFF, State.MANUAL, State.ON]))

    @settings(max_examples=15, phases=[Phase.generate])  # Each example writes real files, too slowly to shrink.
    @given(st.lists(switches, min_size=1, max_size=8, unique_by=lambda switch: switch.item_id), st.sampled_from(Reach))
    def check(plan, reach):
        check_plan(setup, host_id, plan, reach)

    check()


FIELDS = [
    "name: pdf",
    "# a comment",
    "",
    "license: 'MIT'",
    "metadata:\n  a: b",
    "tags: [a, b]",
    "disable-model-invocation: false",
]
DESCRIPTIONS = [
    "description: Fills forms.",
    'description: "Für [x]: y"',
    "description: >\n  Folded\n  text.",
    "description: |\n  a\n\n  b",
]


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(FIELDS), unique=True).flatmap(
        lambda fields: st.sampled_from(DESCRIPTIONS).flatmap(
            lambda description: st.permutations([*fields, description])
        )
    ),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["", "\nBody.", "\nname: pdf\n---\ndisable-model-invocation: true\n"]),
)
def test_any_frontmatter(machine, fields, newline, bom, body):
    home = Path(tempfile.mkdtemp(dir=machine.home))
    text = bom + "\n".join(["---", *fields, "---"]) + body
    lay_out(home, {".cursor/skills/pdf/SKILL.md": text.replace("\n", newline), "shop/README": ""})
    setup = Setup(type(machine)(home, machine.env), home / "shop")
    entry = check_plan(setup, "cursor", [Switch(PDF, State.OFF)], Reach.USER)
    (step,) = entry.actions[0].steps
    assert len(step.new) <= len("disable-model-invocation: true\r\n") and len(step.old) <= len("false")
