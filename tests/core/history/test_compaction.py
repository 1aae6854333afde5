import random
from datetime import timedelta

import pytest

from tare.core.history.compaction import study
from tare.core.history.history import History
from tests.support.transcripts import START, Session

MILLION = 1_000_000


def work(home, window, start=START):
    """The same eight conversations, whatever the window."""
    chance = random.Random(1)
    for day, calls in enumerate((20, 40, 60, 90, 120, 160, 220, 280)):
        growths = [chance.randint(200, 6_000) for _ in range(calls)]
        Session(home, home / "shop", start + timedelta(day)).grow(growths, window=window).save()


def load(machine):
    return History.load(machine, "claude-code")


def outcome(found, window):
    return next(each for each in found.outcomes if each.window == window)


@pytest.mark.parametrize("cap", [100_000, 140_000, 350_000, None])
def test_replaying_the_real_cap_reproduces_the_total(machine, home, cap):
    work(home, cap or MILLION)
    history = load(machine)
    found = study(history, cap, MILLION)
    assert found.actual == pytest.approx(history.totals.weighted_input)
    assert found.current.weighted - found.current.summaries == pytest.approx(found.actual, rel=0.01)
    assert found.current.summaries >= found.current.compactions * 15_000
    assert found.current.compactions == found.aftermath.observed
    assert abs(found.error) < 0.05


def test_the_replay_predicts_the_same_work_under_another_cap(machine, home):
    work(home, MILLION)
    uncapped = load(machine)
    predicted = study(uncapped, None, MILLION)
    assert (predicted.aftermath.size_after, predicted.aftermath.seconds) == (24_000, 180)
    later = START + timedelta(30)
    work(home, 250_000, later)
    real = study(load(machine).narrow(since=later.date()), 250_000, MILLION)
    assert outcome(predicted, 250_000).weighted == pytest.approx(real.actual + real.current.summaries, rel=0.05)
    assert outcome(predicted, 250_000).compactions == real.aftermath.observed
    assert real.current.minutes == 1.5 * real.current.compactions


def test_the_recommendation_is_the_largest_window_with_most_of_the_saving(machine, home):
    work(home, MILLION)
    found = study(load(machine), None, MILLION)
    assert [found.outcomes[0].window, found.outcomes[-1].window] == [100_000, None]
    assert (found.outcomes[0].hit, found.outcomes[-1].hit) == (1, 0)
    best = max(each.saving for each in found.outcomes)
    larger = found.outcomes[found.outcomes.index(found.recommended) + 1 :]
    assert found.recommended.saving >= 0.8 * best > max(each.saving for each in larger)
    assert study(load(machine), found.recommended.window, MILLION).advice.startswith("Keep your window")


def test_a_cap_shows_what_it_avoided_as_a_range(machine, home):
    work(home, MILLION)
    before = load(machine).totals.weighted_input
    work(home, 200_000, START + timedelta(30))
    avoided = study(load(machine), 200_000, MILLION).avoided
    really = 2 * before - load(machine).totals.weighted_input
    assert (avoided.optimistic, avoided.careful) == (pytest.approx(really, rel=0.1), pytest.approx(really, rel=0.1))
    assert " to " in avoided.sentence


def test_short_conversations_need_no_window(machine, home):
    assert study(load(machine)) is None
    Session(home, home / "shop").grow([1_000] * 10).save()
    found = study(load(machine))
    assert (found.recommended, found.long_conversations) == (None, 0)


def test_lapsed_caches_rewinds_and_manual_compactions_replay_as_they_were(machine, home):
    session = Session(home, home / "shop").call(read=9_000, write=11_000).call(read=20_000, write=40_000)
    session.call(write=61_000).call(read=40_000, write=500).compact(41_000, trigger="manual")
    session.call(read=9_000, write=15_000).call(read=24_000, input=700).save()
    found = study(load(machine))
    assert found.current.weighted - found.current.summaries == pytest.approx(found.actual)
    assert found.current.compactions == 0


def test_files_read_again_after_a_compaction_are_measured(machine, home):
    session, size = Session(home, home / "shop"), 20_000
    for names in ("abcd", "abef"):
        for name in names:
            session.call(read=size - 5_000, write=5_000, tools=[("Read", {"file_path": name})])
            size += 5_000
        session.call(read=size - 5_000, write=5_000).compact(size)
        size = 24_000
    session.save()
    aftermath = study(load(machine)).aftermath
    assert (aftermath.reread_rise, aftermath.reread_calls, aftermath.reread_tokens) == (0.5, 2, 10_000)


@pytest.mark.parametrize(
    ("model", "weighted", "summary"),
    [
        ("claude-opus-5-5", 1.25 * 250_000 + 0.05 * 20_000, 0.05 * 250_000 + 5 * 3_000),
        ("claude-sonnet-4-5", 1.25 * 20_000 + 2.5 * 230_000 + 0.2 * 20_000, 0.2 * 250_000 + 7.5 * 3_000),
        ("home-made", 1.25 * 250_000 + 0.1 * 20_000, 0.1 * 250_000 + 5 * 3_000),
    ],
)
def test_every_weight_is_the_calls_own_models_or_said_to_be_assumed(machine, home, model, weighted, summary):
    session = Session(home, home / "shop").call(write=20_000, model=model).call(read=20_000, write=230_000, model=model)
    session.compact(250_000, trigger="manual").call(write=24_000, model=model).save()
    found = study(load(machine), None, MILLION)
    assert found.current.summaries == pytest.approx(summary)
    assert found.current.weighted - summary == pytest.approx(weighted + 1.25 * 24_000) == found.actual
    assert ("no price for home-made" in found.assumptions) == ("0.1×" in found.assumptions) == (model == "home-made")
