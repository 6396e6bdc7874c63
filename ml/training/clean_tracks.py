"""A recording's believable fixes: those that the engine would evaluate."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Integers, Points
from banksman.core.recording import Recording
from banksman.core.tracking.tracks import FixStatus, Track
from banksman.core.tracking.whereabouts import MAX_GAP_S
from banksman.ml.forecasters.constant_velocity import ConstantVelocity


class CleanTrack(NamedTuple):
    """One device's fixes, in time order."""

    device: int
    time_s: Floats
    received_s: Floats
    positions: Points
    since_s: Floats  # when the unbroken stretch of each fix began


def clean_tracks(recording: Recording) -> list[CleanTrack]:
    tracks = {
        device: Track(each, ConstantVelocity()) for device, each in recording.profiles.items()
    }
    chunks = [np.empty((0, 5), complex)]
    for batch in recording.batches():
        rows = [
            (fix.device, fix.time_s, fix.received_s, fix.position, track.step(fix).since_s)
            for fix in batch
            if (track := tracks[fix.device]).take(fix) is FixStatus.LIVE
        ]
        chunks.append(np.array(rows, complex).reshape(-1, 5))
    fixes = np.concatenate(chunks)
    fixes = fixes[np.argsort(fixes[:, 0].real, kind="stable")]
    return [
        CleanTrack(int(own[0, 0].real), own[:, 1].real, own[:, 2].real, own[:, 3], own[:, 4].real)
        for own in np.split(fixes, _changes(fixes[:, 0].real))
        if len(own)
    ]


def regular_runs(recording: Recording, step_s: float = 1.0) -> Iterator[Points]:
    """Positions exactly one step apart, in runs that span no gap and no jump."""
    for track in clean_tracks(recording):
        breaks = (np.diff(track.time_s) > MAX_GAP_S) | (np.diff(track.since_s) != 0)
        for rows in np.split(np.arange(len(track.time_s)), np.flatnonzero(breaks) + 1):
            time_s = track.time_s[rows] - track.time_s[rows[0]]
            yield np.interp(np.arange(0, time_s[-1] + 1e-3, step_s), time_s, track.positions[rows])


def _changes(values: Floats) -> Integers:
    return np.flatnonzero(np.diff(values)) + 1
