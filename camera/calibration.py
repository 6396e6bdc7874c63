"""Between pixels and metres of a flat floor: a homography, behind an optional lens."""

import cv2
import numpy as np
import shapely
from scipy.optimize import minimize_scalar

from banksman.camera.survey import Lens, Survey
from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Flags, Floats, Points, from_xy, to_xy

# A point that misses by both of these is a mistake, and no slip of the mouse or the tape.
_MISTAKE_M = 1.0
_MISTAKE_SHARE_OF_PICTURE = 0.015
_UNTIL_SETTLED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.001)


class Calibration:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        lens = _estimate_lens(survey) if survey.lens == "estimate" else survey.lens
        self._mapping = _Mapping(survey.pixels, survey.floor, lens)
        self.to_floor, self.to_pixels = self._mapping.to_floor, self._mapping.to_pixels
        self.residuals_m = np.abs(self.to_floor(survey.pixels) - survey.floor)
        self.residual_m = float(np.sqrt(np.mean(self.residuals_m**2)))
        self._watched = shapely.Polygon(survey.watch) if survey.watch else None
        self._refuse_mistakes(lens)

    def watches(self, floor: Points) -> Flags:
        if self._watched is None:
            return np.isfinite(floor)
        return shapely.contains_xy(self._watched, floor.real, floor.imag)

    def accuracy_m(self, pixels: Points, doubt_px: Floats) -> Floats:
        """How far off a place may be, when its pixel may be `doubt_px` off."""
        slips = self.to_floor(pixels - np.outer([1, 1j], doubt_px)) - self.to_floor(pixels)
        return np.hypot(np.abs(slips).max(axis=0), self.residual_m)

    def describe(self) -> str:
        count = len(self.residuals_m)
        if count == 4:
            return "4 points, residual 0.00 m. Any four fit exactly: add a fifth to check them"
        return (
            f"{count} points, residual {self.residual_m:.2f} m (root mean square); the worst is "
            f"point {self.residuals_m.argmax() + 1}, {self.residuals_m.max():.2f} m off"
        )

    def _refuse_mistakes(self, lens: Lens | None) -> None:
        pixels, floor = self.survey.pixels, self.survey.floor
        slack_px = _MISTAKE_SHARE_OF_PICTURE * np.ptp(to_xy(pixels), axis=0).max()
        is_close = (self.residuals_m < _MISTAKE_M) | (self._mapping.misses_px < slack_px)
        if is_close.all() and np.isfinite(self.residual_m):
            return
        # One wrong point drags the fit, so that the worst residual may be another's.
        if len(pixels) > 5:
            without_px = [
                _Mapping(np.delete(pixels, each), np.delete(floor, each), lens).misses_px.max()
                for each in range(len(pixels))
            ]
            if len(suspects := np.flatnonzero(np.array(without_px) < slack_px)) == 1:
                raise InputError(
                    f"points: point {suspects[0] + 1} disagrees with all the others; check its "
                    "pixel and its floor"
                )
        if not np.isfinite(self.residual_m):
            raise InputError(
                "points: no camera sees a floor this way; check that two are not swapped"
            )
        raise InputError(
            f"points: they disagree by up to {self.residuals_m.max():.1f} m; check that each is "
            "matched rightly and lies on one flat floor, and give a wide lens as lens"
        )


class _Mapping:
    """Whatever lies beyond the horizon, or behind the camera, maps to NaN."""

    def __init__(self, pixels: Points, floor: Points, lens: Lens | None) -> None:
        self._lens = (np.array(lens.camera_matrix), np.array(lens.distortion)) if lens else None
        # OpenCV fits in single precision, too little for a national grid's coordinates.
        self._origin = floor.mean()
        fitted, _ = cv2.findHomography(to_xy(floor - self._origin), to_xy(self._unbent(pixels)))
        self._to_picture = np.zeros((3, 3)) if fitted is None else fitted.astype(float)
        self._to_floor = np.linalg.pinv(self._to_picture)
        self.misses_px = np.abs(self.to_pixels(floor) - pixels)

    def to_floor(self, pixels: Points) -> Points:
        return _project(self._to_floor, self._unbent(pixels)) + self._origin

    def to_pixels(self, floor: Points) -> Points:
        ideal = _project(self._to_picture, floor - self._origin)
        if self._lens is None:
            return ideal
        rays = np.insert(to_xy(ideal.ravel()), 2, 1, axis=1)
        bent, _ = cv2.projectPoints(rays, np.zeros(3), np.zeros(3), *self._lens)
        return from_xy(bent.astype(float)).reshape(floor.shape)

    def _unbent(self, pixels: Points) -> Points:
        if self._lens is None or not pixels.size:
            return pixels
        ideal = cv2.undistortPoints(
            to_xy(pixels.reshape(-1, 1)), *self._lens, criteria=_UNTIL_SETTLED
        )
        return from_xy(ideal.astype(float)).reshape(pixels.shape)


def _project(homography: Floats, points: Points) -> Points:
    across, down, depth = np.moveaxis(to_xy(points) @ homography[:, :2].T + homography[:, 2], -1, 0)
    return (across + 1j * down) * (1 / np.where(depth > 0, depth, np.nan))


def _estimate_lens(survey: Survey) -> Lens:
    """One radial term, about the picture's centre: most of what a wide lens does."""
    assert survey.size
    width, height = survey.size

    def lens(bend: float) -> Lens:
        return Lens(((width, 0, width / 2), (0, width, height / 2), (0, 0, 1)), [bend, 0, 0, 0])

    def misfit(bend: float) -> float:
        misses_px = _Mapping(survey.pixels, survey.floor, lens(bend)).misses_px
        return np.square(np.nan_to_num(misses_px, nan=width)).sum()

    return lens(minimize_scalar(misfit, bounds=(-0.6, 0.3), method="bounded").x)
