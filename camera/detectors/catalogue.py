"""A detector, by its name or its file."""

import re
from pathlib import Path

from banksman.camera.detectors.detr import DEFAULT_NAME, Detr
from banksman.camera.detectors.interface import Detector, NetworkSettings
from banksman.camera.detectors.yolo import Yolo
from banksman.camera.overhead.detector import OverheadDetector
from banksman.core.errors import InputError, blaming
from banksman.ml.forecasters.model_file import ModelFile


def load_detector(name: str | None, settings: NetworkSettings) -> Detector:
    name = name or DEFAULT_NAME
    path = Path(name)
    with blaming(name):
        if path.suffix.lower() in (".pt", ".pth"):
            raise InputError("is a PyTorch file, which can run code when opened: export it to ONNX")
        if path.is_file() and path.suffix.lower() == ".onnx":
            return Yolo(path, settings)
        if path.is_file():
            return OverheadDetector.from_file(ModelFile.from_bytes(path.read_bytes()))
        if path.is_dir() or re.fullmatch(r"\w[\w.-]*/\w[\w-]*", name):
            return Detr(name, settings)
        raise InputError(f"is neither a file nor a model's name, such as {DEFAULT_NAME}")
