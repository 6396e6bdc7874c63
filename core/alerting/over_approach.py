"""OMRON's check: will a robot's planned path come too near to where someone is forecast to be?"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Points
from banksman.core.tracking.forecasts import POSITION, STRETCH, VARIANCE, TrackForecast

_EVERY_S = 0.04
_FORECAST_GOOD_FOR_S = 1.5
# Someone who has not been seen for longer could have walked any way, at ISO 13855's speed.
_WALKING_MPS = 1.6
_MOST_UNSEEN_M = 5.0


class Conflict(NamedTuple):
    """The first moment at which the robot is too near to one person."""

    time_s: float
    person_at: complex
    distance_m: float
    needed_m: float


def over_approaches(
    people: Iterable[TrackForecast],
    step_s: float,
    now_s: float,
    plan_s: Floats,
    plan: Points,
    separation_m: float,
    sigmas: float,
) -> list[Conflict]:
    """Earliest first. Each person follows their likeliest path, give or take `sigmas` of its error.

    The robot waits at its first point until that point's time.
    """
    time_s = np.union1d(np.arange(now_s, plan_s[-1], _EVERY_S), plan_s)
    robot, conflicts = np.interp(time_s, plan_s, plan), []
    for forecast in people:
        ahead_s, curve = time_s - forecast.time_s, forecast.curve[:, 1 + forecast.weights.argmax()]
        if now_s - forecast.time_s > _FORECAST_GOOD_FOR_S:
            person = np.full(len(time_s), forecast.best_path[0])
            margin_m = np.minimum(_WALKING_MPS * ahead_s, _MOST_UNSEEN_M)
        else:
            horizons_s = step_s * np.arange(curve.shape[1])
            person = np.interp(ahead_s, horizons_s, curve[POSITION])
            widest_m2 = np.interp(ahead_s, horizons_s, curve[VARIANCE].real + abs(curve[STRETCH]))
            margin_m = sigmas * np.sqrt(widest_m2 + forecast.position_variance_m2)
        distance_m, needed_m = np.abs(person - robot), separation_m + margin_m
        if (too_near := np.flatnonzero(distance_m < needed_m)).size:
            columns = time_s, person, distance_m, needed_m
            conflicts.append(Conflict(*(column[too_near[0]].item() for column in columns)))
    return sorted(conflicts, key=lambda conflict: conflict.time_s)
