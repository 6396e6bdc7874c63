"""An outside forecaster: `banksman evaluate TRACKS --model damped_velocity:DampedVelocity`."""

import numpy as np

from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories


class DampedVelocity(Forecaster):
    """Carries on from the last two seconds, losing 3% of its speed each second."""

    name = "damped-velocity"
    history_steps = 3
    min_history_s = 2.0

    def forecast(self, histories: Histories) -> Forecasts:
        positions = histories.positions  # [tracks, 3], metres east + 1j * metres north
        velocity = (positions[:, -1] - positions[:, 0]) / 2
        seconds_covered = np.cumsum(0.97**self.horizons_s)
        return Forecasts.single(positions[:, -1:] + velocity[:, None] * seconds_covered)
