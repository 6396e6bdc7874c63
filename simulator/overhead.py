"""Films a scenario from above. The pictures are synthetic: flat shapes on a mottled floor."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from banksman.camera.drawing import save_picture
from banksman.camera.pictures import Frame, Picture
from banksman.camera.video import writing_video
from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats, Points, from_xy, to_xy, unit
from banksman.core.geometry.frame import SiteFrame
from banksman.formats.csv_output import as_text, write_csv
from banksman.simulator.scenario import Scenario
from banksman.simulator.simulation import simulate

FRAMES_A_SECOND = 5
SIZE_PX = 640, 480
# Half of each outline, in metres, from the nose to the tail.
_OUTLINES = {
    "truck": [(4, 0.9), (3.8, 1.1), (2.2, 1.1), (2.2, 0.6), (1.8, 0.6), (1.8, 1.25), (-4, 1.25)],
    "car": [(2.1, 0.5), (1.8, 0.85), (-1.8, 0.85), (-2.1, 0.6)],
    "forklift": [
        (0.9, 0.2),
        (2.2, 0.2),
        (2.2, 0.55),
        (0.9, 0.55),
        (0.9, 0.8),
        (-1.3, 0.8),
        (-1.7, 0.4),
    ],
    "worker": [(0.25, 0.12), (0.12, 0.35), (-0.12, 0.35), (-0.25, 0.12)],
}
# Any type comes in any colour, so that only its shape can tell it.
_PAINTS = [
    (235, 190, 30),
    (215, 70, 40),
    (40, 90, 200),
    (235, 235, 230),
    (30, 35, 40),
    (240, 130, 20),
]
_SIZES = (0.9, 1.1)
_NOISE = 5.0
_LIGHT_SWING, _LIGHT_PERIOD_S = 0.12, 90.0
_MARGIN_M = 7.0
_SUBPIXEL_BITS = 4


class OverheadCamera:
    """Hangs over a scenario's routes. `seed` sets its turn, its height and the floor's pattern."""

    def __init__(self, scenario: Scenario, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        spots = [area.at for area in scenario.areas.values()]
        spots += [spot for fleet in scenario.machines for spot in fleet.route]
        spots += [spot for crew in scenario.workers for spot in crew.walk or []]
        turn = np.exp(1j * rng.uniform(-0.3, 0.3))
        turned = to_xy(from_xy(np.array(spots)) * turn)
        self._centre = from_xy(turned.max(axis=0) + turned.min(axis=0)) / 2 / turn
        fitting = min(SIZE_PX / (np.ptp(turned, axis=0) + 2 * _MARGIN_M))
        self._px_per_m = turn * fitting * rng.uniform(0.9, 1.1)
        mottles = [rng.normal(0, 5, (rows, rows)).astype(np.float32) for rows in (6, 30, 200)]
        concrete = sum(cv2.resize(each, SIZE_PX, interpolation=cv2.INTER_CUBIC) for each in mottles)
        self.floor = np.clip(np.add.outer(concrete, (128, 126, 120)), 0, 255).astype(np.uint8)
        for fleet in scenario.machines:
            self._paint_line(from_xy(np.array(fleet.route)), fleet.pattern == "loop")

    def to_pixels(self, places: Points) -> Points:
        return np.conj((places - self._centre) * self._px_per_m) + complex(*SIZE_PX) / 2

    def calibration(self) -> dict[str, object]:
        """Five places on whole metres, each matched to the nearest pixel."""
        aims = complex(*SIZE_PX) / 2 + np.array(
            [-250 - 180j, 250 - 180j, 250 + 180j, -250 + 180j, 60j]
        )
        floor = np.round(np.conj(aims - complex(*SIZE_PX) / 2) / self._px_per_m + self._centre)
        pairs = zip(
            to_xy(self.to_pixels(floor).round()).tolist(), to_xy(floor).tolist(), strict=True
        )
        return {"size": SIZE_PX, "points": [{"pixel": p, "floor": f} for p, f in pairs]}

    def _paint_line(self, corners: Points, is_closed: bool) -> None:
        line = _subpixels(self.to_pixels(corners))
        cv2.polylines(
            self.floor, [line], is_closed, (160, 155, 125), 1, cv2.LINE_AA, _SUBPIXEL_BITS
        )


class Film:
    """The simulator's vehicles do not give way, so at times one drives over another."""

    def __init__(self, scenario: Scenario, camera: OverheadCamera) -> None:
        self._camera = camera
        self._seed = scenario.seed
        self.types = {
            name: "worker" for crew in scenario.workers if not crew.operates for name in crew.names
        }
        for fleet in scenario.machines:
            types = [each for each in _OUTLINES if each in fleet.name.lower() and each != "worker"]
            if not types:
                raise InputError(
                    f"machines: {fleet.name!r} needs truck, car or forklift in its name"
                )
            self.types |= dict.fromkeys(fleet.names, types[0])
        if scenario.duration_s < 2:
            raise InputError("duration_s: a film needs at least 2")
        self.simulation = simulate(scenario)
        self.times_s = np.arange((scenario.duration_s - 1) * FRAMES_A_SECOND + 1) / FRAMES_A_SECOND
        frame, fixes = SiteFrame(scenario.lat, scenario.lon), self.simulation.truth.fixes
        # NaN while off shift.
        self.paths: dict[str, Points] = {}
        for name, own in fixes[fixes["track"].isin(self.types)].groupby("track"):
            places = to_xy(frame.project(own["lon"].to_numpy(), own["lat"].to_numpy()))
            self.paths[name] = from_xy(
                PchipInterpolator(own["t"], places, extrapolate=False)(self.times_s)
            )
        rng = np.random.default_rng(scenario.seed)
        self._paints = {name: _PAINTS[rng.integers(len(_PAINTS))] for name in self.paths}
        self._outlines = {
            name: path[:, None]
            + np.outer(_headings(path), _outline(self.types[name]) * rng.uniform(*_SIZES))
            for name, path in self.paths.items()
        }

    def frames(self) -> Iterator[Frame]:
        rng = np.random.default_rng([self._seed, 1])
        width, height = SIZE_PX
        # Each frame cuts its noise from another part of one large sheet, which is far quicker.
        sheet = rng.normal(0, _NOISE, (2 * height, 2 * width, 3)).astype(np.int16)
        phase = rng.uniform(0, 2 * np.pi)
        for step, time_s in enumerate(self.times_s.tolist()):
            light = 1 + _LIGHT_SWING * np.sin(phase + 2 * np.pi * time_s / _LIGHT_PERIOD_S)
            lit = cv2.convertScaleAbs(cv2.GaussianBlur(self._drawn(step), (3, 3), 0.6), alpha=light)
            top, left = rng.integers([height, width])
            noise = sheet[top : top + height, left : left + width]
            yield Frame(time_s, cv2.add(lit, noise, dtype=cv2.CV_8U))

    def labels(self) -> Iterator[tuple[float, int, int, str]]:
        """Time, pixel and type: one for each thing, when it is in full view and most alone."""
        for name, path in self.paths.items():
            others = [np.abs(path - each) for other, each in self.paths.items() if other != name]
            room_m = np.fmin.reduce([np.full(len(path), np.inf), *others])
            corners = to_xy(self._camera.to_pixels(self._outlines[name]))
            is_in_view = (np.abs(corners / SIZE_PX - 0.5) < 0.49).all(axis=(1, 2))
            if not is_in_view.any():
                continue
            step = int(np.where(is_in_view, room_m, -1).argmax())
            pixel = self._camera.to_pixels(path)[step]
            yield self.times_s[step], round(pixel.real), round(pixel.imag), self.types[name]

    def write(self, folder: Path, progress: Callable[[int], object] = id) -> None:
        with writing_video(folder / "video.mp4") as write:
            for frame in self.frames():
                write(frame)
                progress(1)
        save_picture(folder / "empty-floor.png", self._camera.floor)
        (folder / "calibration.json").write_text(json.dumps(self._camera.calibration()))
        labels = (("video.mp4", *label) for label in self.labels())
        write_csv(folder / "labels.csv", ["clip", "t", "u", "v", "type"], labels)
        truth = (
            (
                as_text(name),
                time_s,
                round(place.real, 2),
                round(place.imag, 2),
                "worker" if self.types[name] == "worker" else "machine",
            )
            for name, path in self.paths.items()
            for time_s, place in zip(self.times_s, path, strict=True)
            if np.isfinite(place)
        )
        write_csv(folder / "truth.csv", ["track", "t", "x", "y", "kind"], truth)

    def _drawn(self, step: int) -> Picture:
        picture = self._camera.floor.copy()
        for name, outlines in self._outlines.items():
            if np.isfinite(outlines[step]).all():
                corners = _subpixels(self._camera.to_pixels(outlines[step]))
                cv2.fillPoly(picture, [corners], self._paints[name], cv2.LINE_AA, _SUBPIXEL_BITS)
        return picture


def _outline(of_type: str) -> Points:
    half = from_xy(np.array(_OUTLINES[of_type], float))
    return np.append(half, np.conj(half[::-1]))


def _headings(path: Points) -> Points:
    """One that stands keeps its heading, and one that turns back on itself is reversing."""
    steps = np.nan_to_num(np.gradient(path))
    is_moving = np.abs(steps) > 0.05
    latest = np.maximum.accumulate(np.where(is_moving, np.arange(len(path)), is_moving.argmax()))
    return np.exp(1j * np.unwrap(np.angle(unit(steps[latest])), period=np.pi))


def _subpixels(pixels: Points) -> Floats:
    return np.round(to_xy(pixels) * 2**_SUBPIXEL_BITS).astype(np.int32)
