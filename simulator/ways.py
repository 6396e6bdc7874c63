"""The ways across a site: by its walkways, or straight across and round what is in the way."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from banksman.core.geometry.arrays import Points, from_xy, to_xy
from banksman.core.site.hazards import Hazard
from banksman.simulator.scenario import Corners, as_points


class Ways:
    """Walkways join where they share a corner."""

    def __init__(self, walkways: Sequence[Corners], hazards: Sequence[Hazard]) -> None:
        self._hazards = [hazard for hazard in hazards if hazard.concerns("worker")]
        corners = sorted({corner for walkway in walkways for corner in walkway})
        self._corners = as_points(corners) if corners else np.empty(0, complex)
        lengths_m = np.zeros((len(corners), len(corners)))
        for walkway in walkways:
            for a, b in pairwise(map(corners.index, walkway)):
                lengths_m[a, b] = abs(self._corners[a] - self._corners[b])
        if corners:
            _, self._previous = shortest_path(lengths_m, directed=False, return_predecessors=True)

    def by_walkway(self, start: complex, end: complex) -> Points | None:
        """None where no walkway joins the two."""
        if not len(self._corners):
            return None
        first, last = (int(np.abs(self._corners - point).argmin()) for point in (start, end))
        stops = [last]
        while stops[-1] != first and stops[-1] >= 0:
            stops.append(self._previous[first, stops[-1]])
        if first == last or stops[-1] < 0:
            return None
        return np.array([start, *self._corners[stops[::-1]], end])

    def straight_across(self, start: complex, end: complex, berth_m: float) -> Points:
        """The short way, `berth_m` clear of each hazard zone; below zero it cuts their corners."""
        corners = np.array([start, end])
        for hazard in self._hazards:
            avoided = hazard.core.buffer(hazard.radius_m + berth_m, quad_segs=4).convex_hull
            legs = [_around(a, b, avoided)[1:] for a, b in pairwise(corners)]
            corners = np.concatenate([corners[:1], *legs])
        return corners


def _around(start: complex, end: complex, avoided: shapely.Geometry) -> Points:
    direct = np.array([start, end])
    line = shapely.LineString(to_xy(direct))
    if not line.intersects(avoided) or line.boundary.intersects(avoided):
        return direct
    ring = from_xy(shapely.get_coordinates(shapely.union(line, avoided).convex_hull))[:-1]
    ring = np.roll(ring, -int(np.abs(ring - start).argmin()))
    far = int(np.abs(ring - end).argmin())
    sides = [np.array([start, *ring[1:far], end]), np.array([start, *ring[:far:-1], end])]
    return min(sides, key=lambda side: np.abs(np.diff(side)).sum())
