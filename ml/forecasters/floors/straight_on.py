"""The floor's forecasters that need no training."""

import numpy as np

from banksman.ml.arrays import Floats, Points
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories
from banksman.ml.reports import ACCURACY_PER_SIGMA, FEED_ACCURACY_M

# However well a routine is known, going straight on keeps this much weight. It is enough to warn
# the one worker who leaves the routine.
STRAIGHT_ON_SHARE = 0.25
_STEPS_BACK = np.arange(1, 8)
_VELOCITY_WEIGHTS = np.array([0.3, 0.2, 0.1, 0, 0, 0, 0])
# Jitter alone seldom puts a fix further than this from any of the last few.
_MOVING_BEYOND_ACCURACIES = 4.5
_STANDING_STRAY_MPS = 0.04
_STRAY_SHARE = 0.15


class FloorForecaster(Forecaster):
    step_s = 0.4
    history_steps = 8
    horizon_steps = 12
    min_history_s = 0.35


class LastStep(FloorForecaster):
    """Constant velocity as pedestrian research defines it: from the last two points."""

    name = "last-step"

    def forecast(self, histories: Histories) -> Forecasts:
        velocity = (histories.positions[:, -1] - histories.positions[:, -2]) / self.step_s
        return _at_velocity(histories, velocity, self.horizons_s)


class SmoothedVelocity(FloorForecaster):
    """The default on a floor. Jitter does not send someone who stands still walking off."""

    name = "smoothed-velocity"

    def forecast(self, histories: Histories) -> Forecasts:
        return straight_on(histories, self)


def straight_on(histories: Histories, timing: Forecaster) -> Forecasts:
    latest = histories.positions[:, :-9:-1]
    moved = latest[:, :1] - latest[:, 1:]
    weights = _VELOCITY_WEIGHTS[: moved.shape[1]]
    spans_s = np.minimum(histories.known_s[:, None], timing.step_s * _STEPS_BACK[: len(weights)])
    velocity = moved @ weights / np.maximum(spans_s @ weights, timing.step_s / 10)
    jitter_m = _MOVING_BEYOND_ACCURACIES * _accuracy_m(histories)
    evidence = np.minimum(np.abs(moved).max(axis=1) / jitter_m, 10) ** 10
    return _at_velocity(histories, velocity * evidence / (1 + evidence), timing.horizons_s)


def with_straight_on(
    best: Points, variance_m2: Floats, stretch_m2: Points, plain: Forecasts
) -> Forecasts:
    """A learnt path as the best forecast, with the plain one beside it."""
    return Forecasts(
        best,
        np.concatenate([best[:, None], plain.paths], axis=1),
        plain.weights * [1 - STRAIGHT_ON_SHARE, STRAIGHT_ON_SHARE],
        np.concatenate([variance_m2[:, None], plain.variance_m2], axis=1),
        np.concatenate([stretch_m2[:, None], plain.stretch_m2], axis=1),
    )


def _at_velocity(histories: Histories, velocity: Points, horizons_s: Floats) -> Forecasts:
    """The spread grows with speed, so that standing beside a small zone is quiet."""
    path = histories.positions[:, -1:] + velocity[:, None] * horizons_s
    straying_mps = _STANDING_STRAY_MPS + _STRAY_SHARE * np.abs(velocity)
    noise_m = _accuracy_m(histories) / ACCURACY_PER_SIGMA
    return Forecasts.single(path, noise_m[:, None] + straying_mps[:, None] * horizons_s)


def _accuracy_m(histories: Histories) -> Floats:
    return np.where(histories.accuracy_m > 0, histories.accuracy_m, FEED_ACCURACY_M)
