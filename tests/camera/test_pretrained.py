"""The real DETR, and small ONNX models that speak as YOLO's exports do."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import onnx.parser
import pandas as pd
import pytest
from matplotlib.cbook import get_sample_data

from banksman.camera.detectors.catalogue import load_detector
from banksman.camera.detectors.interface import NetworkSettings
from banksman.camera.pictures import Frame
from banksman.core.errors import InputError
from tests.camera.scenes import ground, save_calibration, save_video, seen_from_pole

pytestmark = pytest.mark.usefixtures("banksman")


def test_the_default_detector_follows_a_photograph_of_a_person(banksman):
    photograph = cv2.imread(get_sample_data("grace_hopper.jpg", asfileobj=False))
    person = cv2.resize(photograph[..., ::-1], (128, 150), interpolation=cv2.INTER_AREA)
    places = np.array([-0.2, 0, 0.2]) + 9j
    pictures = [ground() for _ in places]
    for picture, foot in zip(pictures, seen_from_pole(places), strict=True):
        left, bottom = round(foot.real) - 64, round(foot.imag)
        picture[bottom - 150 : bottom, left : left + 128] = person
    banksman(
        "camera", save_video(pictures), "--calibration", save_calibration(), "--output", "t.csv"
    )
    tracks = pd.read_csv("t.csv")
    assert tracks[["track", "t", "kind"]].values.tolist() == [
        ["worker-1", t, "worker"] for t in (0.1, 0.2)
    ]
    assert tracks["x"].tolist() == pytest.approx([0, 0.2], abs=0.09)
    # The portrait has no feet, so the foot of its box is a few pixels unsure.
    assert tracks["y"].tolist() == pytest.approx([9, 9], abs=0.4)


def yolo(rows, names=None, machines=(), confidence=None):
    """Gives `rows`, with the scores multiplied by the red at the centre of its input."""
    rows = np.array([rows], np.float32)
    is_score = np.zeros_like(rows)
    is_score[np.s_[..., 4] if rows.shape[2] == 6 else np.s_[:, 4:]] = 1
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        yolo (float[1, 3, 320, 320] images) => (float[1, A, B] output0) {
            centre = Constant<value = int64[1, 4] {0, 0, 160, 160}>()
            red = GatherND(images, centre)
            factors = Pow(red, is_score)
            output0 = Mul(rows, factors)
        }""")
    for name, array in [("rows", rows), ("is_score", is_score)]:
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    if names:
        onnx.helper.set_model_props(model, {"names": str(dict(enumerate(names)))})
    onnx.save(model, "yolo.onnx")
    return load_detector("yolo.onnx", NetworkSettings(machines, confidence))


def detections(detector, colour=(255, 0, 0)):
    seen = detector.detect(Frame(0, np.full((360, 640, 3), colour, np.uint8)))
    return [(each.category, each.box.tolist(), each.is_sure) for each in seen]


def test_yolov10s_boxes_come_back_out_of_the_letterbox():
    person, truck, bench = (
        [10, 80, 30, 130, 0.9, 0],
        [50, 70, 150, 120, 0.3, 7],
        [0, 70, 9, 90, 1, 13],
    )
    detector = yolo([person, truck, bench])
    assert detections(detector) == [
        ("worker", [20, 20, 60, 120], True),
        ("truck", [100, 0, 300, 100], False),
    ]
    assert detections(detector, colour=(0, 0, 255)) == []


def test_yolov8s_repeats_are_dropped_and_a_sites_own_classes_are_used():
    worker, again = [20, 105, 20, 50, 0.9, 0, 0], [21, 105, 20, 50, 0.8, 0, 0]
    helmet, panel = [20, 85, 8, 8, 0, 0.9, 0], [100, 95, 100, 50, 0, 0, 0.7]
    rows, names = np.transpose([worker, again, helmet, panel]), ["Worker", "Helmet", "Panel"]
    assert [each[0] for each in detections(yolo(rows, names))] == ["worker"]
    assert detections(yolo(rows, names, ["panel"]))[1:] == [("panel", [100, 0, 300, 100], True)]
    with pytest.raises(InputError, match="has no class 'crane', only: helmet, panel, worker"):
        yolo(rows, names, ["crane"])


def test_a_machine_needs_less_confidence_than_a_person():
    detector = yolo([[10, 80, 30, 130, 0.9, 0], [50, 70, 150, 120, 0.8, 7]], confidence=0.98)
    assert [(each[0], each[2]) for each in detections(detector)] == [
        ("worker", False),
        ("truck", True),
    ]


def test_other_models_are_refused_at_the_start():
    with pytest.raises(InputError, match=r"gives \[1, 10, 85\]: expected"):
        yolo(np.zeros((10, 85)))
    Path("yolo.onnx").write_text("not a model")
    with pytest.raises(InputError, match=r"yolo\.onnx: is not an ONNX model"):
        load_detector("yolo.onnx", NetworkSettings())
