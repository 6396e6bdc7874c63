"""What is expected of a device after each live fix, and that expectation seen at a later time."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from banksman.core.geometry.arrays import Floats, Points, to_xy
from banksman.core.tracking.dead_reckoning import forecast_any_age, recent_velocity
from banksman.core.tracking.fixes import ACCURACY_PER_SIGMA
from banksman.core.tracking.forecaster import Forecaster, Histories
from banksman.core.tracking.tracks import Step

# A forecast is followed this long after its fix. Then the device is held where it was last seen.
PROJECT_FOR_S = 5.0
# Being inside a zone is judged on measured positions, carried on just enough to bridge one fix.
_BRIDGE_S = 1.5
MOVING_MPS = 0.5
_ASSUMED_ACCURACY_M = 2.0
_MAX_REACH_M = 600.0
_LAG_RESOLUTION_S = 0.02

# The first axis of a curve. On the second, the best path comes first, with the whole mixture's
# error about it; the weighted paths follow. The third runs from the fix to the last horizon.
POSITION, VARIANCE, STRETCH = range(3)
BEST = 0

Box = Sequence[float]


class TrackForecast(Struct, eq=False, kw_only=True, gc=False):
    step: Step
    device: int
    time_s: float
    curve: Points  # [3, 1 + paths, 1 + horizon_steps]
    weights: Floats
    best_path: list[complex]  # from the fix on
    velocity: complex  # over the last three steps
    speed_mps: float
    position_variance_m2: float
    final_variance_m2: float  # how uncertain the far end of the forecast is
    box: Box  # west, south, east and north of all that the forecast could reach
    noise_scale: float  # the share of the allowances for GPS noise that its fix needs

    def position_at(self, time_s: float) -> complex:
        """Where the device was at a time close to its fix, whatever the forecaster thinks."""
        lag_s = time_s - self.time_s
        here = self.best_path[0]
        if lag_s == 0 or lag_s > PROJECT_FOR_S:
            return here
        if lag_s < 0:
            return here + self.step.velocity * max(lag_s, -self.step.interval_s)
        return here + self.velocity * (lag_s if lag_s < _BRIDGE_S else _BRIDGE_S)


class ForecastMaker:
    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster
        lags_s = np.arange(0, PROJECT_FOR_S + _LAG_RESOLUTION_S / 2, _LAG_RESOLUTION_S)
        held = np.zeros((forecaster.horizon_steps + 1,) * 2)
        held[0] = 1
        self._shifts = np.array([*map(self._shift_matrix, lags_s), held], complex)

    def make(self, steps: list[Step], histories: Histories) -> list[TrackForecast]:
        forecaster = self.forecaster
        forecasts = forecast_any_age(forecaster, histories)
        count, paths, horizons = forecasts.paths.shape
        curves = np.zeros((count, 3, 1 + paths, 1 + horizons), complex)
        here = histories.positions[:, -1]
        curves[:, POSITION, :, 0] = here[:, None]
        curves[:, POSITION, BEST, 1:] = forecasts.best
        curves[:, POSITION, 1:, 1:] = forecasts.paths
        curves[:, VARIANCE, 1:, 1:] = forecasts.variance_m2
        curves[:, STRETCH, 1:, 1:] = forecasts.stretch_m2
        apart = forecasts.paths - forecasts.best[:, None]
        weights = forecasts.weights[:, None]
        variance_m2 = weights @ (forecasts.variance_m2 + (apart.real**2 + apart.imag**2) / 2)
        curves[:, VARIANCE, :1, 1:] = variance_m2
        curves[:, STRETCH, :1, 1:] = weights @ (forecasts.stretch_m2 + apart**2 / 2)
        velocity = recent_velocity(histories, forecaster.step_s)
        return _described(steps, curves, forecasts.weights, velocity)

    def standing(self, step: Step) -> TrackForecast:
        """The forecast for something that will stay where its fix is."""
        paths = self.forecaster.path_count
        curves = np.zeros((1, 3, 1 + paths, 1 + self.forecaster.horizon_steps), complex)
        curves[:, POSITION] = step.fix.position
        return _described([step], curves, np.full((1, paths), 1 / paths), np.zeros(1, complex))[0]

    def seen_later(self, curves: Points, lags_s: list[float]) -> Points:
        """Each curve as it runs on from `lag_s` after its fix."""
        held = len(self._shifts) - 1
        shifts = self._shifts[[min(round(lag_s / _LAG_RESOLUTION_S), held) for lag_s in lags_s]]
        return (curves.reshape(len(curves), -1, curves.shape[-1]) @ shifts).reshape(curves.shape)

    def _shift_matrix(self, lag_s: float) -> Floats:
        """Linear interpolation as a matrix. Past the horizon, the last step is continued."""
        horizon_steps = self.forecaster.horizon_steps
        columns = np.arange(horizon_steps + 1)
        wanted = columns + lag_s / self.forecaster.step_s
        before = np.minimum(wanted.astype(int), horizon_steps - 1)
        matrix = np.zeros((horizon_steps + 1, horizon_steps + 1))
        matrix[before, columns] = 1 - (wanted - before)
        matrix[before + 1, columns] = wanted - before
        return matrix


def _described(
    steps: list[Step], curves: Points, weights: Floats, velocity: Points
) -> list[TrackForecast]:
    stepped, reported_mps, accuracy_m = np.array(
        [
            (s.velocity * s.interval_s, 0 if s.interval_s else s.fix.speed_mps, s.fix.accuracy_m)
            for s in steps
        ]
    ).T
    # A first fix has no step behind it, but may report its own speed.
    speed_mps = np.where(reported_mps.real > 0, reported_mps.real, np.abs(velocity))
    accuracy_m = np.where(accuracy_m.real > 0, accuracy_m.real, _ASSUMED_ACCURACY_M)
    position_variance_m2 = (accuracy_m / ACCURACY_PER_SIGMA) ** 2
    final_variance_m2, best = curves[:, VARIANCE, BEST, -1].real, curves[:, POSITION, BEST]
    boxes = _boxes(best, stepped, 2 * np.sqrt(final_variance_m2 + position_variance_m2))
    columns = best, velocity, speed_mps, accuracy_m, position_variance_m2, final_variance_m2, boxes
    rows = zip(steps, curves, weights, *(column.tolist() for column in columns), strict=True)
    return [
        TrackForecast(
            step=step,
            device=step.fix.device,
            time_s=step.fix.time_s,
            curve=curve,
            weights=own_weights,
            best_path=path,
            velocity=own_velocity,
            speed_mps=mps,
            position_variance_m2=now_m2,
            final_variance_m2=end_m2,
            box=box,
            noise_scale=step.profile.noise_scale(accuracy),
        )
        for step, curve, own_weights, path, own_velocity, mps, accuracy, now_m2, end_m2, box in rows
    ]


def _boxes(best: Points, stepped: Points, pad_m: Floats) -> Floats:
    """Around the fix before, and the best path."""
    here = best[:, :1]
    reach = np.concatenate([best - here, -stepped[:, None]], axis=1)
    sides = reach.view(float).reshape(len(best), -1, 2)
    low = np.maximum(sides.min(axis=1) - pad_m[:, None], -_MAX_REACH_M)
    high = np.minimum(sides.max(axis=1) + pad_m[:, None], _MAX_REACH_M)
    origin = to_xy(here[:, 0])
    return np.concatenate([origin + low, origin + high], axis=1)
