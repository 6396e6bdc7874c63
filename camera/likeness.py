"""How likely a detection is to be of one who is already being followed."""

from typing import NamedTuple

import cv2
import numpy as np

from banksman.camera.pictures import Picture
from banksman.core.geometry.arrays import Floats, Points

_BANDS, _BAND_PX, _LEVELS = 4, 12, 6
NO_COLOURS = np.full(_BANDS * _LEVELS**3, np.nan)

# What is usual between a track and its next detection. Distances are in diagonals of its box.
_STRAYS, _STRAYS_A_SECOND = 0.2, 0.3
_RESIZES = 0.3
_RECOLOURS = 0.09
_RECOLOURS_IF_UNKNOWN = 0.15


class Looks(NamedTuple):
    boxes: Floats  # [things, 4]
    colours: Floats  # a row for each thing, from `colours_in` or NO_COLOURS


def colours_in(picture: Picture, box: Floats) -> Floats:
    """A histogram for each band from head to foot, as one unit vector."""
    left, top, right, bottom = box
    # The sides of a box are mostly background.
    size = max(1, round(0.6 * (right - left))), max(1, round(bottom - top))
    patch = cv2.getRectSubPix(picture, size, ((left + right) / 2, (top + bottom) / 2))
    levels = cv2.resize(patch, (_BAND_PX, _BAND_PX * _BANDS)).astype(int) * _LEVELS // 256
    bands = np.arange(len(levels))[:, None] // _BAND_PX
    bins = bands * _LEVELS**3 + levels @ [_LEVELS**2, _LEVELS, 1]
    return np.sqrt(np.bincount(bins.ravel(), minlength=len(NO_COLOURS)) / bins.size)


def likeness(expected: Looks, unseen_s: Floats, seen: Looks) -> Floats:
    """[expected, seen], from 0 to 1: by place, size and colours."""
    (centres, sizes), (seen_centres, seen_sizes) = map(_centres_and_sizes, (expected, seen))
    strays = (_STRAYS + _STRAYS_A_SECOND * unseen_s)[:, None]
    moved = np.abs(centres[:, None] - seen_centres) / sizes[:, None] / strays
    resized = np.log(sizes[:, None] / seen_sizes) / _RESIZES
    recoloured = np.nan_to_num(1 - expected.colours @ seen.colours.T, nan=_RECOLOURS_IF_UNKNOWN)
    # One who could be anywhere by now has the weaker claim to any one place.
    return _STRAYS / strays * np.exp(-(moved**2 + resized**2) / 2 - recoloured / _RECOLOURS)


def _centres_and_sizes(looks: Looks) -> tuple[Points, Floats]:
    first, last = (looks.boxes[:, 0::2] + 1j * looks.boxes[:, 1::2]).T
    return (first + last) / 2, np.maximum(np.abs(last - first), 1)
