"""Distances from many paths to many hazards at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from banksman.core.geometry.arrays import Floats, Integers, Points, from_xy, unit
from banksman.core.site.hazards import Hazard

# With fewer edges a path than this, finding the near ones costs more than measuring them all.
_PRUNE_ABOVE_EDGES = 8
# Bounds the memory that very detailed outlines can take.
_EDGES_AT_ONCE = 20_000


class Distances(NamedTuple):
    """Distances to a hazard's core: negative inside a polygon."""

    at_points_m: Floats  # [pairs, paths, points]
    along_segments_m: Floats  # [pairs, paths, points - 1], the least on each segment
    away: Points  # [pairs, paths, points], the direction in which the distance grows


class Zones:
    """A site's hazards as flat arrays. A hazard is addressed by its place in the list."""

    def __init__(self, hazards: Sequence[Hazard]) -> None:
        self.hazards = list(hazards)
        self.ids = np.array([hazard.id for hazard in hazards], int)
        self.radius_m = np.array([hazard.reach_m for hazard in hazards], float)
        self.bodies = {h.carrier: h.body for h in hazards if h.body and h.carrier is not None}
        self.buffer_m = np.array([hazard.buffer_m for hazard in hazards], float)
        self.cores = np.array([hazard.core for hazard in hazards], object)
        shapely.prepare(self.cores)
        self._is_circle = shapely.get_type_id(self.cores) == shapely.GeometryType.POINT
        self._has_area = shapely.get_dimensions(self.cores) == 2
        edges = [_edges(core) for core in self.cores]
        self._edge_count = np.array([len(each) for each in edges], int)
        self._first_edge = np.cumsum(self._edge_count) - self._edge_count
        self._edge_starts, self._edge_ends = np.concatenate([np.empty((0, 2), complex), *edges]).T

    def measure(self, zones: Integers, paths: Points) -> Distances:
        """Measure `paths` [pairs, paths, points], each pair against its own hazard.

        The paths of one pair share their first point.
        """
        # Right for circles, and so cheap that it is not worth picking them out.
        offsets = paths - self._edge_starts[self._first_edge[zones], None, None]
        distances = Distances(np.abs(offsets), _closest_approach(offsets), unit(offsets))
        outlined = np.flatnonzero(~self._is_circle[zones])
        if len(outlined):
            pairs_at_once = max(1, _EDGES_AT_ONCE // int(self._edge_count[zones].max()))
            for start in range(0, len(outlined), pairs_at_once):
                some = outlined[start : start + pairs_at_once]
                measured = self._measure_outlines(zones[some], paths[some])
                for whole, part in zip(distances, measured, strict=True):
                    whole[some] = part
        return distances

    def _measure_outlines(self, zones: Integers, paths: Points) -> Distances:
        pair, edge = self._edges_in_reach(zones, paths)
        first_rows = np.searchsorted(pair, np.arange(len(zones)))
        starts, ends = self._edge_starts[edge, None, None], self._edge_ends[edge, None, None]
        points = paths[pair]
        from_start, from_end = points - starts, points - ends

        offsets = _offset_from_segment(from_start, ends - starts)
        to_edge_m = np.abs(offsets)
        at_points_m = np.minimum.reduceat(to_edge_m, first_rows)
        away = unit(np.add.reduceat(offsets * (to_edge_m == at_points_m[pair]), first_rows))

        steps = points[..., 1:] - points[..., :-1]
        side = _is_left(ends - starts, from_start)
        crosses = (side[..., 1:] != side[..., :-1]) & (
            _is_left(steps, from_start[..., :-1]) != _is_left(steps, from_end[..., :-1])
        )
        to_corner_m = np.minimum.reduceat(_closest_approach(from_start) * ~crosses, first_rows)

        # Each crossing of a polygon's outline leads in or out.
        inside = np.empty(paths.shape, bool)
        origins = paths[:, 0, :1]
        inside[..., 0] = shapely.contains_xy(self.cores[zones, None], origins.real, origins.imag)
        inside[..., 1:] = np.logical_xor.reduceat(crosses, first_rows)
        inside = np.logical_xor.accumulate(inside, axis=-1) & self._has_area[zones, None, None]
        sign = np.where(inside, -1.0, 1.0)
        at_points_m *= sign
        at_ends_m = np.minimum(at_points_m[..., 1:], at_points_m[..., :-1])
        return Distances(at_points_m, np.minimum(at_ends_m, to_corner_m), away * sign)

    def _edges_in_reach(self, zones: Integers, paths: Points) -> tuple[Integers, Integers]:
        """A row for each pair and each edge that could be the nearest to one of its points."""
        counts = self._edge_count[zones]
        first_rows = np.cumsum(counts) - counts
        pair = np.repeat(np.arange(len(zones)), counts)
        edge = np.arange(len(pair)) + (self._first_edge[zones] - first_rows)[pair]
        if len(pair) <= _PRUNE_ABOVE_EDGES * len(zones):
            return pair, edge
        origins = paths[:, 0, 0]
        reach_m = np.abs(paths - origins[:, None, None]).max(axis=(1, 2))
        starts = self._edge_starts[edge]
        to_edge_m = np.abs(
            _offset_from_segment(origins[pair] - starts, self._edge_ends[edge] - starts)
        )
        near = to_edge_m <= (np.minimum.reduceat(to_edge_m, first_rows) + 2 * reach_m)[pair]
        return pair[near], edge[near]


def _edges(core: shapely.Geometry) -> Points:
    """[edges, 2]. Every corner starts an edge: a point, or a line's end, one of no length."""
    has_area = shapely.get_dimensions(core) == 2
    edges = []
    for line in shapely.get_parts(core.boundary if has_area else core):
        corners = from_xy(shapely.get_coordinates(line))
        if not has_area:
            corners = np.append(corners, corners[-1])
        edges.append(np.column_stack([corners[:-1], corners[1:]]))
    return np.concatenate(edges)


def _offset_from_segment(from_start: Points, along: Points) -> Points:
    """The vector to a point from the nearest point of a segment."""
    share = (from_start * along.conj()).real / (along.real**2 + along.imag**2 + 1e-18)
    return from_start - np.minimum(np.maximum(share, 0.0), 1.0) * along


def _closest_approach(offsets: Points) -> Floats:
    """How near each segment of a path comes to the origin."""
    return np.abs(_offset_from_segment(offsets[..., :-1], offsets[..., :-1] - offsets[..., 1:]))


def _is_left(along: Points, vectors: Points) -> np.ndarray:
    return (vectors * along.conj()).imag > 0
