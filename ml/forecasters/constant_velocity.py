"""The simplest baseline, and the stand-in for tracks too young for another forecaster."""

import numpy as np

from banksman.ml.arrays import Points
from banksman.ml.forecasters.floors.straight_on import straight_on
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories

_WINDOW_STEPS = 3


class ConstantVelocity(Forecaster):
    """Carries on at the mean velocity of the last three seconds."""

    name = "constant-velocity"
    history_steps = 4

    def forecast(self, histories: Histories) -> Forecasts:
        return _carry_on(histories, self)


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
    stand_in = (straight_on if forecaster.is_for_floors else _carry_on)(histories, forecaster)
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


def _carry_on(histories: Histories, timing: Forecaster) -> Forecasts:
    # A first fix has no step behind it, but may report its own speed and bearing.
    reported = np.nan_to_num(histories.speed_mps[:, -1] * histories.heading[:, -1])
    velocity = np.where(histories.known_s > 0, recent_velocity(histories, timing.step_s), reported)
    return Forecasts.single(histories.positions[:, -1:] + velocity[:, None] * timing.horizons_s)
