"""Rashid and Behzadan's risk factor: how much nearer to hazards a worker goes than forecast."""

import cmath
import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from banksman.core.device import Device
from banksman.core.tracking.forecaster import Forecaster
from banksman.core.tracking.forecasts import TrackForecast

Margins = tuple[float, ...]


class RiskSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """How k becomes μ. `constant` ignores k and uses `constant_m`: it is the control."""

    weighting: Literal["recency", "latest", "constant"] = "recency"
    # In seconds of moving inside buffer zones, so a night at home forgets nothing.
    half_life_s: Annotated[float, Meta(gt=0)] = 60.0
    cap_m: Annotated[float, Meta(ge=0, le=10)] = 5.0
    constant_m: tuple[Annotated[float, Meta(ge=0)], ...] = ()  # by horizon; zero where left out


NO_RISK_FACTOR = RiskSettings(weighting="constant")


class RiskStep(NamedTuple):
    """One update of a worker's risk factor. m and k are NaN at horizons that had no forecast."""

    device: int
    hazard: int
    time_s: float
    alpha: float
    m: Margins
    k: Margins
    mu: Margins


def angular_factor(step: complex, towards_hazard: complex) -> float:
    """α: 1 for a step straight at the hazard, 0 for one straight away."""
    return 1 - abs(cmath.phase(step * towards_hazard.conjugate())) / math.pi


class RiskFactors:
    """μ for each worker and horizon, in metres."""

    def __init__(
        self, settings: RiskSettings, forecaster: Forecaster, devices: Mapping[int, Device]
    ) -> None:
        self._settings = settings
        self._step_s = forecaster.step_s
        self._horizons = forecaster.horizon_steps
        self._initial = self._fitted(
            settings.constant_m if settings.weighting == "constant" else ()
        )
        self.learns = settings.weighting != "constant"
        self._devices = devices

    def mu(self, device: int) -> Margins:
        return self._devices[device].risk_factor_m or self._initial

    def restore(self, device: int, mu: Sequence[float]) -> None:
        self._devices[device].risk_factor_m = self._fitted(mu)

    def remember(self, forecast: TrackForecast) -> None:
        """Keep a forecast until the last time that it speaks of."""
        made = self._devices[forecast.device].past_forecasts
        made.append((forecast.time_s, forecast.best_path))
        while forecast.time_s - made[0][0] > (self._horizons + 0.5) * self._step_s:
            made.popleft()

    def forecasts_of(self, forecast: TrackForecast) -> list[complex | None]:
        """Where the worker was expected to be at this fix, by the forecast at each horizon."""
        expected: list[complex | None] = [None] * self._horizons
        for made_s, path in self._devices[forecast.device].past_forecasts:
            steps = (forecast.time_s - made_s) / self._step_s
            horizon = round(steps)
            if 1 <= horizon <= self._horizons:
                last_step = path[horizon] - path[horizon - 1]
                expected[horizon - 1] = path[horizon] + (steps - horizon) * last_step
        return expected

    def update(
        self,
        forecast: TrackForecast,
        hazard: int,
        alpha: float,
        actual_m: float,
        forecast_m: Sequence[float],
    ) -> RiskStep:
        """Eq. 3, from the actual and the forecast distances to the hazard (d and d1)."""
        settings, device = self._settings, forecast.device
        exposure_s = min(forecast.step.interval_s, self._step_s)
        weight = 1 - 0.5 ** (exposure_s / settings.half_life_s)
        if settings.weighting == "latest":
            weight = 1.0
        m = tuple([0.0 if d1 < actual_m else d1 - actual_m for d1 in forecast_m])
        k = tuple([alpha * each for each in m])
        self._devices[device].risk_factor_m = mu = tuple(
            [
                old if math.isnan(new) else min(old + weight * (new - old), settings.cap_m)
                for old, new in zip(self.mu(device), k, strict=True)
            ]
        )
        return RiskStep(device, hazard, forecast.time_s, alpha, m, k, mu)

    def _fitted(self, mu: Sequence[float]) -> Margins:
        return (*mu, *[0.0] * self._horizons)[: self._horizons]
