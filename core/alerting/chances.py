"""The chance that a device enters a hazard zone."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from banksman.core.alerting.encounters import AHEAD, NOW, Encounters
from banksman.core.geometry.arrays import Floats, Integers

# GPS noise alone gives everyone a risk factor of about this share of the forecast's spread, which
# the spread already allows for. Taking it back leaves the chances right for a usual worker.
# Both numbers were fitted on training sources, each forecast by a model that had not seen it.
_USUAL_RISK_SIGMAS = 0.4
_CONFIDENCE = 0.92


class Chances(NamedTuple):
    by_horizon: Floats  # [pairs, horizons]: that the fixes will have entered by then
    with_position_error: Floats  # [pairs]: that the device itself enters, by its last step


def entry_chances(
    encounters: Encounters, margin_m: Floats, position_error_m: Floats, last_steps: Integers
) -> Chances:
    """Each path counts by its weight, and by its likeliest moment of being inside.

    `margin_m` [pairs, horizons] is the risk factor, which moves every path towards the hazard.
    """
    points_m = encounters.distances.at_points_m
    along_m = encounters.distances.along_segments_m[..., NOW:]
    # A segment that only leads away is judged by its end: its start belongs to the one before.
    closest_m = np.where(along_m < points_m[..., NOW:-1] - 1e-6, along_m, points_m[..., AHEAD])
    depth_m = (encounters.radius_m[:, None] + margin_m)[:, None] - closest_m[:, 1:]
    deepest = np.maximum.accumulate(depth_m / np.sqrt(encounters.variance_m2), axis=-1)
    by_horizon = (encounters.weights[:, None] @ ndtr(_CONFIDENCE * deepest - _USUAL_RISK_SIGMAS))[
        :, 0
    ]

    too_late = np.where(np.arange(margin_m.shape[1]) > last_steps[:, None], np.inf, 0.0)
    spread_m = np.sqrt(encounters.variance_m2 + (position_error_m**2)[:, None, None])
    inside_by_then = ndtr((depth_m / spread_m - too_late[:, None]).max(axis=-1))
    # Position error drifts too slowly to cause an entry. It may mean that one has already
    # happened, but a warning is no use then, and would never stop for someone standing near.
    already = ndtr(-encounters.clearance_m / position_error_m)
    entering = ((encounters.weights * inside_by_then).sum(axis=1) - already) / np.maximum(
        1 - already, 0.05
    )
    return Chances(by_horizon, entering)
