import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from banksman.camera.calibration import Calibration
from banksman.camera.survey import read_survey
from tests.camera.scenes import CORNERS, MATRIX, SIZE, ground, save_calibration, seen_from_pole

GRID = [x * y / 7 + 1j * y for x in (-4, -1.5, 1, 4) for y in (6, 9, 18)]
ELSEWHERE = np.array([0.5 + 8j, -4 + 12j, 5 + 13j, 2 + 6.5j])
PIXELS = seen_from_pole(CORNERS)


@pytest.fixture(autouse=True)
def picture(banksman):
    cv2.imwrite("still.png", ground())


def calibrated(*arguments, **more):
    return Calibration(read_survey(Path(save_calibration(*arguments, **more))))


def worst_error_m(calibration, bend=0.0):
    return np.abs(calibration.to_floor(seen_from_pole(ELSEWHERE, bend)) - ELSEWHERE).max()


def test_four_points_place_the_rest_of_the_floor():
    calibration = calibrated()
    assert worst_error_m(calibration) < 0.001
    assert "add a fifth" in calibration.describe()


def test_a_national_grid_loses_no_precision():
    origin = 512_345.67 + 5_812_345.67j
    calibration = calibrated(np.add(CORNERS, origin), PIXELS)
    assert calibration.to_floor(seen_from_pole(ELSEWHERE)) - origin == pytest.approx(
        ELSEWHERE, abs=0.001
    )


def test_the_sky_is_nowhere_on_the_floor():
    assert np.isnan(calibrated().to_floor(np.array([320 - 200j]))).all()


def test_the_residual_names_the_worst_point():
    floor = np.array(GRID)
    floor[4] += 0.4
    calibration = calibrated(floor, seen_from_pole(GRID))
    assert 0.05 < calibration.residual_m < 0.2
    assert "the worst is point 5" in calibration.describe()


@pytest.mark.parametrize(
    "lens", [{"camera_matrix": MATRIX.tolist(), "distortion": [-0.2, 0, 0, 0]}, "estimate"]
)
def test_a_wide_lens_is_corrected_at_any_size_of_picture(lens):
    pixels = seen_from_pole(GRID, -0.2)
    assert worst_error_m(calibrated(GRID, pixels), -0.2) > 0.1
    calibration = calibrated(GRID, pixels, lens=lens, size=SIZE)
    assert worst_error_m(calibration, -0.2) < 0.01
    halved = Calibration(calibration.survey.at_size(320, 240))
    assert halved.to_floor(seen_from_pole(ELSEWHERE, -0.2) / 2) == pytest.approx(
        ELSEWHERE, abs=0.01
    )


@pytest.mark.parametrize(
    ("floor", "pixels", "more", "reason"),
    [
        (CORNERS[:3], None, {}, "there are 3, and four or more"),
        ([7j, 9j, 11j, 13j], None, {}, "all lie on one line in the picture"),
        ([7j, 9j, 3 + 9j, 13j], None, {}, "all but point 3 lie on one line"),
        ([7j, 9j, 11j, 13j], PIXELS, {}, "one line on the floor"),
        (CORNERS, PIXELS[[0, 1, 2, 1]], {}, "2 and 4 are the same place in the picture"),
        (CORNERS, PIXELS[[1, 0, 2, 3]], {}, "swapped"),
        ([*GRID[:7], 9 + 9j], seen_from_pole(GRID[:8]), {}, "point 8 disagrees"),
        (np.multiply(CORNERS, 1000), PIXELS, {}, "give floor in metres"),
        (np.multiply(CORNERS, 1e-5) + 52j, PIXELS, {}, "give floor in metres"),
        (CORNERS, PIXELS * 3, {}, "outside this 640×480 picture"),
        (CORNERS, None, {"size": [1920, 1080]}, "another shape"),
        (CORNERS, None, {"lens": "estimate"}, "needs size, and 8 points"),
        (CORNERS, None, {"lense": "estimate"}, "lense: is not a known field"),
        (CORNERS, None, {"watch": [[0, 0], [1, 1], [1, 0], [0, 1]]}, "sides cross"),
    ],
)
def test_bad_points_are_refused_with_the_reason(banksman, floor, pixels, more, reason):
    calibration = save_calibration(floor, pixels, **more)
    error = banksman(
        "camera", "still.png", "--calibration", calibration, "--preview", "p.png", fails=True
    )
    assert "calibration.json: " in error
    assert reason in error


def test_a_file_saved_by_notepad_reads_the_same():
    path = Path(save_calibration())
    clean = read_survey(path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), "utf-16", newline="\r\n")
    assert read_survey(path) == clean


def test_the_manuals_example_fits():
    manual = (Path(__file__).parents[2] / "docs" / "cameras.md").read_text()
    Path("example.json").write_text(manual.split("```json")[1].split("```")[0])
    assert worst_error_m(Calibration(read_survey(Path("example.json")))) < 0.05


def test_the_preview_lays_its_grid_on_the_floor(banksman):
    banksman("camera", "still.png", "--preview", "plain.png")
    assert (cv2.imread("plain.png") == ground()).all()
    banksman("camera", "still.png", "--calibration", save_calibration(), "--preview", "grid.png")
    is_drawn = (cv2.imread("grid.png") != ground()).any(axis=2)
    crossing, middle = seen_from_pole([1 + 9j, 1.5 + 9.5j]).round()
    assert is_drawn[int(crossing.imag), int(crossing.real)]
    assert not is_drawn[int(middle.imag), int(middle.real)]
