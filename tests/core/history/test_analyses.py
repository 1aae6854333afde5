import time
from datetime import UTC, date, datetime, timedelta

import pytest

from tare.core.changes.journal import Entry, Status
from tare.core.costs.figures import compact, percent
from tare.core.costs.prices import Price
from tare.core.history import trends
from tare.core.history.history import History, Span
from tare.core.history.slices import Slice, ThreadFacts
from tare.core.history.totals import Totals
from tare.core.model.activity import Origin
from tare.core.model.machine import Mode
from tare.core.preferences import set_entry
from tests.support.transcripts import START, Session, weeks_of_work


@pytest.fixture
def load(machine):
    return lambda: History.load(machine, "claude-code")


@pytest.fixture
def shop(home):
    return home / "shop"


def test_weights_money_and_the_baselines_share(home, shop, load):
    Session(home, shop).prompt().call(write_1h=10_000, output=0).call(100, 1_000, 0, 10_000, 200).save()
    totals = load().totals
    assert totals.weighted_input == 20_000 + 100 + 1_250 + 1_000
    assert totals.baseline == pytest.approx(21_000)
    assert totals.dollars == pytest.approx((10_000 * 10 + 100 * 5 + 1_000 * 6.25 + 10_000 * 0.5 + 200 * 25) / 1e6)


def test_each_call_is_priced_in_its_own_tier_and_no_price_is_not_zero(machine, home, shop, load):
    session = Session(home, shop).call(input=1_000, model="homemade").save()
    assert load().totals.dollars is None
    assert "no known price: homemade" in load().caveats[0]
    set_entry(machine, "prices", "homemade", Price(1, 0, 0, 0, 0, tier_above=1_500, tier=Price(10, 0, 0, 0, 0)))
    session.call(input=1_000, model="homemade").call(input=2_000, model="homemade").save()
    assert load().totals.dollars == pytest.approx(0.022)


def test_days_and_weeks_are_the_users(home, shop, load, monkeypatch):
    sunday = datetime(2026, 6, 7, 18, 14, 50, tzinfo=UTC)
    Session(home, shop, sunday).call(input=1).wait(seconds=20).call(input=2).save()
    assert list(load().by_week()) == [date(2026, 6, 1)]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "NPT-5:45")
        time.tzset()
        weeks = load().by_week()
    time.tzset()
    assert {day.day: totals.input for day, totals in weeks.items()} == {1: 1, 8: 2}


def test_the_workload_is_projected_from_the_span_covered(home, shop, load):
    weeks_of_work(home, shop, days=5)
    Session(home, shop, entrypoint="sdk-cli").prompt().call(input=9).save().subagent("a").call(input=9).save()
    habits = load().habits(shop)
    assert (habits.workload.prompts, habits.workload.turns) == (14, 1.5)
    assert habits.sentence == "From 10 prompts in shop over 5 days, 2026-06-01 to 2026-06-05."
    assert (habits.mix.observed, habits.mix.read) == (True, pytest.approx(40_500 / 61_500))
    assert load().habits(mode=Mode.HEADLESS).workload.prompts == 7
    assert load().habits(home / "shopping") is None


def test_the_worked_comparison_of_two_periods():
    first, second = date(2026, 6, 1), date(2026, 6, 8)
    thread = ThreadFacts(1, "c", Origin.INTERACTIVE)
    slices = [
        Slice(thread, day, 0, 0, "", 0, Totals(prompts, calls, calls, input=weighted))
        for day, prompts, calls, weighted in ((first, 971, 11_364, 348_100_000), (second, 968, 10_555, 288_500_000))
    ]
    periods = trends.latest_periods(Span(first, date(2026, 6, 14)))
    rows = {row.name: row for row in trends.compare_periods(History("claude-code", slices), *periods)}
    per_call = rows["Weighted input a call"]
    assert (compact(per_call.first), compact(per_call.second)) == ("30.6 k", "27.3 k")
    assert percent(rows["Weighted input"].change) == "−17%"


def test_the_saving_seen_stands_beside_the_saving_promised(home, shop, load):
    for day, size in enumerate([30_000, 30_200, 45_000, 23_100, 23_000, 23_300]):
        Session(home, shop, START + timedelta(day)).call(write=size).call(read=size, write=9_000).save()
    Session(home, home / "blog", START + timedelta(3)).call(write=90_000).save()

    def change(day, host="claude-code"):
        facts = {"status": Status.APPLIED, "title": "Off", "before_tokens": 29_000, "after_tokens": 22_000}
        return Entry(at=START + timedelta(day), host=host, project=shop, **facts)

    made, latest = trends.changes_seen(load(), [change(2.5), change(4.5, "cursor"), change(9)])
    assert (made.promised, made.seen, made.before, made.after) == (7_000, 7_100, 3, 3)
    assert (latest.seen, latest.after) == (None, 0)


def test_bands_peak_and_curve(home, shop, load):
    session = Session(home, shop).call(input=50_000).call(input=150_000).compact(151_000).call(input=25_000).save()
    session.subagent("a").call(input=25_000).save()
    bands = trends.context_bands(load())
    assert [(band.label, band.share) for band in bands] == [("0–50 k", 0.4), ("50–100 k", 0), ("100–150 k", 0.6)]
    assert load().conversations[0].peak == 150_000
    points = [(point.context, point.compacted) for point in trends.curve(load(), session.name)]
    assert points == [(50_000, False), (150_000, True), (25_000, False)]
