"""Generated setups against the real Claude Code. `--setups N` sets how many."""

import pytest

from tests.support.claude import VERSIONS
from tests.support.claude_checks import check_generated

pytestmark = pytest.mark.real_host


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("setups")))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_generated_setup_and_a_plan_over_it(home, version, seed):
    outcome = check_generated(seed, home, version)
    assert outcome.faults == []
    predicted, recorded = outcome.configured
    assert predicted == pytest.approx(recorded, rel=0.01)
    promised, saved = outcome.saving
    assert promised == pytest.approx(saved, rel=0.01, abs=20), outcome.switches
