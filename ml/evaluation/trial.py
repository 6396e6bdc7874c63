"""One forecaster and one set of settings, played over recordings and scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from banksman.core.alerting.risk import RiskSettings, RiskStep
from banksman.core.geometry.arrays import Floats
from banksman.core.playback import Progress, monitor_for, play
from banksman.core.recording import Recording
from banksman.core.site.hazards import Sensitivity
from banksman.core.tracking.whereabouts import Whereabouts
from banksman.ml.evaluation.fence import CLEARS_FURTHER_OUT_M, Clearances, Visits
from banksman.ml.evaluation.intervals import BLOCK_S
from banksman.ml.evaluation.scoring.episode_scorer import EpisodeScorer, PairKey
from banksman.ml.evaluation.scoring.episodes import Span
from banksman.ml.evaluation.scoring.forecast_scorer import ForecastScorer
from banksman.ml.evaluation.scoring.ledger import Ledger
from banksman.ml.forecasters.interface import Forecaster

# The two kinds of truth: a recording's own later fixes, and a simulator's true positions.
FIXES, TRUE_POSITIONS = "fixes", "true_positions"
WIDEST_FENCE_M = 80.0


@dataclass
class Place:
    recording: Recording
    true_recording: Recording | None = None

    @property
    def truths(self) -> list[str]:
        return [FIXES, TRUE_POSITIONS] if self.true_recording else [FIXES]

    def whereabouts(self, truth: str) -> Whereabouts:
        source = self.recording if truth == FIXES else self.true_recording
        assert source is not None
        return source.whereabouts()

    @cached_property
    def true_visits(self) -> Visits:
        assert self.true_recording is not None
        return Clearances(self.true_recording, 0.0).visits()

    @cached_property
    def clearances(self) -> Clearances:
        return Clearances(self.recording, WIDEST_FENCE_M + CLEARS_FURTHER_OUT_M)


class TrialLedger(Ledger):
    """Keeps the visits too, so that a fence can be scored on the very same entries."""

    def __init__(self, horizons: int) -> None:
        super().__init__(horizons, BLOCK_S, by_device=True)
        self.visits: dict[PairKey, list[Span]] = {}

    def add_episodes(
        self, device: int, hazard: int, warned: Sequence[Span], inside: Sequence[Span]
    ) -> None:
        super().add_episodes(device, hazard, warned, inside)
        if inside:
            self.visits.setdefault((device, hazard), []).extend(inside)


class Trial(NamedTuple):
    ledgers: dict[str, TrialLedger]  # by truth
    mean_mu_m: Floats  # by horizon, over the updates


def run_trial(
    forecaster: Forecaster,
    places: Sequence[Place],
    risk: RiskSettings,
    sensitivity: Sensitivity | None = None,
    progress: Progress = int,
    on_risk_steps: Callable[[list[RiskStep]], object] = len,
) -> Trial:
    ledgers = {truth: TrialLedger(forecaster.horizon_steps) for truth in places[0].truths}
    mu_sum_m, mu_count = np.zeros(forecaster.horizon_steps), 0
    for place in places:
        recording = place.recording
        hazards = [replace(h, sensitivity=sensitivity or h.sensitivity) for h in recording.hazards]
        monitor = monitor_for(forecaster, replace(recording, hazards=hazards), risk)
        scorers: list[ForecastScorer | EpisodeScorer] = [
            ForecastScorer(ledgers[FIXES], forecaster),
            EpisodeScorer(ledgers[FIXES]),
        ]
        if ledger := ledgers.get(TRUE_POSITIONS):
            scorers.append(ForecastScorer(ledger, forecaster, place.whereabouts(TRUE_POSITIONS)))
            scorers.append(EpisodeScorer(ledger, place.true_visits))
        for output in play(monitor, recording, progress):
            for scorer in scorers:
                scorer.observe(output)
                scorer.settle(monitor.now_s)
            on_risk_steps(output.risk_steps)
            mu_sum_m += np.sum([step.mu for step in output.risk_steps], axis=0)
            mu_count += len(output.risk_steps)
        for scorer in scorers:
            scorer.finish(monitor.now_s)
    return Trial(ledgers, mu_sum_m / max(mu_count, 1))


def fence_trial(places: Sequence[Place], visits: Visits, margin_m: float) -> TrialLedger:
    ledger = TrialLedger(horizons=0)
    warned = {
        pair: spans for place in places for pair, spans in place.clearances.fence(margin_m).items()
    }
    for pair in sorted({*warned, *visits}):
        ledger.add_episodes(*pair, warned.get(pair, []), visits.get(pair, []))
    return ledger


def tune_fence(places: Sequence[Place], ledger: TrialLedger) -> float:
    """The narrowest margin, to a tenth of a metre, that catches as many entries as `ledger` did."""
    wanted = ledger.total().episode_rates()["caught"] or 0
    too_narrow_dm, enough_dm = -1, round(10 * WIDEST_FENCE_M)
    while enough_dm - too_narrow_dm > 1:
        middle_dm = (too_narrow_dm + enough_dm) // 2
        rates = fence_trial(places, ledger.visits, middle_dm / 10).total().episode_rates()
        if (rates["caught"] or 0) >= wanted:
            enough_dm = middle_dm
        else:
            too_narrow_dm = middle_dm
    return enough_dm / 10
