"""What a network's outputs mean: a best path, and a mixture of paths with Gaussian errors."""

from typing import NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Points
from banksman.ml.forecasters.interface import Forecasts

HORIZONS = 10
# Errors grow with the horizon. Scaled by this, every output is of about the same size.
REACH = (0.3 * np.arange(1, HORIZONS + 1)).astype(np.float32)[:, None]
LOG_SPREAD_RANGE = (-3.5, 3.0)


class Head(NamedTuple):
    """Views of the outputs. The last axis is along and across the track's heading."""

    best: Floats  # [tracks, HORIZONS, 2]
    paths: Floats  # [tracks, paths, HORIZONS, 2]
    log_spreads: Floats  # [tracks, paths, HORIZONS, 2]
    logits: Floats  # [tracks, paths]


def output_width(paths: int) -> int:
    return 2 * HORIZONS + paths * (4 * HORIZONS + 1)


def path_count(width: int) -> int:
    return (width - 2 * HORIZONS) // (4 * HORIZONS + 1)


def split(outputs: Floats) -> Head:
    count, paths = len(outputs), path_count(outputs.shape[1])
    curves = outputs[:, :-paths].reshape(count, -1, HORIZONS, 2)
    return Head(curves[:, 0], curves[:, 1 : 1 + paths], curves[:, 1 + paths :], outputs[:, -paths:])


def softmax(logits: Floats, axis: int = 1) -> Floats:
    powers = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return powers / powers.sum(axis=axis, keepdims=True)


def to_forecasts(outputs: Floats, base: Points, frame: Points) -> Forecasts:
    """The outputs are offsets from `base` [tracks, HORIZONS], in units of `frame` [tracks]."""
    head = split(outputs)
    reach = frame[:, None] * REACH[:, 0]
    paths = head.paths.view(np.complex64)[..., 0]
    variance = np.exp(2 * np.clip(head.log_spreads, *LOG_SPREAD_RANGE)) / 2
    along, across = variance[..., 0], variance[..., 1]
    squared: Points = (reach * reach)[:, None]
    return Forecasts(
        best=base + reach * head.best.view(np.complex64)[..., 0],
        paths=base[:, None] + reach[:, None] * paths,
        weights=softmax(head.logits.astype(float)),
        variance_m2=np.abs(squared) * (along + across),
        stretch_m2=squared * (along - across),
    )


def to_targets(actual: Points, base: Points, frame: Points) -> Floats:
    """The `best` outputs that would have been exactly right: [tracks, HORIZONS, 2]."""
    offsets = ((actual - base) / frame[:, None]).astype(np.complex64)
    return offsets[..., None].view(np.float32) / REACH
