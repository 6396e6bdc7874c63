"""Going straight on: the stand-in for tracks that are too young for their forecaster."""

import numpy as np

from banksman.core.geometry.arrays import Floats, Points
from banksman.core.tracking.fixes import ACCURACY_PER_SIGMA, FEED_ACCURACY_M
from banksman.core.tracking.forecaster import Forecaster, Forecasts, Histories

_WINDOW_STEPS = 3
_STEPS_BACK = np.arange(1, 8)
_VELOCITY_WEIGHTS = np.array([0.3, 0.2, 0.1, 0, 0, 0, 0])
# Jitter alone seldom puts a fix further than this from any of the last few.
_MOVING_BEYOND_ACCURACIES = 4.5
_STANDING_STRAY_MPS = 0.04
_STRAY_SHARE = 0.15


def recent_velocity(histories: Histories, step_s: float) -> Points:
    """Metres a second over the last three steps, or as much of them as is known."""
    steps = min(_WINDOW_STEPS, histories.positions.shape[1] - 1)
    moved = histories.positions[:, -1] - histories.positions[:, -1 - steps]
    return moved / np.maximum(np.minimum(histories.known_s, steps * step_s), step_s / 2)


def forecast_any_age(forecaster: Forecaster, histories: Histories) -> Forecasts:
    """The forecaster's paths, and constant velocity for the tracks that are too young for it."""
    ready = histories.known_s >= forecaster.min_history_s
    if ready.all():
        return forecaster.forecast(histories)
    stand_in = (straight_on if forecaster.is_for_floors else carry_on)(histories, forecaster)
    count = forecaster.path_count
    merged = Forecasts(
        stand_in.best,
        stand_in.paths.repeat(count, axis=1),
        stand_in.weights.repeat(count, axis=1) / count,
        stand_in.variance_m2.repeat(count, axis=1),
        stand_in.stretch_m2.repeat(count, axis=1),
    )
    if ready.any():
        for name, values in vars(forecaster.forecast(histories[ready])).items():
            getattr(merged, name)[ready] = values
    return merged


def carry_on(histories: Histories, timing: Forecaster) -> Forecasts:
    # A first fix has no step behind it, but may report its own speed and bearing.
    reported = np.nan_to_num(histories.speed_mps[:, -1] * histories.heading[:, -1])
    velocity = np.where(histories.known_s > 0, recent_velocity(histories, timing.step_s), reported)
    return Forecasts.single(histories.positions[:, -1:] + velocity[:, None] * timing.horizons_s)


def straight_on(histories: Histories, timing: Forecaster) -> Forecasts:
    latest = histories.positions[:, :-9:-1]
    moved = latest[:, :1] - latest[:, 1:]
    weights = _VELOCITY_WEIGHTS[: moved.shape[1]]
    spans_s = np.minimum(histories.known_s[:, None], timing.step_s * _STEPS_BACK[: len(weights)])
    velocity = moved @ weights / np.maximum(spans_s @ weights, timing.step_s / 10)
    jitter_m = _MOVING_BEYOND_ACCURACIES * _accuracy_m(histories)
    evidence = np.minimum(np.abs(moved).max(axis=1) / jitter_m, 10) ** 10
    return at_velocity(histories, velocity * evidence / (1 + evidence), timing.horizons_s)


def at_velocity(histories: Histories, velocity: Points, horizons_s: Floats) -> Forecasts:
    """The spread grows with speed, so that standing beside a small zone is quiet."""
    path = histories.positions[:, -1:] + velocity[:, None] * horizons_s
    straying_mps = _STANDING_STRAY_MPS + _STRAY_SHARE * np.abs(velocity)
    noise_m = _accuracy_m(histories) / ACCURACY_PER_SIGMA
    return Forecasts.single(path, noise_m[:, None] + straying_mps[:, None] * horizons_s)


def _accuracy_m(histories: Histories) -> Floats:
    return np.where(histories.accuracy_m > 0, histories.accuracy_m, FEED_ACCURACY_M)
