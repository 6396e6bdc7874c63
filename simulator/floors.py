"""True paths on a factory floor: a worker on an assembly line, and workers who cross a hall."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from itertools import count, cycle

import numpy as np
import shapely

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Points
from banksman.simulator.motion import drift, white_noise
from banksman.simulator.scenario import Crossing, Line, as_points

_STANDING_WITHIN_M = 0.03
_SWAY_M = 0.01
_BODY_RADIUS_M = 0.3
_ARRIVED_WITHIN_M = 0.2
_ORCA_STEP_S = 0.05
_LONGEST_CROSSING_S = 30.0
_BETWEEN_CROSSINGS_S = 4.0

# A track's name, the number of its first sample, and its positions from then on.
Walk = tuple[str, int, Points]


def work_the_line(line: Line, rate_hz: float, samples: int, rng: np.random.Generator) -> Walk:
    """From bench to bench in turn. No two stops or moves take quite the same time."""

    def lasting(usual_s: float) -> int:
        return max(1, round(rate_hz * usual_s * rng.lognormal(0, line.timing_spread)))

    benches = cycle(as_points(line.benches))
    path = [next(benches)]
    while len(path) < samples:
        path += [path[-1]] * lasting(line.stop_s)
        move = next(benches) + _STANDING_WITHIN_M * white_noise(rng, 1)[0] - path[-1]
        done = np.linspace(0, 1, lasting(abs(move) / line.speed_mps) + 1)[1:]
        # The least-jerk profile, which people follow from rest to rest.
        path += list(path[-1] + move * done**3 * (10 - 15 * done + 6 * done**2))
    return "worker", 0, path[:samples] + _SWAY_M * drift(rng, samples, rate_hz)


def cross_the_hall(
    crossing: Crossing,
    obstacles: Sequence[shapely.Geometry],
    rate_hz: float,
    samples: int,
    rng: np.random.Generator,
) -> Iterator[Walk]:
    """Group after group walks to the far side of a ring, avoiding each other by ORCA."""
    if find_spec("pyrvo") is None:
        raise InputError("a crossing scene needs pyrvo: install the `orca` extra")
    first, numbers = 0, count(1)
    while first < samples:
        starts = _spaced_on_ring(crossing, obstacles, rng)
        paths = _orca(starts, -starts + 0.5 * white_noise(rng, len(starts)), obstacles, crossing)
        for path in paths:
            time_s = _ORCA_STEP_S * np.arange(len(path))
            sampled = np.interp(np.arange(0, time_s[-1] + 1e-6, 1 / rate_hz), time_s, path)
            yield f"worker-{next(numbers)}", first, sampled[: samples - first]
        first += round(rate_hz * (_ORCA_STEP_S * max(map(len, paths)) + _BETWEEN_CROSSINGS_S))


def _spaced_on_ring(
    crossing: Crossing, obstacles: Sequence[shapely.Geometry], rng: np.random.Generator
) -> Points:
    blocked = shapely.union_all(obstacles).buffer(2 * _BODY_RADIUS_M)
    starts: list[complex] = []
    for at in crossing.ring_m * np.exp(2j * np.pi * rng.random(100 * crossing.workers)):
        is_free = not shapely.contains_xy(blocked, [at.real, -at.real], [at.imag, -at.imag]).any()
        if is_free and all(abs(at - other) > 3 * _BODY_RADIUS_M for other in starts):
            starts.append(at)
        if len(starts) == crossing.workers:
            return np.array(starts)
    raise InputError("crossing: the ring has no room for that many workers")


def _orca(
    starts: Points, goals: Points, obstacles: Sequence[shapely.Geometry], crossing: Crossing
) -> list[list[complex]]:
    from pyrvo import RVOSimulator

    # Who is heeded (within 10 m, the nearest ten), and how far ahead people and obstacles are.
    hall = RVOSimulator(_ORCA_STEP_S, 10.0, 10, 5.0, 5.0, _BODY_RADIUS_M, crossing.speed_mps)
    for ring in shapely.get_exterior_ring(shapely.orient_polygons(shapely.get_parts(obstacles))):
        hall.add_obstacle(list(ring.coords)[:-1])
    hall.process_obstacles()
    paths = [[complex(start)] for start in starts]
    walking = {hall.add_agent((start.real, start.imag)) for start in starts}
    while walking and hall.get_global_time() < _LONGEST_CROSSING_S:
        for agent in walking:
            left = goals[agent] - paths[agent][-1]
            wish = left * min(crossing.speed_mps / abs(left), 2.0)
            hall.set_agent_pref_velocity(agent, (wish.real, wish.imag))
        hall.do_step()
        for agent in sorted(walking):
            at = hall.get_agent_position(agent)
            paths[agent].append(complex(at.x, at.y))
            if abs(goals[agent] - paths[agent][-1]) < _ARRIVED_WITHIN_M:
                walking.remove(agent)
                # Out of everyone's way, as its track has ended.
                hall.set_agent_position(agent, (1e4 * (agent + 1), 0.0))
    return paths
