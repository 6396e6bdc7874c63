"""Recordings cut into examples: a history, and the ten seconds that followed it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from banksman.ml.arrays import Floats, Integers, Points
from banksman.ml.forecasters.interface import Forecaster, Histories
from banksman.ml.playback import moments
from banksman.ml.recording import Recording
from banksman.ml.scoring.whereabouts import Whereabouts


class Windows(NamedTuple):
    devices: Integers
    time_s: Floats
    histories: Histories
    futures: Points  # [windows, horizons]

    def take(self, rows: np.ndarray) -> "Windows":
        return Windows(
            self.devices[rows], self.time_s[rows], self.histories[rows], self.futures[rows]
        )

    @classmethod
    def join(cls, parts: Sequence["Windows"]) -> "Windows":
        devices, time_s, histories, futures = zip(*parts, strict=True)
        joined = Histories.join(list(histories))
        return cls(np.concatenate(devices), np.concatenate(time_s), joined, np.concatenate(futures))


def window_batches(recording: Recording, timing: Forecaster) -> Iterator[Windows]:
    """Through the engine's own intake, so that training sees what serving will."""
    truth = Whereabouts(recording.devices, recording.column("t"), recording.positions())
    for devices, time_s, histories in moments(timing, recording):
        futures = truth.at(devices[:, None], time_s[:, None] + timing.horizons_s)
        whole = np.flatnonzero(np.isfinite(futures).all(axis=1))
        if len(whole):
            yield Windows(devices, time_s, histories, futures).take(whole)
