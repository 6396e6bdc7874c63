"""The calibration file: places matched between a picture and the floor, and what spoils them."""

import json
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
import shapely
from msgspec import Meta, Struct
from msgspec.structs import replace

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Points, from_xy, to_xy
from banksman.core.validation import convert
from banksman.formats.text import decode, read_bytes

Number = Annotated[float, Meta(ge=-1e8, le=1e8)]
Pair = tuple[Number, Number]
Row = tuple[Number, Number, Number]
Pixels = Annotated[int, Meta(ge=16, le=20_000)]

# As a share of the points' spread: anything thinner is a line, as far as a click can tell.
_THINNEST = 0.01
_FLOOR_SPAN_M = (0.05, 2000.0)
_POINTS_FOR_A_LENS = 8


class Match(Struct):
    pixel: Pair
    floor: Pair


class Lens(Struct, forbid_unknown_fields=True):
    """As OpenCV's calibrateCamera gives them."""

    camera_matrix: tuple[Row, Row, Row]
    distortion: list[Number]

    def __post_init__(self) -> None:
        if len(self.distortion) not in (4, 5, 8, 12, 14):
            raise ValueError("distortion needs 4, 5, 8, 12 or 14 numbers: k1, k2, p1, p2, k3...")
        if min(self.camera_matrix[0][0], self.camera_matrix[1][1]) <= 0:
            raise ValueError("camera_matrix needs focal lengths above zero on its diagonal")


class Survey(Struct, forbid_unknown_fields=True):
    points: Annotated[list[Match], Meta(max_length=1000)]
    size: tuple[Pixels, Pixels] | None = None
    lens: Lens | Literal["estimate"] | None = None
    watch: Annotated[list[Pair], Meta(min_length=3)] | None = None

    def __post_init__(self) -> None:
        if len(self.points) < 4:
            raise ValueError(f"points: there are {len(self.points)}, and four or more are needed")
        _refuse_degenerate(self.pixels, "in the picture")
        _refuse_degenerate(self.floor, "on the floor")
        span_m = np.ptp(to_xy(self.floor), axis=0).max()
        if not _FLOOR_SPAN_M[0] <= span_m <= _FLOOR_SPAN_M[1]:
            raise ValueError(f"points: they span {span_m:g} m of floor; give floor in metres")
        if self.lens == "estimate" and (not self.size or len(self.points) < _POINTS_FOR_A_LENS):
            raise ValueError(f"lens: an estimate needs size, and {_POINTS_FOR_A_LENS} points")
        if self.watch and not shapely.Polygon(self.watch).is_valid:
            raise ValueError("watch: its sides cross; list the corners in order around it")

    @property
    def pixels(self) -> Points:
        return from_xy(np.array([point.pixel for point in self.points]))

    @property
    def floor(self) -> Points:
        return from_xy(np.array([point.floor for point in self.points]))

    def at_size(self, width: int, height: int) -> Self:
        """For pictures of this size: a camera's second stream is often a smaller one."""
        scale = width / self.size[0] if self.size else 1.0
        if self.size and abs(self.size[1] * scale / height - 1) > 0.01:
            raise InputError(
                "size: the points were matched on a picture of {}×{}, and this video's {}×{} has "
                "another shape".format(*self.size, width, height)
            )
        pixels = to_xy(self.pixels * scale)
        # A corner of the floor may be judged to lie a little way outside.
        outside = (np.abs(pixels / (width, height) - 0.5) > 0.6).any(axis=1)
        if outside.any():
            raise InputError(
                f"points: pixel of point {outside.argmax() + 1} is outside this {width}×{height} "
                "picture; if they were matched on a larger one, give its width and height as size"
            )
        lens = self.lens
        if isinstance(lens, Lens):
            matrix = np.array(lens.camera_matrix) * [[scale], [scale], [1]]
            lens = replace(lens, camera_matrix=matrix.tolist())
        points = [
            Match(*pair) for pair in zip(pixels.tolist(), to_xy(self.floor).tolist(), strict=True)
        ]
        return replace(self, points=points, size=(width, height), lens=lens)


def read_survey(path: Path) -> Survey:
    try:
        return convert(json.loads(decode(read_bytes(path))), Survey)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not JSON ({error.msg})") from error


def _refuse_degenerate(places: Points, where: str) -> None:
    """A homography needs four places of which no three are in line."""
    for first, second in combinations(range(len(places)), 2):
        if places[first] == places[second]:
            raise ValueError(f"points: {first + 1} and {second + 1} are the same place {where}")
    advice = "choose points that spread over the floor, like the corners of a rectangle"
    if _is_a_line(places):
        raise ValueError(f"points: all lie on one line {where}; {advice}")
    for number in range(len(places)):
        if _is_a_line(np.delete(places, number)):
            raise ValueError(
                f"points: all but point {number + 1} lie on one line {where}; {advice}"
            )


def _is_a_line(places: Points) -> bool:
    along, across = np.linalg.svd(to_xy(places - places.mean()), compute_uv=False)
    return across < _THINNEST * along
