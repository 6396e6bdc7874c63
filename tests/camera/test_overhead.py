"""AutoRisk's detector, from labelled clips to a track file, on synthetic video."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

from banksman.camera.detectors.catalogue import load_detector
from banksman.camera.detectors.interface import NetworkSettings
from banksman.camera.overhead.classifier import ShapeClassifier
from banksman.camera.overhead.descriptor import describe
from banksman.camera.pictures import BlindError, Frame
from banksman.camera.video import VideoFile
from banksman.cli import main
from tests.camera.scenes import save_video

WEDGE = np.array([-30 - 12j, -30 + 12j, 10 + 12j, 40, 10 - 12j])


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("depot")
    for arguments in [
        ["simulate-camera", "--duration", 25, "--output", folder],
        ["train-camera", folder / "labels.csv", "--output", folder / "depot.npz"],
    ]:
        main(list(map(str, arguments)), standalone_mode=False)
    return folder


def drawn(corners):
    points = np.column_stack([corners.real, corners.imag]) + 150
    return cv2.fillPoly(np.zeros((300, 300), np.uint8), [points.round().astype(np.int32)], 1)


def test_the_rays_of_a_rectangle_follow_from_its_sides():
    descriptor = describe(np.ones((41, 101), np.uint8), picture_area_px=100_000)
    angles = np.radians(np.arange(0, 360, 10))
    reach = 1 / np.maximum(np.abs(np.cos(angles)) / 50.5, np.abs(np.sin(angles)) / 20.5)
    assert descriptor[:36] == pytest.approx(reach / reach.max(), abs=0.02)
    assert descriptor[36] == pytest.approx(4.141)


@pytest.mark.parametrize("turn", [0.4, 2.0, np.pi, 4.5])
def test_the_rays_do_not_change_with_turn_or_scale(turn):
    plain, other = (describe(drawn(WEDGE * each), 90_000) for each in (2, 3 * np.exp(1j * turn)))
    assert other[:36] == pytest.approx(plain[:36], abs=0.03)
    assert other[36] / plain[36] == pytest.approx(2.25, rel=0.03)


def test_the_stored_matrices_decide_as_the_support_vector_machine_does():
    rng = np.random.default_rng(0)
    shapes, unseen = rng.uniform(0.1, 1, (2, 40, 37))
    classifier = ShapeClassifier.fit(shapes, ["car"] * 20 + ["van"] * 20)
    machine = SVC(C=10, kernel="poly", degree=2, gamma=1, coef0=1)
    machine.fit(
        classifier.examples, np.resize(["car"] * 20 + ["van"] * 20, len(classifier.examples))
    )
    assert classifier.classify(unseen) == machine.predict(unseen).tolist()


def test_other_vehicles_are_tracked_and_named_and_drawn(banksman, depot):
    banksman("simulate-camera", "--duration", 11, "--seed", 7, "--output", ".")
    banksman(
        *("camera", "video.mp4", "--calibration", "calibration.json", "--output", "tracks.csv"),
        *("--detector", depot / "depot.npz", "--annotated", "drawn.mp4"),
    )
    found, truth = pd.read_csv("tracks.csv"), pd.read_csv("truth.csv")
    assert list(found) == ["track", "t", "x", "y", "kind", "accuracy"]
    both = truth.merge(found, on="t", suffixes=("", "_found"))
    both = both[np.hypot(both["x"] - both["x_found"], both["y"] - both["y_found"]) < 0.6]
    assert len(both) > 0.9 * len(truth)
    assert len(found) <= len(truth)
    names = both.groupby("track")["track_found"].agg(lambda each: each.mode()[0].split("-")[0])
    assert names.tolist() == ["car", "forklift", "forklift", "worker", "worker", "truck", "truck"]

    plain, annotated = (list(VideoFile(Path(name)).frames()) for name in ("video.mp4", "drawn.mp4"))
    assert [each.time_s for each in annotated] == [each.time_s for each in plain]
    assert (cv2.absdiff(plain[-1].picture, annotated[-1].picture) > 80).sum() > 5000


def test_a_parked_vehicle_never_fades_into_the_floor(depot):
    detector = load_detector(str(depot / "depot.npz"), NetworkSettings())
    picture = VideoFile(depot / "video.mp4").first_picture()
    seen = [detector.detect(Frame(time_s, picture)) for time_s in range(100)]
    assert len(seen[-1]) == len(seen[0]) > 4


def test_another_floor_is_blindness_and_not_an_empty_site(depot):
    stripes = np.tile(np.uint8([40, 220]).repeat(40)[:, None], (480, 8, 3))
    with pytest.raises(BlindError):
        load_detector(str(depot / "depot.npz"), NetworkSettings()).detect(Frame(0, stripes))


def test_a_dark_video_is_refused_and_the_old_tracks_are_kept(banksman, depot):
    Path("tracks.csv").write_text("earlier")
    error = banksman(
        *(
            "camera",
            save_video([np.full((480, 640, 3), 9, np.uint8)] * 3),
            "--output",
            "tracks.csv",
        ),
        *("--calibration", depot / "calibration.json", "--detector", depot / "depot.npz"),
        fails=True,
    )
    assert "blind in every frame" in error
    assert Path("tracks.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("video.mp4;0,1;3;3;truck", "only floor is at that pixel at 0.1 s"),
        ("video.mp4;90;3;3;truck", "t 90 is outside the clip"),
        ("video.mp4;0;3;3;", "type is empty"),
        ("other.mp4;0;3;3;truck", "there is no clip other.mp4"),
    ],
)
def test_a_bad_label_is_refused_by_its_line(banksman, depot, row, reason):
    save_video([VideoFile(depot / "video.mp4").first_picture()] * 2)
    Path("labels.csv").write_text(f"Clip;T;U;V;Type\n{row}\n")
    error = banksman("train-camera", "labels.csv", "--output", "model.npz", fails=True)
    assert f"labels.csv: line 2: {reason}" in error
