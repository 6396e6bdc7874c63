"""Learns a site's routes, and lets them into use only if they prove better on later tracks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats
from banksman.core.recording import Recording
from banksman.ml.forecasters.catalogue import by_name
from banksman.ml.forecasters.floors.lag_tree import LagTree
from banksman.ml.forecasters.floors.straight_on import SmoothedVelocity
from banksman.ml.forecasters.interface import Forecaster
from banksman.ml.forecasters.mixture import MixtureNetwork
from banksman.ml.forecasters.route_index import MOVING_MPS, pace_mps
from banksman.ml.forecasters.routes import RouteForecaster
from banksman.ml.forecasters.settings import LagTreeSettings
from banksman.ml.training.floors.examples import examples_of
from banksman.ml.training.floors.lag_tree import fit_lag_tree, timing_for
from banksman.ml.training.routes import APART_S, fit_routes
from banksman.ml.training.windows import Windows, window_batches

MOST_WINDOWS = 100_000
HELD_OUT_SHARE = 1 / 6
_AT_ONCE = 4096
# A gain must be worth having, and stand this many standard errors clear of luck.
_LEAST_GAIN = 0.02
_STANDARD_ERRORS = 2.0


class Contest(Struct):
    """Mean errors at the last horizon, on moving tracks that neither model was fitted on."""

    forecasts: int
    holder_error_m: float
    challenger_error_m: float
    challenger_wins: bool


class Learnt(NamedTuple):
    model: RouteForecaster | LagTree
    general: MixtureNetwork | SmoothedVelocity  # what the site would use without it
    held_out: Windows

    def against(self, holder: Forecaster) -> Contest:
        return hold_contest(holder, self.model, self.held_out)


def learn_routes(recording: Recording, on_one_clock: bool, seed: int = 0) -> Learnt:
    """The last sixth is held out: by time or, where tracks share no clock, by their order."""
    general = by_name(MixtureNetwork.name)
    assert isinstance(general, MixtureNetwork)
    windows = _moving_sample(window_batches(recording, general), len(recording.devices), seed)
    devices = np.unique(windows.devices)
    if not on_one_clock and len(devices) >= 1 / HELD_OUT_SHARE:
        late = windows.devices >= devices[-round(HELD_OUT_SHARE * len(devices))]
        early = ~late
    else:
        cut_s = np.quantile(windows.time_s, 1 - HELD_OUT_SHARE)
        early, late = windows.time_s < cut_s - APART_S, windows.time_s >= cut_s
    model = fit_routes(windows.take(early), general, recording.frame, seed)
    return Learnt(model, general, windows.take(late))


def learn_floor(recording: Recording, seed: int = 0) -> Learnt:
    """`lag-tree`, from all but the last sixth of the time."""
    settings, time_s = LagTreeSettings(), recording.column("t")
    is_late = time_s >= np.quantile(time_s, 1 - HELD_OUT_SHARE) if len(time_s) else time_s > 0
    model = fit_lag_tree([recording.only(~is_late)], settings, seed)
    # With the longest history that any version may want.
    late = examples_of([recording.only(is_late)], timing_for(settings), MOST_WINDOWS, seed, True)
    return Learnt(model, SmoothedVelocity(), late.windows)


def hold_contest(holder: Forecaster, challenger: Forecaster, windows: Windows) -> Contest:
    holder_m, challenger_m = _last_errors_m(holder, windows), _last_errors_m(challenger, windows)
    _, minute = np.unique([windows.devices, windows.time_s // 60], axis=1, return_inverse=True)
    gains_m = np.bincount(minute, holder_m - challenger_m)
    luck_m = _STANDARD_ERRORS * gains_m.std() * np.sqrt(len(gains_m))
    wins = len(gains_m) >= 3 and gains_m.sum() > max(luck_m, _LEAST_GAIN * holder_m.sum())
    holder_error_m, challenger_error_m = np.mean([holder_m, challenger_m], axis=1).round(3).tolist()
    return Contest(len(holder_m), holder_error_m, challenger_error_m, bool(wins))


def _moving_sample(batches: Iterable[Windows], fixes: int, seed: int) -> Windows:
    """Most of a site's day is spent standing, so three times the limit is let through."""
    rng = np.random.default_rng(seed)
    parts = []
    for batch in batches:
        drawn = rng.random(len(batch.time_s)) < 3 * MOST_WINDOWS / fixes
        parts.append(batch.take(drawn & (pace_mps(batch.histories) >= MOVING_MPS)))
    count = sum(len(part.time_s) for part in parts)
    if not count:
        raise InputError("too little movement to learn routes from")
    return Windows.join(
        [part.take(rng.random(len(part.time_s)) < MOST_WINDOWS / count) for part in parts]
    )


def _last_errors_m(forecaster: Forecaster, windows: Windows) -> Floats:
    ends = [
        forecaster.forecast(windows.histories[start : start + _AT_ONCE]).best[:, -1]
        for start in range(0, len(windows.time_s), _AT_ONCE)
    ]
    return np.abs(np.concatenate(ends) - windows.futures[:, -1])
