"""Generated setups against the real Claude Code. `--setups N` sets how many."""

import pytest

from tests.support import claude_starts
from tests.support.claude import VERSIONS
from tests.support.claude_checks import check_generated

pytestmark = pytest.mark.real_host


def pytest_generate_tests(metafunc):
    step = 3 if "started" in metafunc.function.__name__ else 1
    metafunc.parametrize("seed", range(0, metafunc.config.getoption("setups"), step))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_generated_setup_and_a_plan_over_it(home, version, seed):
    outcome = check_generated(seed, home, version)
    assert outcome.faults == []
    predicted, recorded = outcome.configured
    assert predicted == pytest.approx(recorded, rel=0.01)
    promised, saved = outcome.saving
    assert promised == pytest.approx(saved, rel=0.01, abs=20), outcome.switches


def test_every_third_setup_started_in_other_ways(home, seed):
    """The seeds take turns at the two versions."""
    for predicted, recorded, faults in claude_starts.check_generated(seed, home, VERSIONS[seed // 3 % 2]):
        print(f"predicted {predicted}, recorded {recorded}, {predicted / recorded - 1:.3%}")
        assert faults == []
        assert predicted == pytest.approx(recorded, rel=0.01)
