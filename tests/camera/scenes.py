"""Small videos, and a camera on a pole whose geometry is known."""

import json
from pathlib import Path

import cv2
import numpy as np

from banksman.camera.pictures import Frame
from banksman.camera.video import writing_video

SIZE = 640, 480
MATRIX = np.array([[600.0, 0, 320], [0, 600, 240], [0, 0, 1]])
CORNERS = [-3 + 7j, 3 + 7j, 6 + 16j, -6 + 16j]


def seen_from_pole(floor, bend=0.0):
    """From 6 m up, looking along y and 30° down."""
    points = np.array([[each.real, each.imag, -6] for each in floor], float)
    turn = np.array([np.radians(120), 0, 0])
    pixels, _ = cv2.projectPoints(points, turn, np.zeros(3), MATRIX, np.array([bend, 0, 0, 0]))
    return pixels[:, 0] @ [1, 1j]


def matches(floor, pixels):
    return [
        {"pixel": [pixel.real, pixel.imag], "floor": [place.real, place.imag]}
        for place, pixel in zip(map(complex, floor), map(complex, pixels), strict=True)
    ]


def save_calibration(floor=CORNERS, pixels=None, **more):
    points = matches(floor, seen_from_pole(floor) if pixels is None else pixels)
    Path("calibration.json").write_text(json.dumps({"points": points, **more}))
    return "calibration.json"


def ground(size=SIZE):
    mottles = np.random.default_rng(0).integers(90, 150, (12, 16, 1), np.uint8).repeat(3, axis=2)
    return cv2.resize(mottles, size, interpolation=cv2.INTER_CUBIC)


def save_video(pictures, name="video.mp4", per_second=10):
    with writing_video(Path(name)) as write:
        for number, picture in enumerate(pictures):
            write(Frame(number / per_second, picture))
    return name
