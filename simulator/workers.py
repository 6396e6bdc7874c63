"""Workers: they go between work areas, stand a lot, cut corners, and differ in caution.

Nobody here hears a warning, so alerts never change what happens.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from banksman.core.geometry.arrays import Floats, Points
from banksman.simulator.motion import drift, travel
from banksman.simulator.scenario import Area, Crew, as_points
from banksman.simulator.ways import Ways

_ACCELERATION_MPS2 = 1.0
_ROUNDING_M = 0.8
_SWAY_M = 0.25
_STAY_IN_AREA_SHARE = 0.4
_SHORT_CUT_SHARE = 0.7  # of trips, for someone with no caution at all
_BERTH_M = (-4.0, 6.0)  # from no caution to full caution
_LOOK_AHEAD_S = 6
_LONGEST_WAIT_S = 60


@dataclass(frozen=True)
class Surroundings:
    areas: Mapping[str, Area]
    ways: Ways
    machines: Points  # [machines, seconds]
    machine_radius_m: Floats


class Worker:
    def __init__(self, crew: Crew, site: Surroundings, rng: np.random.Generator) -> None:
        self._crew, self._site, self._rng = crew, site, rng
        self._caution = rng.uniform(min(crew.caution), max(crew.caution))
        self._speed_mps = float(np.clip(rng.normal(1.35, 0.15), 0.9, 1.8))

    def positions(self, duration_s: int) -> Points:
        """True positions, one a second. A set walk ends when it is done."""
        if self._crew.walk:
            corners = as_points(self._crew.walk)
            path = np.append(corners[0], self._walk(corners))[:duration_s]
        else:
            path = self._work(duration_s)
        return path + _SWAY_M * drift(self._rng, len(path), 10.0)

    def _work(self, duration_s: int) -> Points:
        crew, rng = self._crew, self._rng
        area = crew.base or rng.choice(crew.areas)
        start_s = crew.shift_s[0] if crew.shift_s else 0
        legs = [np.full(start_s + rng.integers(1, 40), self._spot_in(area))]
        seconds = len(legs[0])
        while seconds < duration_s:
            rest_until_s = max(
                (end for start, end in crew.breaks_s if start <= seconds < end), default=0
            )
            others = [name for name in crew.areas if name != area]
            if rest_until_s and crew.base:
                area = crew.base
            elif others and (rng.random() > _STAY_IN_AREA_SHARE or area not in crew.areas):
                area = rng.choice(others)
            walk = self._walk(self._way(legs[-1][-1], self._spot_in(area)))
            trip = self._give_way(walk, seconds) if rng.random() < self._caution else walk
            still_s = len(walk) * crew.still_share / (1 - crew.still_share) * rng.gamma(2, 0.5)
            still_s = max(still_s, rest_until_s - seconds - len(walk))
            legs += [trip, np.full(max(1, round(still_s) - (len(trip) - len(walk))), trip[-1])]
            seconds += len(legs[-2]) + len(legs[-1])
        return np.concatenate(legs)[:duration_s]

    def _spot_in(self, name: str) -> complex:
        area = self._site.areas[name]
        share, turn = self._rng.random(2)
        return complex(*area.at) + area.radius_m * np.sqrt(share) * np.exp(2j * np.pi * turn)

    def _way(self, start: complex, end: complex) -> Points:
        takes_short_cut = self._rng.random() < _SHORT_CUT_SHARE * (1 - self._caution)
        walkway = None if takes_short_cut else self._site.ways.by_walkway(start, end)
        if walkway is not None:
            return walkway
        berth_m = np.interp(self._caution, [0, 1], _BERTH_M) + self._rng.normal(0, 1.5)
        return self._site.ways.straight_across(start, end, float(berth_m))

    def _walk(self, corners: Points) -> Points:
        return travel(corners, self._speed_mps, _ACCELERATION_MPS2, _ROUNDING_M, self._rng)

    def _give_way(self, walk: Points, start_s: int) -> Points:
        """Stop short of a machine's zone, and go on once it has passed."""
        machines, radius_m = self._site.machines, self._site.machine_radius_m
        if not len(machines):
            return walk
        waited_s = 0
        while waited_s < _LONGEST_WAIT_S:
            then = np.minimum(start_s + np.arange(len(walk)), machines.shape[1] - 1)
            too_near = (np.abs(machines[:, then] - walk) < radius_m[:, None]).any(axis=0)
            if not too_near.any():
                break
            stop = max(int(too_near.argmax()) - _LOOK_AHEAD_S, 0)
            walk = np.insert(walk, stop, np.full(_LOOK_AHEAD_S, walk[stop]))
            waited_s += _LOOK_AHEAD_S
        return walk
