"""Trains the overhead detector. One label names a thing for as long as it can be followed."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from banksman.camera.detectors.interface import category_of
from banksman.camera.overhead.classifier import ShapeClassifier
from banksman.camera.overhead.descriptor import describe
from banksman.camera.overhead.detector import OverheadDetector
from banksman.camera.overhead.regions import Floor, Region
from banksman.camera.pictures import BlindError, Picture, size_of
from banksman.camera.video import VideoFile
from banksman.core.errors import InputError, blaming
from banksman.core.validation import Name, convert
from banksman.formats.csv_table import CsvTable
from banksman.formats.text import decode, read_bytes
from banksman.formats.track_csv import with_numbers

_ALIASES = {
    "clip": "clip video file",
    "t": "t time seconds",
    "u": "u x column",
    "v": "v y row",
    "type": "type category class label",
}
_FRAMES_A_SECOND = 5
_PICTURES_FOR_THE_FLOOR = 40
_SMALLEST_PX = 12
# A region that grows or shrinks by more has run into another, or come away from one.
_STEADY_AREA = 1.25


class _Typed(Struct):
    type: Name


class Label(NamedTuple):
    line: int
    clip: Path
    time_s: float
    pixel: complex
    category: str


class Trained(NamedTuple):
    detector: OverheadDetector
    categories: list[str]  # one for each shape that the labels led to


def read_labels(path: Path) -> list[Label]:
    """Clips are named from the labels' own folder."""
    labels = []
    for chunk in CsvTable(decode(read_bytes(path)), _ALIASES, list(_ALIASES)).chunks():
        for line, row in with_numbers(chunk, ["t", "u", "v"]).to_dict("index").items():
            with blaming(f"line {line}"):
                if blank := [name for name, cell in row.items() if cell == "" or cell != cell]:
                    raise InputError(f"{blank[0]} is empty")
                clip = path.parent / row["clip"].replace("\\", "/")
                if not clip.is_file():
                    raise InputError(f"there is no clip {clip}")
                category = convert({"type": category_of(row["type"])}, _Typed).type
            labels.append(Label(line, clip, row["t"], complex(row["u"], row["v"]), category))
    if not labels:
        raise InputError("has a header but no labels")
    return labels


def train(
    labels: Sequence[Label], empty_floor: Picture | None, progress: Callable[[int], object] = id
) -> Trained:
    """Without a picture of the empty floor, it is taken to be what the clips mostly show."""
    clips = {label.clip: VideoFile(label.clip) for label in labels}
    sizes = {size_of(clip.first_picture()) for clip in clips.values()}
    if len(sizes if empty_floor is None else sizes | {size_of(empty_floor)}) > 1:
        raise InputError("the clips and the empty floor must be from one camera, at one size")
    floor = _floor_in(list(clips.values())) if empty_floor is None else Floor(empty_floor)
    empty_floor, shapes, categories = floor.picture, [], []
    for path, clip in clips.items():
        times_s, regions = _regions_of(clip, Floor(empty_floor))
        for label in (each for each in labels if each.clip == path):
            with blaming(f"line {label.line}"):
                for region in _followed(label, times_s, regions):
                    shapes.append(describe(region.mask, empty_floor[..., 0].size))
                    categories.append(label.category)
            progress(1)
    classifier = ShapeClassifier.fit(np.array(shapes), categories)
    return Trained(OverheadDetector(empty_floor, classifier), categories)


def _floor_in(clips: list[VideoFile]) -> Floor:
    per_second = _PICTURES_FOR_THE_FLOOR / max(1, sum(clip.duration_s for clip in clips))
    pictures = [frame.picture for clip in clips for frame in clip.frames(per_second)]
    floor = Floor(np.median(pictures, axis=0))
    for picture in pictures:
        # A clip that is unlike the others is refused by name when it is read.
        with suppress(BlindError):
            for region in floor.regions(picture, _SMALLEST_PX):
                floor.forget_if_gone(picture, region)
    return floor


def _regions_of(clip: VideoFile, floor: Floor) -> tuple[list[float], list[list[Region]]]:
    times_s, regions = [], []
    for time_s, picture in clip.frames(_FRAMES_A_SECOND):
        try:
            regions.append(floor.regions(picture, _SMALLEST_PX))
        except BlindError as error:
            raise InputError(f"{clip.path} at {time_s:.1f} s is unlike the empty floor") from error
        floor.follow_light(picture, 1 / _FRAMES_A_SECOND)
        times_s.append(time_s)
    return times_s, regions


def _followed(label: Label, times_s: list[float], regions: list[list[Region]]) -> list[Region]:
    if not 0 <= label.time_s <= times_s[-1] + 1:
        raise InputError(f"t {label.time_s:g} is outside the clip's {times_s[-1]:.0f} seconds")
    start = int(np.abs(np.subtract(times_s, label.time_s)).argmin())
    first = next((region for region in regions[start] if region.covers(label.pixel)), None)
    if first is None:
        raise InputError(
            f"only floor is at that pixel at {label.time_s:g} s; if the {label.category} stands "
            "there for most of the clips, give a picture without it as --empty-floor"
        )
    if first.is_cut_off:
        raise InputError(f"the {label.category} is cut off by the picture's edge at that time")
    return [first, *_onward(first, regions[start + 1 :]), *_onward(first, regions[:start][::-1])]


def _onward(first: Region, frames: list[list[Region]]) -> Iterator[Region]:
    last = first
    for regions in frames:
        nearest = min(regions, key=lambda each: abs(each.centre_px - last.centre_px), default=None)
        if (
            nearest is None
            or nearest.is_cut_off
            or abs(nearest.centre_px - last.centre_px) > max(last.mask.shape)
            or not 1 / _STEADY_AREA < nearest.area_px / first.area_px < _STEADY_AREA
        ):
            return
        yield (last := nearest)
