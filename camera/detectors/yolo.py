"""An ONNX export of YOLOv10, or of YOLOv8 or 11, that a user brings. None is shipped."""

import ast
from pathlib import Path

import cv2
import numpy as np
from onnxruntime.capi import onnxruntime_pybind11_state as onnx_errors

from banksman.camera.detectors.interface import Detection, NetworkSettings
from banksman.camera.detectors.networks import Classes, corners, open_session
from banksman.camera.pictures import Frame, size_of
from banksman.core.errors import InputError

_USUAL_SIDE_PX = 640
_PADDING = 114
_CONFIDENCE = 0.35
# An export that names no classes is taken to have COCO's, which begin with these.
_COCO = ["person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck"]
_UNREADABLE = (
    onnx_errors.Fail,
    onnx_errors.InvalidArgument,
    onnx_errors.InvalidGraph,
    onnx_errors.InvalidProtobuf,
    onnx_errors.NotImplemented,
)


class Yolo:
    is_overhead = False

    def __init__(self, path: Path, settings: NetworkSettings) -> None:
        try:
            self._session = open_session(path, settings.threads)
        except _UNREADABLE as error:
            raise InputError(f"is not an ONNX model that can be run: {error}") from error
        self._input, *others = self._session.get_inputs()
        if others or len(self._input.shape) != 4 or self._input.shape[1] != 3:
            raise InputError("must take one input, of shape [1, 3, height, width]")
        self._height, self._width = (
            side if isinstance(side, int) else _USUAL_SIDE_PX for side in self._input.shape[2:]
        )
        names = self._session.get_modelmeta().custom_metadata_map.get("names")
        self._class_count = len(_labels(names)) if names else 80
        self._classes = Classes(
            _labels(names) if names else _COCO,
            settings.machines,
            settings.confidence or _CONFIDENCE,
        )
        # A model of another sort is refused now, and not once a camera depends on it.
        self.detect(Frame(0, np.zeros((self._height, self._width, 3), np.uint8)))

    def detect(self, frame: Frame) -> list[Detection]:
        size = np.array(size_of(frame.picture))
        scale = min((self._width, self._height) / size)
        width, height = np.round(size * scale).astype(int).tolist()
        left, top = (self._width - width) // 2, (self._height - height) // 2
        padded = np.full((self._height, self._width, 3), _PADDING, np.uint8)
        padded[top : top + height, left : left + width] = cv2.resize(frame.picture, (width, height))
        precision = np.float16 if self._input.type == "tensor(float16)" else np.float32
        pixels = cv2.dnn.blobFromImage(padded, 1 / 255).astype(precision)
        found = self._session.run(None, {self._input.name: pixels})[0][0].astype(float)
        if found.ndim == 2 and found.shape[1] == 6:
            boxes, scores, classes = found[:, :4], found[:, 4], found[:, 5].astype(int)
        elif found.ndim == 2 and len(found) == 4 + self._class_count:
            boxes, (scores, classes) = corners(found.T), self._classes.best(found[4:].T)
        else:
            raise InputError(
                f"gives {[1, *found.shape]}: expected [1, boxes, 6], as YOLOv10 does, or "
                f"[1, {4 + self._class_count}, boxes]"
            )
        boxes = np.clip((boxes - [left, top] * 2) / scale, 0, np.tile(size, 2))
        return self._classes.detections(boxes, scores, classes)


def _labels(names: str) -> list[str]:
    """The exporter writes its classes as a Python dictionary, by number."""
    try:
        by_number = ast.literal_eval(names)
        return [str(by_number[number]) for number in range(len(by_number))]
    except (ValueError, SyntaxError, KeyError, TypeError) as error:
        raise InputError("its names must read like {0: 'person', 1: 'forklift'}") from error
