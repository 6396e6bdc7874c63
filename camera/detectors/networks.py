"""What the pretrained networks share: running them, and reading their boxes."""

from collections.abc import Collection, Sequence
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from banksman.camera.detectors.interface import WORKER, Detection, category_of
from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats, Integers

# As a share of the score that starts a track.
_DOUBTFUL_FROM = 0.7
# A network's doubt over car or truck is no doubt that it is a machine.
_MACHINE_SURE_FROM = 0.7
_SAME_THING_OVERLAP = 0.6
_USUAL_MACHINES = (
    *("car", "truck", "bus", "van", "vehicle", "machine", "machinery", "forklift", "excavator"),
    *("dumper", "dump truck", "loader", "bulldozer", "crane", "roller", "telehandler", "tractor"),
)


def open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin, and take the core that decodes the stream.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class Classes:
    """Which of a network's classes are people or machines."""

    def __init__(self, labels: Sequence[str], machines: Collection[str], sure_from: float) -> None:
        self._categories = [category_of(label) for label in labels]
        is_person = np.array(self._categories) == WORKER
        self._sure_from = np.where(is_person, sure_from, min(sure_from, _MACHINE_SURE_FROM))
        chosen = {category_of(name) for name in machines}
        known = ", ".join(sorted(set(self._categories) - {"n/a"}))
        if unknown := chosen - set(self._categories):
            raise InputError(f"has no class {min(unknown)!r}, only: {known}")
        self.wanted = np.flatnonzero(
            np.isin(self._categories, [WORKER, *(chosen or _USUAL_MACHINES)])
        )
        if not self.wanted.size:
            raise InputError(f"knows neither people nor machines; give --machine, one of: {known}")

    def best(self, scores: Floats) -> tuple[Floats, Integers]:
        """Of a score for each box and class, each box's best wanted one, and its class."""
        wanted = scores[:, self.wanted]
        return wanted.max(axis=1), self.wanted[wanted.argmax(axis=1)]

    def detections(self, boxes: Floats, scores: Floats, classes: Integers) -> list[Detection]:
        """Without repeats. Each stands at the foot of its box."""
        rows = np.flatnonzero(np.isin(classes, self.wanted))
        rows = rows[scores[rows] >= _DOUBTFUL_FROM * self._sure_from[classes[rows]]]
        are_sure = scores[rows] >= self._sure_from[classes[rows]]
        categories = [self._categories[each] for each in classes[rows]]
        boxes, scores = boxes[rows].astype(float), scores[rows]
        kept = cv2.dnn.NMSBoxesBatched(
            np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).tolist(),
            scores.tolist(),
            [int(each == WORKER) for each in categories],
            0,
            _SAME_THING_OVERLAP,
        )
        feet = boxes[:, [0, 2]].mean(axis=1) + 1j * boxes[:, 3]
        return [Detection(boxes[row], categories[row], feet[row], are_sure[row]) for row in kept]


def corners(centres_and_sizes: Floats) -> Floats:
    centres, sizes = centres_and_sizes[:, :2], centres_and_sizes[:, 2:4]
    return np.hstack([centres - sizes / 2, centres + sizes / 2])
