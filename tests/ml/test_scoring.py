import numpy as np
import pytest

from banksman.core.alerting.risk import NO_RISK_FACTOR, RiskSettings
from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.evaluation.scoring.episode_scorer import EpisodeScorer
from banksman.ml.evaluation.scoring.episodes import PairStory, Span
from banksman.ml.evaluation.scoring.forecast_scorer import ForecastScorer
from banksman.ml.evaluation.scoring.ledger import Ledger
from banksman.ml.evaluation.setup import places_of
from banksman.ml.evaluation.trial import FIXES, TrialLedger, fence_trial, run_trial, tune_fence
from banksman.ml.forecasters.catalogue import by_name
from banksman.simulator.scenario import load_scenario
from banksman.simulator.simulation import simulate
from tests.support.scenes import CIRCLE, WORKER, fix, monitor_with, moving


def scored(fixes, risk=NO_RISK_FACTOR, at_once=1000):
    monitor = monitor_with(CIRCLE, model="constant-velocity", risk=risk)
    ledger = Ledger(10, 3600, by_device=False)
    scorers = ForecastScorer(ledger, monitor.forecaster), EpisodeScorer(ledger)
    for start in range(0, len(fixes), at_once):
        batch = fixes[start : start + at_once]
        output = monitor.step(batch, batch[-1].received_s)
        for scorer in scorers:
            scorer.observe(output)
            scorer.settle(monitor.now_s)
    for scorer in scorers:
        scorer.finish(monitor.now_s)
    return ledger.total()


def outcomes(tally, horizon_s, variant="without_risk_factor"):
    return tuple(tally.by_horizon(1)[horizon_s - 1][variant].values())[:4]


def episodes(warned, inside):
    story = PairStory()
    for start_s, end_s in inside:
        story.note_inside(start_s, True, tracked_since_s=0)
        story.note_inside(end_s, False, tracked_since_s=0)
    ledger = TrialLedger(0)
    ledger.add_episodes(1, 1, [Span(*each) for each in warned], story.inside)
    return ledger.total().parts["episodes"].tolist()


def test_a_perfect_forecast_fills_only_the_true_cells():
    # At 1 m/s the walker is in the hazard zone for 20 fixes, and in the buffer zone for 20 more.
    assert outcomes(scored(moving(WORKER, -60.5, 1, 120)), 5) == (20, 0, 0, 20)


def test_a_margin_turns_near_misses_into_false_positives():
    tally = scored(moving(WORKER, -60.5, 1, 120), RiskSettings("constant", constant_m=(2.0,) * 10))
    assert outcomes(tally, 5, "with_risk_factor") == (20, 4, 0, 20)
    assert outcomes(tally, 5) == (20, 0, 0, 20)


def test_an_entry_forecast_outside_the_buffer_is_a_miss_that_the_papers_table_leaves_out():
    dash = moving(WORKER, 25, 0, 20) + [
        fix(WORKER, 20 + t, at) for t, at in enumerate([19, 13, 7, 1])
    ]
    rates = scored(dash).by_horizon(1)[4]["without_risk_factor"]
    assert (rates["recall"], rates["recall_of_all"]) == (None, 0)


def test_gaps_are_not_scored():
    walk = [each for each in moving(WORKER, -60.5, 1, 120) if not 58 <= each.time_s < 62]
    assert outcomes(scored(walk), 1) == (15, 0, 0, 20)


def test_counting_as_it_happens_gives_the_same_as_counting_at_the_end():
    path = 18 * np.sin(np.arange(400) / 12) + 7j * np.cos(np.arange(400) / 31)
    fixes = [fix(WORKER, t, at) for t, at in enumerate(path)]
    assert scored(fixes).episode_rates()["entries"] > 3
    assert scored(fixes, at_once=1).counts == pytest.approx(scored(fixes).counts)


@pytest.mark.parametrize(
    ("warned", "inside", "entries_caught_episodes_false_seconds"),
    [
        ([(17, 32)], [(20, 30)], [1, 1, 1, 0, 5]),
        ([(18, 30)], [(20, 30)], [1, 0, 1, 0, 2]),
        ([(5, 8), (18, 30)], [(20, 30)], [1, 1, 1, 0, 5]),
        ([(5, 7), (18, 30)], [(20, 30)], [1, 0, 2, 1, 4]),
        ([], [(20, 30), (38, 40), (51, 52)], [2, 0, 0, 0, 0]),
        ([(5, 9)], [(5, 9)], [0, 0, 1, 0, 0]),
    ],
    ids=["caught", "late", "joined", "apart", "re-entry", "began inside"],
)
def test_episodes_by_hand(warned, inside, entries_caught_episodes_false_seconds):
    assert episodes(warned, inside) == entries_caught_episodes_false_seconds


@pytest.fixture(scope="module")
def paper():
    tracks, _, hazards, _ = simulate(load_scenario("paper"))
    places = places_of(tracks, hazards, Experiment())
    return places, run_trial(by_name("hmm"), places, RiskSettings()).ledgers[FIXES]


def test_an_oracle_catches_every_entry_with_no_false_episode(paper):
    oracle = TrialLedger(0)
    for pair, visits in paper[1].visits.items():
        oracle.add_episodes(*pair, [Span(each.start_s - 3, each.end_s) for each in visits], visits)
    rates = oracle.total().episode_rates()
    assert rates["entries"] > 5
    assert (rates["share_caught"], rates["false_episodes"]) == (1, 0)


def test_the_fence_is_tuned_to_the_narrowest_that_catches_as_many(paper):
    places, ledger = paper
    margin_m = tune_fence(places, ledger)
    narrower, tuned = (
        fence_trial(places, ledger.visits, m).total() for m in (margin_m - 0.1, margin_m)
    )
    caught = [each.episode_rates()["caught"] for each in (narrower, ledger.total(), tuned)]
    assert caught[0] < caught[1] <= caught[2]
