"""Sets forecasters side by side on the same tracks, with their ablations and the fence."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from banksman.core.alerting.risk import NO_RISK_FACTOR, RiskSettings, RiskStep
from banksman.core.playback import Progress
from banksman.core.site.hazards import Sensitivity
from banksman.formats.tracks import Tracks
from banksman.ml.evaluation.displacement import displacement
from banksman.ml.evaluation.experiment import Experiment
from banksman.ml.evaluation.forecast_errors import measure_errors, percentile_95_m, summarise_errors
from banksman.ml.evaluation.intervals import Resampler
from banksman.ml.evaluation.scoring.tally import Tally
from banksman.ml.evaluation.trial import (
    Place,
    Trial,
    TrialLedger,
    fence_trial,
    run_trial,
    tune_fence,
)
from banksman.ml.forecasters.interface import Forecaster

_FENCE_CURVE_SHARES = [0.25, 0.5, 0.75, 1.0, 1.25, 1.5]
_OTHER_SENSITIVITIES: list[Sensitivity] = ["low", "high"]
_TRACKS_DRAWN = 3

Results = dict[str, Any]


@dataclass
class Comparison:
    """The first model is the one under test. With `ablates`, it and `hmm` get the ablations."""

    models: Mapping[str, Forecaster]
    places: Sequence[Place]
    experiment: Experiment
    ablates: bool = True
    # On a floor, the tracks are also scored as pedestrian research scores them.
    floor_tracks: Tracks | None = None

    def __post_init__(self) -> None:
        self.first = next(iter(self.models))
        self.devices = [device for place in self.places for device in place.recording.kinds]
        experiment = self.experiment
        self._resampler = Resampler(len(self.devices), experiment.resamples, experiment.seed)

    @property
    def work(self) -> int:
        """How many fixes `run` will report progress on."""
        ablated = sum(map(self.is_ablated, self.models))
        passes = len(self.models) * (1 + len(self.places[0].truths)) + 2 * ablated
        fixes = sum(len(place.recording.devices) for place in self.places)
        return fixes * (passes + self.ablates * len(_OTHER_SENSITIVITIES))

    def is_ablated(self, name: str) -> bool:
        return self.ablates and name in (self.first, "hmm")

    def run(
        self,
        progress: Progress = int,
        on_risk_steps: Callable[[str, list[RiskStep]], object] = lambda model, steps: None,
    ) -> Results:
        results: Results = {truth: {} for truth in self.places[0].truths}
        for name, forecaster in self.models.items():
            trial = run_trial(
                forecaster,
                self.places,
                self.experiment.risk,
                progress=progress,
                on_risk_steps=partial(on_risk_steps, name),
            )
            variants = self._variants(name, trial, progress)
            for truth, ledger in trial.ledgers.items():
                results[truth][name] = {
                    "horizons_s": forecaster.horizons_s.round(3).tolist(),
                    "errors": self._errors(forecaster, truth, progress),
                    "alerts": self._summary(ledger, forecaster),
                    "mean_mu_m": trial.mean_mu_m.round(3).tolist(),
                    "fence": self._fence(ledger, forecaster, self.ablates and name == self.first),
                    "variants": {
                        label: self._summary(variant.ledgers[truth], forecaster)
                        for label, variant in variants.items()
                    },
                }
        return {
            "experiment": msgspec.to_builtins(self.experiment),
            "resampled_over": "tracks" if self._resampler.by_track else "blocks of 60 s",
            "tracks": sorted(self.places[0].recording.names),
            "hazards": sum(len(place.recording.hazards) for place in self.places),
            "against": results,
        } | ({"whole_windows": self._whole_windows(self.floor_tracks)} if self.floor_tracks else {})

    def _whole_windows(self, tracks: Tracks) -> Results:
        results = {}
        for name, forecaster in self.models.items():
            scored = displacement(forecaster, tracks)
            if len(scored.error_m):
                ade_m, fde_m = scored.ade_fde_m
                results[name] = {
                    "forecasts": len(scored.error_m),
                    "ade_m": round(ade_m, 3),
                    "fde_m": round(fde_m, 3),
                    "horizons_s": forecaster.horizons_s.round(3).tolist(),
                    "mean_plus_3_sigma_m": scored.mean_plus_3_sigma_m.astype(float)
                    .round(3)
                    .tolist(),
                }
        return results

    def _variants(self, name: str, trial: Trial, progress: Progress) -> dict[str, Trial]:
        settings: dict[str, tuple[RiskSettings, Sensitivity | None]] = {}
        if self.is_ablated(name):
            # The control: the same margin on average, but the same for everyone, all the time.
            constant = RiskSettings("constant", constant_m=tuple(trial.mean_mu_m.tolist()))
            settings = {
                "no_risk_factor": (NO_RISK_FACTOR, None),
                "constant_margin": (constant, None),
            }
        if name == self.first and self.ablates:
            settings |= {
                f"{s}_sensitivity": (self.experiment.risk, s) for s in _OTHER_SENSITIVITIES
            }
        return {
            label: run_trial(self.models[name], self.places, risk, sensitivity, progress)
            for label, (risk, sensitivity) in settings.items()
        }

    def _errors(self, forecaster: Forecaster, truth: str, progress: Progress) -> Results:
        min_history_s = max(model.min_history_s for model in self.models.values())
        sources = [(place.recording, place.whereabouts(truth)) for place in self.places]
        errors = measure_errors(forecaster, sources, min_history_s, progress)
        summary, intervals = summarise_errors(errors, self._resampler)
        names = self.places[0].recording.names
        by_track = {
            names[device]: percentile_95_m(errors.error_m[errors.devices == device])
            for device in self.devices[:_TRACKS_DRAWN]
        }
        return summary | {"intervals": intervals, "p95_m_of_first_tracks": by_track}

    def _summary(self, ledger: TrialLedger, forecaster: Forecaster) -> Results:
        summary, intervals = self._resampler.estimate(
            ((key.device, key.period, tally.counts) for key, tally in ledger.tallies.items()),
            len(Tally(ledger.horizons).counts),
            lambda counts: Tally(ledger.horizons, counts).summary(forecaster.step_s),
        )
        return {**summary, "intervals": intervals}

    def _fence(self, ledger: TrialLedger, forecaster: Forecaster, with_curve: bool) -> Results:
        margin_m = tune_fence(self.places, ledger)
        tuned = self._summary(fence_trial(self.places, ledger.visits, margin_m), forecaster)
        margins_m = [round(share * margin_m, 1) for share in _FENCE_CURVE_SHARES if with_curve]
        curve = [
            {"margin_m": each}
            | fence_trial(self.places, ledger.visits, each).total().episode_rates()
            for each in margins_m
        ]
        return {"margin_m": margin_m, **tuned, "curve": curve}
