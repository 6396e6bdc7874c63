"""Machines that their operators have left."""

import math
from collections.abc import Mapping

from banksman.core.tracking.forecasts import TrackForecast

# GPS drift alone seldom gives a speed this high, or a distance this long.
_STARTING_MPS = 1.0
_GONE_M = 15.0
_ARMED_FOR_S = 60.0
# Fixes from the operator's phone can still be on their way when the machine is left.
_SETTLE_S = 3.0


class Parking:
    def __init__(self) -> None:
        self.driven_off: list[int] = []
        self._since_s: dict[int, float] = {}
        self._spots: dict[int, complex] = {}
        self._stirred_s: dict[int, float] = {}

    def configure(
        self, since_s: Mapping[int, float], forecasts: Mapping[int, TrackForecast]
    ) -> None:
        self._spots = {
            m: spot for m, spot in self._spots.items() if since_s.get(m) == self._since_s.get(m)
        }
        self._since_s = dict(since_s)
        for device, forecast in forecasts.items():
            forecast.is_pinned = device in since_s
            forecast.is_idle &= forecast.is_pinned

    def observe(self, forecast: TrackForecast) -> None:
        """A parked machine re-arms at its first stir, and for good once it has driven off."""
        machine = forecast.device
        since_s = self._since_s.get(machine)
        if since_s is None:
            return
        forecast.is_pinned = True
        if forecast.time_s < since_s + _SETTLE_S:
            return
        here = forecast.best_path[0]
        if abs(here - self._spots.setdefault(machine, here)) > _GONE_M:
            del self._since_s[machine], self._spots[machine]
            self.driven_off.append(machine)
            forecast.is_pinned = False
            return
        if forecast.speed_mps >= _STARTING_MPS or forecast.step.fix.speed_mps >= _STARTING_MPS:
            self._stirred_s[machine] = forecast.time_s
        is_still = forecast.time_s - self._stirred_s.get(machine, -math.inf) > _ARMED_FOR_S
        forecast.is_idle = forecast.is_pinned = is_still
