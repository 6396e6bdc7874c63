"""The rival to beat: a plain fence around each hazard, with no forecast."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import shapely

from banksman.core.geometry.arrays import Flags, Floats, Integers, to_xy
from banksman.core.operations.contact import LOST_AFTER_S
from banksman.core.recording import Recording
from banksman.core.site.hazards import Hazard
from banksman.ml.evaluation.scoring.episode_scorer import PairKey
from banksman.ml.evaluation.scoring.episodes import PairStory, Span
from banksman.ml.training.clean_tracks import CleanTrack, clean_tracks

CLEARS_FURTHER_OUT_M = 2.0
Visits = Mapping[PairKey, Sequence[Span]]


class Clearances:
    """Each device's distance from each hazard zone, at every fix within `reach_m` of it."""

    def __init__(self, recording: Recording, reach_m: float) -> None:
        tracks = {track.device: track for track in clean_tracks(recording)}
        parts = [np.empty((0, 7))]
        for track in tracks.values():
            hazards = [h for h in recording.hazards if h.concerns(recording.kinds[track.device])]
            following_s = np.append(track.received_s[1:], np.inf)
            is_last = following_s - track.received_s > LOST_AFTER_S
            until_s = np.where(is_last, track.received_s + 1e-3, following_s)
            for hazard, rows, clearance_m in _near(track, hazards, tracks, reach_m):
                ids = np.broadcast_to([track.device, hazard], (len(rows), 2))
                times = track.time_s[rows], track.received_s[rows], until_s[rows]
                parts.append(np.column_stack([ids, *times, track.since_s[rows], clearance_m]))
        columns = np.concatenate(parts).T
        self._devices, self._hazards = columns[:2].astype(int)
        self._time_s, self._received_s, self._until_s, self._since_s, self._clearance_m = columns[
            2:
        ]
        self._follows = np.zeros(len(self._time_s), bool)
        self._follows[1:] = (
            (np.diff(self._devices) == 0)
            & (np.diff(self._hazards) == 0)
            & (self._received_s[1:] == self._until_s[:-1])
        )

    def visits(self) -> Visits:
        """The spans spent inside each hazard zone."""
        stories: dict[PairKey, PairStory] = {}
        for pair, first, last in self._runs(self._clearance_m <= 0):
            story = stories.setdefault(pair, PairStory())
            story.note_inside(self._time_s[first], True, self._since_s[first])
            story.note_inside(self._until_s[last], False, 0.0)
        return {pair: story.inside for pair, story in stories.items()}

    def fence(self, margin_m: float) -> Visits:
        """The spans for which a fence `margin_m` outside each hazard zone would sound."""
        raised = self._clearance_m <= margin_m
        decided = raised | (self._clearance_m > margin_m + CLEARS_FURTHER_OUT_M) | ~self._follows
        sounding = raised[np.maximum.accumulate(np.where(decided, np.arange(len(raised)), 0))]
        spans: dict[PairKey, list[Span]] = {}
        for pair, first, last in self._runs(sounding):
            spans.setdefault(pair, []).append(Span(self._received_s[first], self._until_s[last]))
        return spans

    def _runs(self, flags: Flags) -> Iterator[tuple[PairKey, int, int]]:
        carried_on = flags & np.roll(flags, 1) & self._follows
        firsts = np.flatnonzero(flags & ~carried_on)
        lasts = np.flatnonzero(flags & ~np.roll(carried_on, -1))
        pairs = zip(self._devices[firsts].tolist(), self._hazards[firsts].tolist(), strict=True)
        return zip(pairs, firsts.tolist(), lasts.tolist(), strict=True)


def _near(
    track: CleanTrack, hazards: list[Hazard], tracks: Mapping[int, CleanTrack], reach_m: float
) -> Iterator[tuple[int, Integers, Floats]]:
    points = shapely.points(to_xy(track.positions))
    tree = shapely.STRtree(points)
    for hazard in hazards:
        if hazard.carrier is None:
            rows = np.sort(tree.query(hazard.core, "dwithin", hazard.reach_m + reach_m))
            distance_m = shapely.distance(hazard.core, points[rows])
        elif hazard.carrier != track.device and hazard.carrier in tracks:
            carrier = tracks[hazard.carrier]
            latest = np.searchsorted(carrier.received_s, track.received_s, side="right") - 1
            distance_m = np.abs(track.positions - carrier.positions[latest])
            rows = np.flatnonzero((latest >= 0) & (distance_m <= hazard.reach_m + reach_m))
            distance_m = distance_m[rows]
        else:
            continue
        if len(rows):
            yield hazard.id, rows, distance_m - hazard.reach_m
