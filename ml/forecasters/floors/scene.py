"""What a network is shown: a track and all around it, as the walker faces it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import shapely

from banksman.core.geometry.arrays import Flags, Floats, Points, from_xy, to_xy, unit
from banksman.ml.forecasters.interface import Histories

NEIGHBOURS = 8
NEAREST_OBSTACLES = 2
HEADING_STEPS = 8
_MACHINES = 2
# A shape that fills less of its box than this is described by its walls instead.
_BOXY_SHARE = 0.6
_WAVES = np.outer(np.pi * np.array([0.5, 1, 2, 4]), np.exp(1j * np.pi * np.arange(3) / 3)).ravel()
_BEYOND_EXTENT = 1.2
CENTRE, AXIS, HALF_SIZE = range(3)


class Scene(NamedTuple):
    """Real arrays, of NumPy or PyTorch. The latest fix is at the origin, heading along x."""

    own: Any  # [tracks, steps, 2]
    known: Any  # [tracks, steps]: 0 before the track began
    is_machine: Any  # [tracks]
    others: Any  # [tracks, NEIGHBOURS, steps, 2]
    is_there: Any  # [tracks, NEIGHBOURS]
    is_person: Any  # [tracks, NEIGHBOURS]
    machines: Any  # [tracks, 2, steps, 2]: the nearest among the others
    machine_is_there: Any  # [tracks, 2]
    boxes: Any  # [tracks, NEAREST_OBSTACLES, 3, 2]: CENTRE, AXIS and HALF_SIZE
    box_is_there: Any  # [tracks, NEAREST_OBSTACLES]
    place: Any  # [tracks, features]: where on the floor, or zeros


class Extent(NamedTuple):
    """The part of a floor that a model has learnt."""

    x: float
    y: float
    reach_m: float

    @classmethod
    def of(cls, points: Points) -> "Extent":
        low, high = np.quantile(to_xy(points), [0.001, 0.999], axis=0)
        x, y = ((low + high) / 2).tolist()
        return cls(x, y, max(float((high - low).max()) / 2, 1.0))


def heading_of(positions: Points) -> Points:
    """The last step's direction, with older steps to settle it for someone who barely moves."""
    moved = (
        positions[:, -1:]
        - positions[:, [-min(back, positions.shape[1]) for back in (2, 4, HEADING_STEPS)]]
    )
    return unit(moved @ [1, 0.3, 0.02])


def boxes_of(obstacles: Sequence[shapely.Geometry]) -> Points:
    """[boxes, 3]. A box's nearest point is cheap to find at each step of a forecast."""
    boxes = []
    for shape in shapely.get_parts(list(obstacles)):
        around = shape.minimum_rotated_rectangle
        if shape.area >= _BOXY_SHARE * around.area:
            a, b, c = from_xy(shapely.get_coordinates(around))[:3]
            boxes.append([(a + c) / 2, (b - a) / abs(b - a), complex(abs(b - a), abs(c - b)) / 2])
            continue
        for ring in shapely.get_rings(shape.simplify(0.2)):
            corners = from_xy(shapely.get_coordinates(ring))
            boxes += [[(a + b) / 2, unit(b - a), abs(b - a) / 2] for a, b in pairwise(corners)]
    return np.array(boxes, complex).reshape(-1, 3)


def nearest_boxes(here: Points, boxes: Points) -> Points:
    """[tracks, NEAREST_OBSTACLES, 3], with NaN where there are fewer."""
    boxes = np.concatenate([boxes, np.full((NEAREST_OBSTACLES, 3), np.nan)])
    offsets = (here[:, None] - boxes[:, CENTRE]) * boxes[:, AXIS].conj()
    beyond = np.maximum(np.abs(to_xy(offsets)) - to_xy(boxes[:, HALF_SIZE]), 0)
    return boxes[np.argsort((beyond**2).sum(axis=-1), axis=1)[:, :NEAREST_OBSTACLES]]


def describe(
    histories: Histories, boxes: Points, step_s: float, extent: Extent | None, placed: Flags | bool
) -> tuple[Scene, Points]:
    """The scene, and each track's heading. `boxes` are each track's nearest."""
    neighbours, other_is_machine = histories.neighbours, histories.neighbour_is_machine
    assert neighbours is not None
    assert other_is_machine is not None
    positions, is_there = histories.positions, np.isfinite(neighbours[..., -1])
    here, heading = positions[:, -1:], heading_of(positions)
    turn = heading.conj()[:, None]
    others = to_xy(
        np.where(is_there[..., None], (neighbours - here[..., None]) * turn[..., None], 0)
    )
    first = np.argsort(~other_is_machine, axis=1, kind="stable")[:, :_MACHINES]
    machines = np.arange(len(first))[:, None], first
    turned = [(boxes[..., CENTRE] - here) * turn, boxes[..., AXIS] * turn, boxes[..., HALF_SIZE]]
    ago_s = step_s * np.arange(positions.shape[1])[::-1]
    parts = Scene(
        to_xy((positions - here) * turn),
        histories.known_s[:, None] >= ago_s - step_s / 2,
        histories.is_machine,
        others,
        is_there,
        is_there & ~other_is_machine,
        others[machines],
        other_is_machine[machines],
        np.nan_to_num(to_xy(np.stack(turned, axis=-1))),
        np.isfinite(boxes[..., CENTRE]),
        _place(here[:, 0], heading, extent or Extent(0, 0, 1), placed & (extent is not None)),
    )
    return Scene(*(np.asarray(each, np.float32) for each in parts)), heading


def _place(here: Points, heading: Points, extent: Extent, placed: Flags | bool) -> Floats:
    at = (here - complex(extent.x, extent.y)) / extent.reach_m
    waves = np.exp(1j * (at[:, None] * _WAVES.conj()).real)
    vectors = np.column_stack([at, heading, at * heading.conj(), np.ones(len(at)), waves / 2])
    is_known = placed & (np.abs(to_xy(at)).max(axis=1) <= _BEYOND_EXTENT)
    return vectors.view(float) * is_known[:, None]
