"""The floor's forecasters that need no training."""

import numpy as np

from banksman.core.geometry.arrays import Floats, Points
from banksman.core.tracking.dead_reckoning import at_velocity, straight_on
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories

# However well a routine is known, going straight on keeps this much weight. It is enough to warn
# the one worker who leaves the routine.
STRAIGHT_ON_SHARE = 0.25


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
        return at_velocity(histories, velocity, self.horizons_s)


class SmoothedVelocity(FloorForecaster):
    """The default on a floor. Jitter does not send someone who stands still walking off."""

    name = "smoothed-velocity"

    def forecast(self, histories: Histories) -> Forecasts:
        return straight_on(histories, self)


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
