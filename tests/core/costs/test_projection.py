import pytest

from tare.core.costs import figures
from tare.core.costs.prices import Price
from tare.core.costs.projection import CacheMix, Workload, project
from tare.core.model.errors import TareError

PRICE = Price(3, 0.3, 3.75, 6, 15)


def test_the_worked_case():
    projection = project(28_358, 20_700, Workload(343, 5), 200_000, PRICE)
    assert projection.week.tokens == 13_133_470
    assert figures.percent(projection.change) == "−27%"
    assert figures.compact(projection.week.tokens) == "13.1 M"
    assert projection.month.tokens == 57_107_142
    assert projection.share_of_window == pytest.approx(0.03829)
    assert figures.money(projection.week.dollars_uncached) == "$39.40"
    assert figures.money(projection.week.dollars_cached) == "$8.47"
    assert "90% as cache reads" in " ".join(projection.assumptions)


def test_a_heavier_baseline_is_a_negative_saving():
    projection = project(1000, 1500, Workload(10, 2.5), None, PRICE)
    assert projection.week.tokens == -12_500
    assert projection.week.dollars_uncached == pytest.approx(-0.0375)
    assert figures.percent(projection.change, signed=True) == "+50%"


def test_what_is_not_known_is_not_zero():
    projection = project(0, 0, Workload())
    assert projection.week.dollars_cached is projection.share_of_window is projection.share_of_baseline is None
    assert "no price" in projection.assumptions[-1]


def test_the_mix_from_history():
    mix = CacheMix.of_tokens(100, 700, 100, 100)
    assert mix.rate(PRICE) == pytest.approx(0.3 + 0.21 + 0.375 + 0.6)
    assert "your history: 70% as cache reads, 20% as cache writes, 10% as plain input" in mix.sentence
    assert CacheMix.of_tokens(0, 0, 0, 0) == CacheMix()


@pytest.mark.parametrize("prompts", [-1, float("nan"), float("inf")])
def test_an_impossible_workload_is_refused(prompts):
    with pytest.raises(TareError, match="prompts a week"):
        Workload(prompts, 5)
