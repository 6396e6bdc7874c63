"""Keeps each person's and machine's name from frame to frame.

ByteTrack predicts, matches, starts and ends the tracks. It matches by `likeness`, since the
overlap of boxes alone swaps people who cross.
"""

from itertools import count
from typing import NamedTuple

import numpy as np
import supervision
from trackers import BaseIoU, ByteTrackTracker

from banksman.camera.detectors.interface import WORKER, Detection
from banksman.camera.identity import Identity
from banksman.camera.likeness import NO_COLOURS, Looks, colours_in, likeness
from banksman.camera.overhead.parting import part
from banksman.camera.pictures import BlindError, Frame, size_of
from banksman.core.geometry.arrays import Floats

# One who is out of sight is reported where expected for a moment, and keeps the name for longer.
_REPORTED_FOR_S = 0.35
_NAME_KEPT_S = 2.5
_HUDDLED_FOR_S = 20.0
_LEAST_LIKENESS = 0.02
# ByteTrack's filter is scaled to steps at this rate, whatever the true one.
_STEPS_A_SECOND = 5
_SURE, _DOUBTFUL = 1.0, 0.3
_TOUCHING_OVERLAP = 0.1


class Followed(NamedTuple):
    name: str
    seen: Detection
    is_hidden: bool  # and so where it is expected, not where it was seen


class Tracker(BaseIoU):
    def __init__(self, is_overhead: bool, suffix: str = "") -> None:
        """`suffix` ends every name."""
        self._is_overhead, self._suffix = is_overhead, suffix
        self._byte_track = ByteTrackTracker(
            lost_track_buffer=round(30 * _NAME_KEPT_S),
            frame_rate=_STEPS_A_SECOND,
            minimum_iou_threshold=_LEAST_LIKENESS,
            iou=self,
        )
        self._numbers = count(1)
        self._identities: dict[int, Identity] = {}
        self._colours_by_box: dict[bytes, Floats] = {}
        self._known_boxes: dict[int, Floats] = {}
        self._last_s: float | None = None

    def update(self, frame: Frame, detections: list[Detection]) -> list[Followed]:
        last_s, self._last_s = self._last_s, frame.time_s
        if last_s is not None and not 0 < frame.time_s - last_s <= _NAME_KEPT_S:
            # No track could start, which would look like an empty site.
            self._start_afresh()
            raise BlindError(
                f"nobody can be followed over {frame.time_s - last_s:.0f} s between frames"
            )
        huddled: dict[int, Floats] = {}
        if self._is_overhead:
            expected = {
                number: each.expected(frame.time_s).box
                for number, each in self._identities.items()
                if each.placed_s == last_s and frame.time_s - each.seen_s < _HUDDLED_FOR_S
            }
            detections, huddled, emerged = part(detections, expected)
            self._known_boxes = expected | huddled | emerged
        self._match(frame, detections, huddled)
        return [
            Followed(
                f"{each.category}-{each.number}{self._suffix}",
                each.expected(frame.time_s),
                each.seen_s < frame.time_s,
            )
            for each in self._identities.values()
            if self._is_reported(each, frame)
        ]

    def _start_afresh(self) -> None:
        self._byte_track.reset()
        self._identities = {}

    def _match(self, frame: Frame, detections: list[Detection], huddled: dict[int, Floats]) -> None:
        boxes = np.reshape([*(each.box for each in detections), *huddled.values()], (-1, 4))
        is_sure = np.array([each.is_sure for each in detections] + [False] * len(huddled), bool)
        # From above, a box is mostly floor, and its bands turn with the vehicle.
        colours = [NO_COLOURS if self._is_overhead else colours_in(frame.picture, b) for b in boxes]
        self._colours_by_box = dict(zip(map(np.ndarray.tobytes, boxes), colours, strict=True))
        scores, rows = np.where(is_sure, _SURE, _DOUBTFUL), np.arange(len(boxes))
        matched = self._byte_track.update(
            supervision.Detections(boxes, confidence=scores, data={"row": rows}),
            timestamp=frame.time_s,
        )
        overlaps = supervision.box_iou_batch(boxes, boxes)
        is_crowded = ((overlaps > _TOUCHING_OVERLAP) & is_sure & (rows[:, None] != rows)).any(
            axis=1
        )
        assert matched.tracker_id is not None
        for track, row in zip(
            matched.tracker_id.tolist(), matched.data.get("row", []), strict=True
        ):
            if row >= len(detections):
                if track in self._identities:
                    self._identities[track].place(boxes[row], frame.time_s)
            elif track >= 0:
                if track not in self._identities:
                    self._identities[track] = Identity(
                        next(self._numbers), detections[row], frame.time_s
                    )
                own_colours = NO_COLOURS if is_crowded[row] else colours[row]
                self._identities[track].see(detections[row], frame.time_s, own_colours)
        alive = {track.tracker_id for track in self._byte_track.tracks}
        self._identities = {n: each for n, each in self._identities.items() if n in alive}

    def _is_reported(self, identity: Identity, frame: Frame) -> bool:
        # A network also finds every car that is parked in the distance.
        if not (self._is_overhead or identity.category == WORKER or identity.has_moved):
            return False
        box = identity.expected(frame.time_s).box
        is_leaving = (box[:2] <= 0).any() or (box[2:] >= size_of(frame.picture)).any()
        return frame.time_s - identity.placed_s <= (0 if is_leaving else _REPORTED_FOR_S)

    def _compute(self, boxes_1: Floats, boxes_2: Floats) -> Floats:
        """ByteTrack asks with boxes alone: its tracks' expected ones, and the detections'."""
        by_box = {track.get_state_bbox().tobytes(): track for track in self._byte_track.tracks}
        tracks = [by_box[box.tobytes()] for box in boxes_1]
        identities = (self._identities.get(track.tracker_id) for track in tracks)
        expected = [self._known_boxes.get(t.tracker_id, t.get_state_bbox()) for t in tracks]
        return likeness(
            Looks(
                np.array(expected),
                np.array([each.colours if each else NO_COLOURS for each in identities]),
            ),
            np.array([track.time_since_update_seconds for track in tracks]),
            Looks(boxes_2, np.array([self._colours_by_box[box.tobytes()] for box in boxes_2])),
        )
