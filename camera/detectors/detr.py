"""The default detector: DETR with a ResNet-50, which is under the Apache licence."""

import hashlib
import json
import logging
import tempfile
from pathlib import Path
from types import SimpleNamespace

import cv2
import huggingface_hub
import numpy as np
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

from banksman.camera.detectors.detr_graph import build_graph, place_codes
from banksman.camera.detectors.interface import Detection, NetworkSettings
from banksman.camera.detectors.networks import Classes, corners, open_session
from banksman.camera.pictures import Frame, Picture, size_of
from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Floats

_log = logging.getLogger(__name__)

DEFAULT_NAME = "facebook/detr-resnet-50"
# Part of a prepared model's name, so raise it whenever the graph or its rounding changes.
_FORMAT_VERSION = 1
_AREA_PX = 768 * 576
# DETR gives even an arm behind a post 0.95.
_CONFIDENCE = 0.98
# ImageNet's, for red, green and blue.
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_SHAPE = {
    "model_type": "detr",
    "backbone": "resnet50",
    "dilation": False,
    "d_model": 256,
    "encoder_layers": 6,
    "decoder_layers": 6,
}


class Detr:
    is_overhead = False

    def __init__(self, name: str, settings: NetworkSettings) -> None:
        """`name` is a model's on the Hugging Face Hub, or a folder with the same two files."""
        config = json.loads(_fetch(name, "config.json").read_bytes())
        if any(config.get(key) != value for key, value in _SHAPE.items()):
            raise InputError("is not a DETR with a ResNet-50")
        labels = [config["id2label"][str(number)] for number in range(len(config["id2label"]))]
        self._classes = Classes(labels, settings.machines, settings.confidence or _CONFIDENCE)
        self._session = open_session(_prepared(_fetch(name, "model.safetensors")), settings.threads)

    def detect(self, frame: Frame) -> list[Detection]:
        chances, boxes = self._session.run(["chances", "boxes"], _inputs(frame.picture, _AREA_PX))
        boxes = corners(boxes).clip(0, 1) * np.tile(size_of(frame.picture), 2)
        return self._classes.detections(boxes, *self._classes.best(chances))


def _inputs(picture: Picture, area_px: int) -> dict[str, Floats]:
    scale = (area_px / picture[..., 0].size) ** 0.5
    filtering = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    resized = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=filtering)
    planes = np.ascontiguousarray(resized.transpose(2, 0, 1))
    pixels = (planes - _MEAN[:, None, None]) / _SPREAD[:, None, None]
    return {"pixels": pixels[None], "places": place_codes(*resized.shape[:2])}


def _fetch(name: str, file: str) -> Path:
    if Path(name).is_dir():
        return Path(name, file)
    try:
        return Path(huggingface_hub.hf_hub_download(name, file))
    except (EntryNotFoundError, HfHubHTTPError) as error:
        raise InputError(
            f"{file} cannot be fetched from huggingface.co. Check the name and the connection, or "
            "give --detector a folder with config.json and model.safetensors in it"
        ) from error


def _prepared(weights: Path) -> Path:
    with weights.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256").hexdigest()
    folder = huggingface_hub.cached_assets_path("banksman", "detr")
    path = folder / f"{digest[:16]}-{_FORMAT_VERSION}.onnx"
    if not path.exists():
        _log.info("Preparing the detector, which is done once")
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            _save_in_bytes(weights, Path(scratch, path.name))
            Path(scratch, path.name).replace(path)
    return path


def _save_in_bytes(weights: Path, path: Path) -> None:
    """The ResNet runs in whole bytes, for speed. The transformer's boxes would not bear it."""
    import safetensors.numpy
    from onnxruntime import quantization
    from sklearn.datasets import load_sample_images

    try:
        model = build_graph(safetensors.numpy.load_file(weights))
    except (KeyError, safetensors.SafetensorError) as error:
        raise InputError(f"its weights are not laid out as {DEFAULT_NAME}'s: {error}") from error
    nodes = model.graph.node
    resnet_end = max(number for number, node in enumerate(nodes) if node.op_type == "Conv")
    # Any photographs tell each layer's range, and scikit-learn comes with two.
    samples = (_inputs(picture, _AREA_PX // 2) for picture in load_sample_images().images)
    # It advises, through the root logger, a step that this graph does not need.
    logging.root.addFilter(quiet := logging.Filter("banksman"))
    try:
        quantization.quantize_static(
            model,
            path,
            SimpleNamespace(get_next=lambda: next(samples, None)),
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool"],
            nodes_to_quantize=[node.name for node in nodes[:resnet_end]],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            # Weights of seven bits, since sums of eight overflow on processors without VNNI.
            reduce_range=True,
        )
    finally:
        logging.root.removeFilter(quiet)
