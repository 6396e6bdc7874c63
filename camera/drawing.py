"""Pictures for people: a calibration's preview, and frames with their tracks."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from matplotlib.ticker import MaxNLocator

from banksman.camera.calibration import Calibration
from banksman.camera.pictures import Picture, size_of
from banksman.camera.watching import CameraFix
from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Points, from_xy, to_xy

Colour = tuple[int, int, int]
_GRID, _POINT, _WATCHED = (80, 230, 255), (255, 230, 0), (255, 110, 255)
_BY_KIND = {"worker": (60, 255, 120), "machine": (255, 160, 40)}


def draw_preview(picture: Picture, calibration: Calibration) -> Picture:
    """A grid of the floor, which should look laid on it, and where each point lands."""
    canvas, survey = picture.copy(), calibration.survey
    corners = to_xy(survey.floor)
    span_m = np.ptp(corners, axis=0).max()
    step_m = np.diff(MaxNLocator(16, steps=[1, 2, 5, 10]).tick_values(0, span_m))[0]
    low, high = np.floor(corners.min(0) / step_m) - 2, np.ceil(corners.max(0) / step_m) + 2
    xs, ys = (np.arange(low[axis], high[axis] + 1) * step_m for axis in (0, 1))
    nodes = xs[:, None] + 1j * ys
    for line in [*nodes, *nodes.T]:
        _draw_on_floor(canvas, calibration, line[[0, -1]], _GRID)
    canvas = cv2.addWeighted(canvas, 0.6, picture, 0.4, 0)
    if survey.watch:
        outline = from_xy(np.array([*survey.watch, survey.watch[0]]))
        _draw_on_floor(canvas, calibration, outline, _WATCHED)
    fitted = calibration.to_pixels(survey.floor)
    for number, (point, clicked) in enumerate(zip(survey.points, survey.pixels, strict=True)):
        cv2.circle(canvas, _whole(clicked), 6, _POINT, 1, cv2.LINE_AA)
        cv2.drawMarker(canvas, _whole(fitted[number]), _POINT, cv2.MARKER_CROSS, 7)
        _write(canvas, "{}: {:g}, {:g}".format(number + 1, *point.floor), clicked + 9, _POINT)
    _write(canvas, f"Squares of {step_m:g} m. Residual {calibration.residual_m:.2f} m", 0, _GRID)
    return canvas


def draw_fixes(picture: Picture, fixes: Iterable[CameraFix]) -> Picture:
    canvas = picture.copy()
    for fix in fixes:
        colour, (top_left, bottom_right) = _BY_KIND[fix.kind], from_xy(fix.seen.box.reshape(2, 2))
        cv2.rectangle(canvas, _whole(top_left), _whole(bottom_right), colour)
        cv2.circle(canvas, _whole(fix.seen.ground_px), 2, colour, -1)
        _write(canvas, fix.track, top_left - 16j, colour)
    return canvas


def save_picture(path: Path, picture: Picture) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: a picture's name must end in .png or .jpg")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), picture[..., ::-1])[1].tobytes())


def _draw_on_floor(canvas: Picture, calibration: Calibration, line: Points, colour: Colour) -> None:
    floor = np.linspace(line[:-1], line[1:], 200, axis=1).ravel()
    pixels = np.nan_to_num(calibration.to_pixels(floor), nan=-1e6)
    # Far outside the picture, a lens's polynomial folds back into it.
    is_true = np.abs(calibration.to_floor(pixels) - floor) < abs(floor[1] - floor[0])
    is_shown = is_true & (np.abs(to_xy(pixels) / size_of(canvas) - 0.5) < 1).all(axis=1)
    for start in np.flatnonzero(is_shown[:-1] & is_shown[1:]):
        cv2.line(canvas, _whole(pixels[start]), _whole(pixels[start + 1]), colour, 1, cv2.LINE_AA)


def _write(canvas: Picture, text: str, top_left: complex, colour: Colour) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX, 0.4 * max(1, canvas.shape[1] / 1000)
    (width, height), _ = cv2.getTextSize(text, *font, 1)
    size = width + 4, height + 6
    left, top = np.clip(_whole(top_left), 0, np.subtract(size_of(canvas), size)).tolist()
    cv2.rectangle(canvas, (left, top, *size), (0, 0, 0), -1)
    cv2.putText(canvas, text, (left + 2, top + height + 1), *font, colour, 1, cv2.LINE_AA)


def _whole(pixel: complex) -> tuple[int, int]:
    return round(pixel.real), round(pixel.imag)
