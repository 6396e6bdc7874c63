"""Machines that their operators have left."""

import math
from collections.abc import Mapping

from banksman.core.tracking.forecasts import Outlook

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

    def configure(self, since_s: Mapping[int, float], outlooks: Mapping[int, Outlook]) -> None:
        self._spots = {
            m: spot for m, spot in self._spots.items() if since_s.get(m) == self._since_s.get(m)
        }
        self._since_s = dict(since_s)
        for device, outlook in outlooks.items():
            outlook.is_pinned = device in since_s
            outlook.is_idle &= outlook.is_pinned

    def observe(self, outlook: Outlook) -> None:
        """A parked machine re-arms at its first stir, and for good once it has driven off."""
        machine = outlook.device
        since_s = self._since_s.get(machine)
        if since_s is None:
            return
        outlook.is_pinned = True
        if outlook.time_s < since_s + _SETTLE_S:
            return
        here = outlook.best_path[0]
        if abs(here - self._spots.setdefault(machine, here)) > _GONE_M:
            del self._since_s[machine], self._spots[machine]
            self.driven_off.append(machine)
            outlook.is_pinned = False
            return
        if outlook.speed_mps >= _STARTING_MPS or outlook.step.fix.speed_mps >= _STARTING_MPS:
            self._stirred_s[machine] = outlook.time_s
        is_still = outlook.time_s - self._stirred_s.get(machine, -math.inf) > _ARMED_FOR_S
        outlook.is_idle = outlook.is_pinned = is_still
