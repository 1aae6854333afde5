"""An unused skill of a plugin that is in use."""

import pytest

from tare.core.advice.budget import fit_budget
from tare.core.history.history import History
from tests.support.claude_home import ClaudeHome
from tests.support.claude_plugins import COPIES, FIND, INSTALLED, KEY, LEND, PLUGIN, install_books
from tests.support.cli import tare
from tests.support.habits import backdate, work_for_a_month


@pytest.fixture
def user(setup, home, project):
    root = install_books(user := ClaudeHome(setup))
    (root / "hooks/hooks.json").unlink()
    index = user.read(INSTALLED)
    index["plugins"][KEY][0]["installedAt"] = "2020-01-01T00:00:00Z"
    user.write({INSTALLED: index})
    backdate(home)
    work_for_a_month(home, project, [("Skill", {"skill": "books:find"})])
    return user


def test_it_is_suggested_but_never_as_safe(user, project):
    found = tare("advise", "--json", "--project", project).json["suggestions"]
    (lend,) = (each for each in found if LEND in each["item_ids"])
    assert not lend["safe"] and not any({FIND, PLUGIN} & set(each["item_ids"]) for each in found)
    assert tare("advise", "--apply", "--project", project).code == 0 and not user.path(COPIES).exists()


def test_a_budget_takes_it_after_what_a_setting_removes(user, project):
    def cut(budget):
        return [each.item.id for each in fit_budget(bench, history, budget).cuts if "plugin:" in each.item.id]

    bench = user.bench()
    history = History.load(bench.setup.machine, bench.host.id)
    assert cut(bench.baseline.total_tokens - 5) == []
    assert cut(0) == [PLUGIN]
