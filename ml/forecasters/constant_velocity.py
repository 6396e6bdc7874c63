"""The simplest baseline."""

from banksman.core.tracking.dead_reckoning import carry_on
from banksman.ml.forecasters.interface import Forecaster, Forecasts, Histories


class ConstantVelocity(Forecaster):
    """Carries on at the mean velocity of the last three seconds."""

    name = "constant-velocity"
    history_steps = 4

    def forecast(self, histories: Histories) -> Forecasts:
        return carry_on(histories, self)
