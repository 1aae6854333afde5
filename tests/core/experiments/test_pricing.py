import pytest

from tare.core.costs.prices import Price
from tare.core.experiments.cautions import cautions
from tare.core.experiments.document import document
from tare.core.experiments.model import Experiment, Metric, Run
from tare.core.experiments.pricing import priced
from tare.core.preferences import update_preferences


def of(model, **figures):
    run = Run("T", "A", model, input=100, cache_write=1000, cache_write_1h=200, cache_read=10_000, output=50, **figures)
    return Experiment("E", runs=(run,))


def kinds(experiment):
    return [caution.kind for caution in cautions(experiment, None) if caution.kind.startswith("assumed")]


@pytest.mark.parametrize(
    ("model", "read", "said"),
    [
        ("claude-opus-5-6", 0.05, []),
        ("claude-opus-4-5", 0.1, []),
        ("claude-opus-9-9", 0.05, ["assumed_price"]),
        ("nobody's", 0.1, ["assumed_weights"]),
    ],
)
def test_a_run_is_weighed_by_its_own_model(machine, model, read, said):
    experiment = priced(of(model), machine)
    assert experiment.runs[0].value(Metric.WEIGHTED) == pytest.approx(100 + 800 * 1.25 + 200 * 2 + 10_000 * read)
    assert kinds(experiment) == said


def test_an_entered_price_counts_and_a_recorded_cost_stays(machine):
    update_preferences(machine, prices={"mine": Price(10, 5, 10, 10, 100, 6000, Price(20, 10, 20, 20, 200))})
    short, long, recorded = (
        priced(of("mine", **more), machine).runs[0] for more in ({"turns": 2}, {"turns": 1}, {"cost_usd": 7})
    )
    assert (short.weighted, short.cost_usd) == pytest.approx((6100, 0.066))
    assert (long.weighted, long.cost_usd, recorded.cost_usd) == pytest.approx((12_200, 0.132, 7))
    assert "cost_usd" not in document(of("mine"), machine=machine).data["runs"][0]
