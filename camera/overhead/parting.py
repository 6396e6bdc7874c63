"""Seen from above, things that touch are one region. Their tracks say who is where in it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import supervision

from banksman.camera.detectors.interface import Detection
from banksman.core.geometry.arrays import Floats

# The sizes of one thing's boxes differ by less than this factor.
_SAME_SIZE = 1.6


class Parted(NamedTuple):
    singles: list[Detection]  # each of one thing
    huddled: dict[int, Floats]  # a box for each track that has no region of its own
    emerged: dict[int, Floats]  # for each that has just come out of a huddle, its region's box


def part(detections: list[Detection], expected: Mapping[int, Floats]) -> Parted:
    """`expected` has each track's box, by its number."""
    if not detections or not expected:
        return Parted(detections, {}, {})
    numbers, boxes = list(expected), np.array(list(expected.values()))
    regions = np.array([each.box for each in detections])
    overlaps = supervision.box_iou_batch(boxes, regions)
    claims: list[list[int]] = [[] for _ in detections]
    for row in np.argsort(-overlaps.max(axis=1)):
        if overlaps[row].any():
            claims[overlaps[row].argmax()].append(row)
    parted = Parted([], {}, {})
    for region, rows in zip(regions, claims, strict=True):
        if not rows and (source := _came_from(region, regions, claims, boxes)):
            host, row = source
            claims[host].remove(row)
            parted.emerged[numbers[row]] = region
    for seen, rows in zip(detections, claims, strict=True):
        # A worker beside a truck hardly changes its shape.
        is_single = len(rows) < 2 or seen.is_clear
        guests = rows[1:] if is_single else rows
        placed = _inside(boxes[guests], seen.box)
        if is_single:
            parted.singles.append(seen)
        else:
            placed = _reaching_each_side(placed, seen.box)
        parted.huddled.update(zip((numbers[row] for row in guests), placed, strict=True))
    return parted


def _came_from(
    new: Floats, regions: Floats, claims: list[list[int]], boxes: Floats
) -> tuple[int, int] | None:
    """Of the huddles beside a new region, the one with the nearest track of its size, and that."""
    size = np.linalg.norm(new[2:] - new[:2])
    gaps = np.maximum(regions[:, :2] - new[2:], new[:2] - regions[:, 2:]).max(axis=1)
    fits = np.abs(np.log(np.linalg.norm(boxes[:, 2:] - boxes[:, :2], axis=1) / size))
    candidates = [
        (host, row)
        for host, rows in enumerate(claims)
        for row in rows
        if len(rows) > 1 and gaps[host] < size and fits[row] < np.log(_SAME_SIZE)
    ]
    return min(candidates, key=lambda each: np.abs(boxes[each[1]] - new).sum(), default=None)


def _inside(boxes: Floats, outer: Floats) -> Floats:
    shifts = np.maximum(outer[:2] - boxes[:, :2], 0) + np.minimum(outer[2:] - boxes[:, 2:], 0)
    return boxes + np.tile(shifts, 2)


def _reaching_each_side(boxes: Floats, outer: Floats) -> Floats:
    """Something makes each side of the region: take it to be whichever is nearest."""
    gaps = outer - boxes
    shifts = np.zeros_like(boxes)
    nearest = np.abs(gaps).argmin(axis=0), np.arange(4)
    shifts[nearest] = gaps[nearest]
    return boxes + shifts + np.roll(shifts, 2, axis=1) * (shifts == 0)
