"""Floor recordings as examples to fit on, with the last of each kept back to choose by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from banksman.core.errors import InputError
from banksman.core.geometry.arrays import Integers
from banksman.core.recording import Recording
from banksman.ml.forecasters.interface import Forecaster
from banksman.ml.training.windows import Windows, window_batches

_KEPT_BACK_SHARE = 0.12
_LEAST_EXAMPLES = 20
_TRACKS_TO_SPLIT_BY = 8


class Examples(NamedTuple):
    windows: Windows
    sources: Integers  # the recording that each came from
    fitted: Integers  # rows
    kept_back: Integers


def examples_of(
    recordings: Sequence[Recording], timing: Forecaster, most: int, seed: int, whole: bool
) -> Examples:
    """Without `whole`, a future that is cut short counts too, with NaN for the rest."""
    rng = np.random.default_rng(seed)
    share = most / max(sum(len(each.devices) for each in recordings), 1)
    parts, roles = [], []
    for source, recording in enumerate(recordings):
        batches = window_batches(recording, timing, timing.horizon_steps if whole else 1)
        if drawn := [each.take(rng.random(len(each.time_s)) < share) for each in batches]:
            parts.append(Windows.join(drawn))
            roles.append([np.full(len(parts[-1].time_s), source), *_split(parts[-1], timing)])
    sources, fitted, kept_back = np.concatenate([np.empty((3, 0), int), *roles], axis=1)
    if fitted.sum() < _LEAST_EXAMPLES or not kept_back.any():
        raise InputError(
            f"too little to learn from: give a few minutes of tracks, each well over "
            f"{timing.horizons_s[-1]:g} s long"
        )
    return Examples(Windows.join(parts), sources, np.flatnonzero(fitted), np.flatnonzero(kept_back))


def _split(windows: Windows, timing: Forecaster) -> list[np.ndarray]:
    """The tracks that start last or, where there are few, the last stretch of time."""
    devices, first, counts = np.unique(windows.devices, return_index=True, return_counts=True)
    if len(devices) >= _TRACKS_TO_SPLIT_BY and counts.max() < counts.sum() * _KEPT_BACK_SHARE:
        last = devices[np.argsort(first)][-round(_KEPT_BACK_SHARE * len(devices)) :]
        kept_back = np.isin(windows.devices, last)
        return [~kept_back, kept_back]
    cut_s = np.quantile(windows.time_s, 1 - _KEPT_BACK_SHARE) if len(devices) else 0.0
    return [windows.time_s < cut_s - timing.horizons_s[-1], windows.time_s >= cut_s]
