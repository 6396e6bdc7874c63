"""Machines: they drive their routes, stop, and reverse."""

import cmath
import math

import numpy as np

from banksman.core.geometry.arrays import Flags, Points, unit
from banksman.simulator.motion import travel, white_noise
from banksman.simulator.scenario import Fleet, as_points

_ACCELERATION_MPS2 = 0.7
_ROUNDING_M = 3.0
_REVERSING_MPS = 1.2
# No driver takes quite the same line twice.
_LINE_SPREAD_M = 0.6
_TURNS_RAD_PER_S = math.radians(35)
_FORWARD_FROM_MPS = 2.5


def drive(fleet: Fleet, member: int, duration_s: int, rng: np.random.Generator) -> Points:
    """True positions, one a second. A fleet's members start spread out over its round."""
    route = as_points(fleet.route)
    if fleet.pattern == "loop":
        route = np.append(route, route[0])
    round_s = 2 * np.abs(np.diff(route)).sum() / fleet.speed_mps + sum(fleet.stop_s)
    head_start_s = round(round_s * member / fleet.count / (2 if fleet.pattern == "loop" else 1))
    legs, seconds = [route[:1]], 0
    while seconds < head_start_s + duration_s:
        corners = route + _LINE_SPREAD_M * white_noise(rng, len(route))
        corners[0] = legs[-1][-1]
        trip = [travel(corners, fleet.speed_mps, _ACCELERATION_MPS2, _ROUNDING_M, rng)]
        if fleet.reverse_m:
            backwards = unit(route[-2:-1] - route[-1:]) * np.exp(1j * rng.uniform(-0.7, 0.7))
            bay = np.append(corners[-1], corners[-1] + fleet.reverse_m * backwards)
            trip += [
                np.full(2, corners[-1]),
                travel(bay, _REVERSING_MPS, _ACCELERATION_MPS2, 0.5, rng),
            ]
        trip.append(
            np.full(1 + round(rng.uniform(min(fleet.stop_s), max(fleet.stop_s))), trip[-1][-1])
        )
        legs += trip
        seconds += sum(map(len, trip))
        if fleet.pattern == "shuttle":
            route = route[::-1]
    return np.concatenate(legs)[head_start_s : head_start_s + duration_s]


def attitude(path: Points) -> tuple[Points, Flags]:
    """Which way the body faces at each second, and whether it is reversing."""
    steps = np.diff(path, prepend=path[0])
    moves = steps[np.abs(steps) > 0.05]
    facing, facings = complex(unit(moves[:1])[0]) if len(moves) else 1 + 0j, []
    for step in steps.tolist():
        if abs(step) > 0.05:
            is_backwards = (step / facing).real < 0
            if is_backwards and abs(step) >= _FORWARD_FROM_MPS:
                facing, is_backwards = -facing, False
            turn_rad = cmath.phase((-step if is_backwards else step) / facing)
            facing *= cmath.exp(1j * min(max(turn_rad, -_TURNS_RAD_PER_S), _TURNS_RAD_PER_S))
        facings.append(facing)
    return np.array(facings), (steps / facings).real < -0.05
