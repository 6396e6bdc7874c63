"""How each device stands with each nearby hazard: now, and over its forecast."""

from typing import NamedTuple

import numpy as np

from banksman.core.alerting.proximity import MAX_GROWTH_M, Pair
from banksman.core.alerting.sweeps import extent_m
from banksman.core.geometry.arrays import Floats, Integers, Points
from banksman.core.site.zones import Distances, Zones
from banksman.core.tracking.forecasts import (
    BEST,
    MOVING_MPS,
    POSITION,
    PROJECT_FOR_S,
    STRETCH,
    VARIANCE,
    ForecastMaker,
)

# The points of a path: the fix before, the time compared, then the horizons.
BEFORE, NOW = range(2)
AHEAD = slice(NOW + 1, None)
# Over a longer gap, the straight line between two fixes is no longer the way that was taken.
_STRAIGHT_FOR_S = 10.0
_MIN_VARIANCE_M2 = 0.01
_UNSEEN_START_M = 5.0
_NOTICE_S, _MOST_NOTICE_M = 4.0, 12.0


class Encounters(NamedTuple):
    """A row for each pair. A clearance is the distance to the hazard zone, negative inside."""

    pairs: list[Pair]
    zones: Integers
    distances: Distances
    radius_m: Floats
    weights: Floats  # [pairs, paths]
    variance_m2: Floats  # [pairs, paths, horizons], across the edge of the zone

    @property
    def clearance_m(self) -> Floats:
        return self.distances.at_points_m[:, BEST, NOW] - self.radius_m

    @property
    def forecast_distance_m(self) -> Floats:
        """[pairs, horizons]: from the best forecast to the hazard's core (the paper's d1)."""
        return self.distances.at_points_m[:, BEST, AHEAD]


def measure_encounters(pairs: list[Pair], zones: Zones, maker: ForecastMaker) -> Encounters:
    """Compare each pair's forecasts at equal times, in the frame of the hazard.

    Against a machine, the less certain party brings all its paths, and the other its best one.
    """
    leads, lead_lags_s, measured = [], [], []
    carried, others, other_lags_s, signs = [], [], [], []
    for row, (_, subject, carrier, time_s, _, prompt) in enumerate(pairs):
        gap_s = prompt.step.interval_s if prompt else 0.0
        before_s = time_s - (gap_s if gap_s <= _STRAIGHT_FOR_S else 0.0)
        was_at, is_at = subject.position_at(before_s), subject.position_at(time_s)
        lead = subject
        if carrier is not None:
            was_at -= carrier.position_at(before_s)
            is_at -= carrier.position_at(time_s)
            other = carrier
            if carrier.final_variance_m2 > subject.final_variance_m2:
                lead, other = carrier, subject
            carried.append(row)
            others.append(other)
            other_lags_s.append(time_s - other.time_s)
            signs.append(1.0 if lead is subject else -1.0)
        leads.append(lead)
        lead_lags_s.append(time_s - lead.time_s)
        measured.append((was_at, is_at))

    curves = np.array([lead.curve for lead in leads])
    if any(lead_lags_s):
        curves = maker.seen_later(curves, lead_lags_s)
    if carried:
        best_only = np.array([other.curve[:, :1] for other in others])
        best_only = maker.seen_later(best_only, other_lags_s)
        best_only[:, POSITION] *= -1  # positions subtract, while their errors add
        relative = curves[carried] + best_only
        relative[:, POSITION] *= np.array(signs)[:, None, None]
        curves[carried] = relative

    paths: Points = np.empty((len(pairs), curves.shape[2], curves.shape[3] + 1), complex)
    paths[..., : NOW + 1] = np.array(measured)[:, None]
    paths[..., AHEAD] = curves[:, POSITION, :, 1:]
    indices = np.array([pair.zone for pair in pairs])
    distances = zones.measure(indices, paths)
    across = distances.away[:, 1:, AHEAD].conj()
    variance_m2 = (curves[:, VARIANCE, 1:, 1:] + curves[:, STRETCH, 1:, 1:] * across * across).real
    radius_m = zones.radius_m[indices]
    for row, pair in enumerate(pairs) if zones.bodies else ():
        # It is a machine's body, not its antenna, that goes over an edge.
        if (body := zones.bodies.get(pair.subject.device)) and pair.carrier is None:
            towards = -complex(distances.away[row, BEST, NOW])
            radius_m[row] += extent_m(pair.subject, body, pair.time_s, towards)
    return Encounters(
        pairs,
        indices,
        distances,
        radius_m,
        np.array([lead.weights for lead in leads]),
        np.maximum(variance_m2, _MIN_VARIANCE_M2),
    )


def growth_m(pair: Pair, has_body: bool = False) -> float:
    """How far a machine that fell silent on the move may have gone.

    A body's zone is too tight to give any notice by itself, so it gets the next seconds too,
    and room to set off if it stood.
    """
    carrier = pair.carrier
    if carrier is None or (silent_s := pair.time_s - carrier.time_s) <= PROJECT_FOR_S:
        return 0.0
    if carrier.speed_mps < MOVING_MPS:
        return _UNSEEN_START_M if has_body and carrier.step.fix.ignition != 0 else 0.0
    notice_m = min(carrier.speed_mps * _NOTICE_S, _MOST_NOTICE_M) if has_body else 0.0
    return min(carrier.speed_mps * silent_s, MAX_GROWTH_M) + notice_m


def moved_towards_hazard(distance_m: Floats, margin_m: Floats) -> Floats:
    """The paper's d2: the distance left once a forecast is moved up to the hazard, never past."""
    return np.maximum(distance_m - margin_m, np.minimum(distance_m, 0.0))
