"""Where earlier tracks went from the same spot and heading."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from banksman.core.geometry.arrays import Flags, Floats, Integers, Points, unit
from banksman.ml.forecasters.interface import Histories

NEIGHBOURS = 16
# Beyond this, in the index's own metres, an earlier track says nothing about this one.
FAMILIAR_WITHIN_M = 20.0
MOVING_MPS = 0.4
# A turn of one radian counts as this many metres.
_HEADING_M = 10.0
_EARLIER_HEADING_M = 4.0
_KIND_M = 1000.0
_SOFTNESS_M = 3.0


class Precedents(NamedTuple):
    """For each track, its nearest earlier moments."""

    paths: Points  # [tracks, NEIGHBOURS, horizons], played on from this track's fix at its pace
    weights: Floats  # [tracks, NEIGHBOURS]
    distance_m: Floats  # [tracks, NEIGHBOURS]
    offset: Points  # [tracks], from the fix to where they were, on average
    pace_mps: Floats  # [tracks], theirs, on average


def pace_mps(histories: Histories) -> Floats:
    moved_m = np.abs(histories.positions[:, -1] - histories.positions[:, -7])
    return moved_m / np.clip(histories.known_s, 1, 6)


def keys_of(histories: Histories) -> Floats:
    positions = histories.positions
    parts = [
        positions[:, -1],
        _HEADING_M * unit(positions[:, -1] - positions[:, -4]),
        _EARLIER_HEADING_M * unit(positions[:, -4] - positions[:, -11]),
    ]
    return np.column_stack([np.array(parts).T.copy().view(float), _KIND_M * histories.is_machine])


class RouteIndex:
    """`onward` holds each moment's next ten positions, from where it was."""

    def __init__(self, keys: Floats, onward: Points, paces_mps: Floats) -> None:
        self.keys, self.onward, self.paces_mps = keys, onward, paces_mps
        self._tree = KDTree(keys)
        self._positions = keys[:, 0] + 1j * keys[:, 1]

    def take(self, rows: Flags | Integers) -> "RouteIndex":
        return RouteIndex(self.keys[rows], self.onward[rows], self.paces_mps[rows])

    def precedents(self, histories: Histories) -> Precedents:
        distance_m, rows = self._tree.query(
            keys_of(histories), NEIGHBOURS, distance_upper_bound=2 * FAMILIAR_WITHIN_M
        )
        distance_m = np.minimum(distance_m, 2 * FAMILIAR_WITHIN_M)
        rows = np.minimum(rows, len(self.keys) - 1)
        weights = np.exp((distance_m[:, :1] - distance_m) / _SOFTNESS_M)
        weights /= weights.sum(axis=1, keepdims=True)
        here, their_pace_mps = histories.positions[:, -1], self.paces_mps[rows]
        # Only part of the way: a pace measured over six seconds is noisy.
        quicker = np.sqrt(np.clip(pace_mps(histories)[:, None] / their_pace_mps, 0.25, 2.5))
        return Precedents(
            here[:, None, None] + quicker[..., None] * self.onward[rows],
            weights,
            distance_m,
            (weights * self._positions[rows]).sum(axis=1) - here,
            (weights * their_pace_mps).sum(axis=1),
        )
