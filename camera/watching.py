"""From frames to fixes on the floor: detect, follow, and project."""

import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from banksman.camera.calibration import Calibration
from banksman.camera.detectors.interface import Detection, Detector, kind_of
from banksman.camera.pictures import BlindError, Frame, size_of
from banksman.camera.survey import Survey
from banksman.camera.tracking import Followed, Tracker
from banksman.core.errors import blaming
from banksman.core.tracking.fixes import Kind

_log = logging.getLogger(__name__)

# How far a box's foot may be from the true one, as a share of the box's height.
_DOUBT_IF_SEEN, _DOUBT_IF_HIDDEN = 0.05, 0.25
# Near the horizon, a pixel is tens of metres.
_USELESS_M = 25.0
_BEST_ACCURACY_M = 0.1
# In steps of a byte. A covered lens, or a room without light, has no more than this.
_BLANK_CONTRAST = 4


class CameraFix(NamedTuple):
    track: str
    time_s: float
    position: complex
    accuracy_m: float
    seen: Detection

    @property
    def kind(self) -> Kind:
        return kind_of(self.seen.category)


def watch(
    frames: Iterable[Frame], survey: Survey, detector: Detector, tracker: Tracker
) -> Iterator[tuple[Frame, list[CameraFix] | None]]:
    """Each frame with its fixes, or with None where the camera was blind."""
    calibration, was_blind = None, False
    for frame in frames:
        if calibration is None or calibration.survey.size != size_of(frame.picture):
            with blaming("calibration"):
                calibration = Calibration(survey.at_size(*size_of(frame.picture)))
        try:
            _refuse_blank(frame)
            followed = tracker.update(frame, detector.detect(frame))
        except BlindError as error:
            if not was_blind:
                _log.warning("Nobody is being watched: %s", error)
            was_blind = True
            yield frame, None
            continue
        if was_blind:
            _log.info("The camera sees again")
        was_blind = False
        yield frame, _on_the_floor(frame, followed, calibration)


def _refuse_blank(frame: Frame) -> None:
    # Averaged, to be rid of a dark sensor's noise; and less the extremes, such as a printed clock.
    patches = cv2.resize(frame.picture[::2, ::2, 1], (32, 24), interpolation=cv2.INTER_AREA)
    if np.ptp(np.percentile(patches, [3, 97])) < _BLANK_CONTRAST:
        raise BlindError("the picture is dark or blank")


def _on_the_floor(
    frame: Frame, followed: list[Followed], calibration: Calibration
) -> list[CameraFix]:
    pixels = np.array([each.seen.ground_px for each in followed], complex)
    doubts_px = []
    for _, seen, is_hidden in followed:
        _, top, _, bottom = seen.box
        are_feet_cut_off = bottom > len(frame.picture) - 3
        doubt = _DOUBT_IF_HIDDEN if is_hidden or are_feet_cut_off else _DOUBT_IF_SEEN
        doubts_px.append(doubt * (bottom - top))
    positions = calibration.to_floor(pixels)
    accuracies_m = np.maximum(calibration.accuracy_m(pixels, np.array(doubts_px)), _BEST_ACCURACY_M)
    usable = np.flatnonzero(calibration.watches(positions) & (accuracies_m < _USELESS_M))
    return [
        CameraFix(
            followed[row].name, frame.time_s, positions[row], accuracies_m[row], followed[row].seen
        )
        for row in usable
    ]
