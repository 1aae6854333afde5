"""Subagents of generated setups against the real Claude Code. `--setups N` sets how many."""

import pytest

from tare.core.model.machine import Mode
from tests.support.claude import VERSIONS
from tests.support.claude_subagents import check_generated

pytestmark = pytest.mark.real_host


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("setups")))


def test_every_subagent_before_and_after_a_plan(home, seed):
    """The seeds take turns at the current version's two modes and the older version."""
    version, mode = ((0, Mode.HEADLESS), (0, Mode.INTERACTIVE), (1, Mode.HEADLESS))[seed % 3]
    found = check_generated(seed, home, VERSIONS[version], mode)
    errors = {name: abs(ours[1] / theirs[1] - 1) for name, (ours, theirs) in found.items()}
    print(f"{len(errors)} requests, at worst {max(errors.values()):.2%} off")
    assert {name: both for name, both in found.items() if both[0][0] != both[1][0] or errors[name] > 0.01} == {}
