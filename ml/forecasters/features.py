"""A track's last half minute, as numbers that do not depend on place, heading or pace."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Points, unit
from banksman.ml.forecasters.interface import Histories

HISTORY_STEPS = 31
# Mean velocities over spans that widen into the past.
_SPANS_S = list(pairwise([0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 30]))
_REPORTED_STEPS = 4
_COMPARED_STEPS = 16
# Someone who stands still has no pace to scale by.
_LEAST_PACE_MPS = 0.5
_CLIP = 6.0


def _span_matrix() -> Points:
    matrix = np.zeros((HISTORY_STEPS, len(_SPANS_S)), complex)
    for column, (newer, older) in enumerate(_SPANS_S):
        matrix[[-1 - newer, -1 - older], column] = np.array([1, -1]) / (older - newer)
    return matrix


_VELOCITIES = _span_matrix()
_RECENCY = np.array([0.3, 0.25, 0.2, 0.1, 0.05, 0.04, 0.04, 0.02, 0, 0, 0, 0, 0])
_SPAN_MIDDLES_S = np.mean(_SPANS_S, axis=1)


class Described(NamedTuple):
    features: Floats  # [tracks, n]
    # Multiplying by it turns a normalised offset from the latest fix back into site metres.
    frame: Points  # [tracks]
    velocity: Points  # [tracks], recent and normalised


def describe(histories: Histories) -> Described:
    positions = histories.positions
    velocities = (positions - positions[:, -1:]) @ _VELOCITIES
    speeds = np.abs(velocities)
    speed_mps = histories.speed_mps[:, -_COMPARED_STEPS:]
    heading = histories.heading[:, -_COMPARED_STEPS:]
    has_speed, has_heading = np.isfinite(speed_mps), np.isfinite(heading)
    speed_mps, heading = np.where(has_speed, speed_mps, 0.0), np.where(has_heading, heading, 0.0)

    # The weight of the seconds before a track began goes to the velocity that it reports.
    unknown = (histories.known_s[:, None] < _SPAN_MIDDLES_S) @ _RECENCY
    known = np.maximum(1 - unknown, _RECENCY[0])
    first = (histories.known_s == 0) * speed_mps[:, -1] * heading[:, -1]
    velocity = velocities @ _RECENCY / known + first
    pace = np.hypot(speeds @ _RECENCY / known + np.abs(first), _LEAST_PACE_MPS)
    direction = unit(velocity + 1e-3 * velocities[:, -5:].sum(axis=1))
    frame = direction * pace

    turned = velocities / frame[:, None]
    steps = positions[:, 1:] - positions[:, :-1]
    jerks = np.abs(steps[:, 1:] - steps[:, :-1])
    # How far this phone's own speed and bearing have lately agreed with its positions.
    lately = steps[:, -_COMPARED_STEPS:]
    reported = speed_mps * heading
    disagreement = np.abs(reported - lately).sum(axis=1) * has_speed[:, -1] / _COMPARED_STEPS
    mean_reported = reported.sum(axis=1) / (_COMPARED_STEPS * frame)
    accuracy_m = histories.accuracy_m
    has_accuracy = np.isfinite(accuracy_m)
    scalars = np.array(
        [
            np.log(pace),
            0.5 * np.log(jerks[:, -4:].sum(axis=1) / 4 + 0.02),
            0.5 * np.log(jerks.sum(axis=1) / np.clip(histories.known_s, 1, 29) + 0.02),
            np.minimum(histories.known_s, 30) / 30,
            unknown,
            np.minimum(histories.interval_s, 5) - 1,
            has_accuracy,
            np.log(np.where(has_accuracy, accuracy_m, 5.0) / 5),
            has_speed[:, -1],
            has_heading[:, -1],
            disagreement / pace,
            mean_reported.real,
            mean_reported.imag,
            speed_mps.sum(axis=1) / (_COMPARED_STEPS * pace),
        ]
    ).T
    parts = [
        turned.view(float),
        speeds / pace[:, None],
        speed_mps[:, -_REPORTED_STEPS:] / pace[:, None],
        (heading[:, -_REPORTED_STEPS:] * direction.conj()[:, None]).view(float),
        scalars,
    ]
    features = np.concatenate(parts, axis=1, dtype=np.float32)
    return Described(np.clip(features, -_CLIP, _CLIP, out=features), frame, velocity / frame)
