"""Errors as pedestrian research counts them: only where history and future are both whole."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from banksman.core.geometry.arrays import Floats
from banksman.formats.places import lay_out
from banksman.formats.tracks import Tracks
from banksman.ml.evaluation.forecast_errors import measure_errors
from banksman.ml.forecasters.interface import Forecaster

USUAL_OBSERVED_S = 2.8  # eight points, 0.4 s apart


class Displacement(NamedTuple):
    error_m: Floats  # [forecasts, horizons]
    is_machine: np.ndarray

    @property
    def ade_fde_m(self) -> tuple[float, float]:
        return float(self.error_m.mean()), float(self.error_m[:, -1].mean())

    @property
    def mean_plus_3_sigma_m(self) -> Floats:
        return self.error_m.mean(axis=0) + 3 * self.error_m.std(axis=0)


def displacement(
    forecaster: Forecaster, tracks: Tracks, observed_s: float = USUAL_OBSERVED_S
) -> Displacement:
    """Where a file lists scenes, only their primary tracks count, once a scene."""
    [recording] = lay_out(tracks)
    errors = measure_errors(forecaster, [(recording, recording.whereabouts())], observed_s - 1e-3)
    counted = np.isfinite(errors.error_m).all(axis=1)
    if tracks.scenes is not None:
        ends_ms = np.rint(1000 * (errors.time_s + forecaster.horizons_s[-1]))
        made = pd.MultiIndex.from_arrays([np.array(recording.names)[errors.devices], ends_ms])
        scenes = tracks.scenes["track"], np.rint(1000 * tracks.scenes["t"])
        counted &= made.isin(pd.MultiIndex.from_arrays(scenes))
    machines = [device for device, kind in recording.kinds.items() if kind == "machine"]
    return Displacement(errors.error_m[counted], np.isin(errors.devices[counted], machines))
