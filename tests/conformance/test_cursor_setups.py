"""Generated setups against Cursor's SDK. Each has some sixty items, so a fifth of `--setups N` are run."""

import pytest

from tests.support.cursor_checks import check_generated

pytestmark = pytest.mark.real_host


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(max(1, metafunc.config.getoption("setups") // 5)))


def test_a_generated_setup_and_a_plan_over_it(home, seed):
    outcome = check_generated(seed, home)
    assert outcome.faults == []
    assert outcome.switches and outcome.unmoved == []
