"""Recordings cut into examples: a history, and what followed it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Integers, Points
from banksman.core.playback import moments
from banksman.core.recording import Recording
from banksman.ml.forecasters.interface import Forecaster, Histories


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


def window_batches(
    recording: Recording, timing: Forecaster, least_steps: int | None = None
) -> Iterator[Windows]:
    """Through the engine's own intake, so that training sees what serving will.

    Each has a whole future or, if `least_steps` is given, at least that much of one.
    """
    truth = recording.whereabouts()
    for devices, time_s, histories in moments(timing, recording):
        futures = truth.at(devices[:, None], time_s[:, None] + timing.horizons_s)
        whole = np.flatnonzero(np.isfinite(futures[:, :least_steps]).all(axis=1))
        if len(whole):
            yield Windows(devices, time_s, histories, futures).take(whole)
