"""What is expected of a device after each live fix, and that expectation seen at a later time."""

import math

import numpy as np
from msgspec import Struct

from banksman.core.geometry.arrays import Floats, Points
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
# Allowing for more error than this mostly adds false warnings.
_MOST_ERROR_M = 2.5
_MAX_REACH_M = 600.0
_LAG_RESOLUTION_S = 0.02

# The first axis of a curve. On the second, the best path comes first, with the whole mixture's
# error about it; the weighted paths follow. The third runs from the fix to the last horizon.
POSITION, VARIANCE, STRETCH = range(3)
BEST = 0

Box = tuple[float, float, float, float]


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
        if lag_s <= 0:
            return here + self.step.velocity * max(lag_s, -self.step.interval_s)
        if lag_s > PROJECT_FOR_S:
            return here
        return here + self.velocity * min(lag_s, _BRIDGE_S)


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

        rows = zip(
            steps,
            curves,
            forecasts.weights,
            curves[:, POSITION, BEST].tolist(),
            recent_velocity(histories, forecaster.step_s).tolist(),
            variance_m2[:, 0, -1].tolist(),
            strict=True,
        )
        return [_forecast(*row) for row in rows]

    def standing(self, step: Step) -> TrackForecast:
        """The forecast for something that will stay where its fix is."""
        paths, here = self.forecaster.path_count, step.fix.position
        curve = np.zeros((3, 1 + paths, 1 + self.forecaster.horizon_steps), complex)
        curve[POSITION] = here
        return _forecast(step, curve, np.full(paths, 1 / paths), [here] * curve.shape[2], 0j, 0.0)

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


def _forecast(
    step: Step,
    curve: Points,
    weights: Floats,
    best_path: list[complex],
    velocity: complex,
    final_variance_m2: float,
) -> TrackForecast:
    fix, speed_mps = step.fix, abs(velocity)
    if not step.interval_s and fix.speed_mps > 0:
        speed_mps = fix.speed_mps
    accuracy_m = _ASSUMED_ACCURACY_M if math.isnan(fix.accuracy_m) else fix.accuracy_m
    position_variance_m2 = min(accuracy_m / ACCURACY_PER_SIGMA, _MOST_ERROR_M) ** 2
    here, middle, end = best_path[0], best_path[len(best_path) // 2], best_path[-1]
    before = here - step.velocity * step.interval_s
    pad_m = 2 * math.sqrt(final_variance_m2 + position_variance_m2)
    east = (before.real, here.real, middle.real, end.real)
    north = (before.imag, here.imag, middle.imag, end.imag)
    box = (
        max(min(east) - pad_m, here.real - _MAX_REACH_M),
        max(min(north) - pad_m, here.imag - _MAX_REACH_M),
        min(max(east) + pad_m, here.real + _MAX_REACH_M),
        min(max(north) + pad_m, here.imag + _MAX_REACH_M),
    )
    return TrackForecast(
        step=step,
        device=fix.device,
        time_s=fix.time_s,
        curve=curve,
        weights=weights,
        best_path=best_path,
        velocity=velocity,
        speed_mps=speed_mps,
        position_variance_m2=position_variance_m2,
        final_variance_m2=final_variance_m2,
        box=box,
        noise_scale=step.profile.noise_scale(accuracy_m),
    )
