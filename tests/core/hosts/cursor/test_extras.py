from tare.core.model.items import Basis
from tests.support.cursor import mdc, weighed
from tests.support.files import lay_out
from tests.support.systems import etc


def test_a_subagent_is_one_line_and_the_first_of_a_name_wins(setup, project, home):
    lay_out(project, {".cursor/agents/deep/a.markdown": mdc('Name: review\nDescription: "Checks: code"')})
    lay_out(
        project, {".claude/agents/plan.md": mdc("description: Plans."), ".cursor/agents/empty.md": mdc("name: e", "")}
    )
    lay_out(home, {".cursor/agents/review.md": mdc("description: Mine.")})
    baseline = weighed(setup)
    assert baseline.by_id["agent:project:review"].text == '- review: "Checks: code"\n'
    assert baseline.by_id["agent:project:plan"].tokens
    assert not baseline.by_id["agent:user:review"].enabled
    assert [problem.path.name for problem in baseline.problems] == ["empty.md"]


def test_a_command_costs_nothing(setup, project):
    lay_out(project, {".cursor/commands/ship.md": "Ship it."})
    item = weighed(setup).by_id["command:project:ship"]
    assert (item.tokens, item.on_demand_tokens, item.switchable) == (0, 3, False)


def test_hooks_are_locked_and_a_starting_hook_is_unknown(setup, project, machine):
    lay_out(project, {".cursor/hooks.json": {"hooks": {"sessionStart": [{"command": "run --token SECRET"}], "x": 1}}})
    lay_out(machine.system_path(etc("cursor")), {"hooks.json": {"hooks": {"stop": [{"command": "x"}]}}})
    baseline = weighed(setup)
    start, stop = baseline.by_id["hook:project:sessionStart"], baseline.by_id["hook:managed:stop"]
    assert (start.tokens, start.basis, start.switchable, stop.tokens) == (None, Basis.UNKNOWN, False, 0)
    assert "SECRET" not in repr(baseline)
