"""What the camera benchmarks share: tracks scored against the truth, frame by frame."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import supervision
from scipy.optimize import linear_sum_assignment
from trackers.eval import compute_clear_metrics, compute_identity_metrics

BOX = ["left", "top", "right", "bottom"]


class Score(NamedTuple):
    mota: float
    idf1: float
    switches: int
    precision: float
    recall: float


def as_table(fixes_by_frame):
    rows = [
        (frame, fix.track, fix.seen.category, fix.position, fix.accuracy_m, *fix.seen.box)
        for frame, fixes in fixes_by_frame.items()
        for fix in fixes
    ]
    return pd.DataFrame(
        rows, columns=["frame", "track", "category", "position", "accuracy_m", *BOX]
    )


def by_frame(truth, found):
    found_in = dict(list(found.groupby("frame")))
    return [(true, found_in.get(frame, found[:0])) for frame, true in truth.groupby("frame")]


def distances_m(true, found):
    return np.abs(true["position"].to_numpy()[:, None] - found["position"].to_numpy(complex))


def within_a_metre(true, found):
    return np.maximum(0, 1 - distances_m(true, found) / 2)


def overlap(true, found):
    return supervision.box_iou_batch(true[BOX].to_numpy(float), found[BOX].to_numpy(float))


def score(truth, found, similarity=within_a_metre):
    """CLEAR MOT and identity measures, where a match needs a similarity of a half."""
    frames = by_frame(*(each.assign(id=each["track"].factorize()[0]) for each in (truth, found)))
    ids = [[pair[side]["id"].to_numpy() for pair in frames] for side in (0, 1)]
    similarities = [similarity(*pair) for pair in frames]
    clear = compute_clear_metrics(*ids, similarities)
    idf1 = compute_identity_metrics(*ids, similarities)["IDF1"]
    return Score(clear["MOTA"], idf1, clear["IDSW"], clear["CLR_Pr"], clear["CLR_Re"])


def pairs(truth, found, within_m):
    """The rows of `found` that are near a true position, with its category and their distance."""
    rows = []
    for true, seen in by_frame(truth, found):
        apart_m = distances_m(true, seen)
        for row, column in zip(*linear_sum_assignment(np.minimum(apart_m, within_m)), strict=True):
            if apart_m[row, column] < within_m:
                rows.append((seen.index[column], true["category"].iat[row], apart_m[row, column]))
    return pd.DataFrame(rows, columns=["row", "true", "error_m"]).join(found, on="row")
