"""The engine's first stage: from fixes to the histories that forecasters take."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
import shapely

from banksman.core.tracking.fixes import Fix, Kind
from banksman.core.tracking.forecaster import Forecaster, Histories
from banksman.core.tracking.neighbours import Neighbourhood
from banksman.core.tracking.tracks import FixStatus, Step, Track, resample


class Taken(NamedTuple):
    statuses: list[FixStatus]  # one for each fix
    steps: list[Step]  # one for each live fix
    histories: Histories | None  # a row for each live fix; None if there was none


class Intake:
    def __init__(
        self, kinds: Mapping[int, Kind], forecaster: Forecaster, thins: bool = False
    ) -> None:
        self.kinds = kinds
        self.boundary: shapely.Geometry | None = None
        self._forecaster, self._thins = forecaster, thins
        self._neighbourhood = Neighbourhood(forecaster) if forecaster.neighbour_count else None
        self._tracks: dict[int, Track] = {}

    def take(self, fixes: Sequence[Fix]) -> Taken:
        statuses, steps, windows = [], [], []
        for fix, is_on_site in self._located(fixes):
            track = self._track(fix.device)
            status = track.take(fix, is_on_site)
            statuses.append(status)
            if status is FixStatus.LIVE:
                steps.append(track.step(fix))
                windows.append(track.window.copy())
        histories = resample(np.array(windows), steps, self._forecaster) if steps else None
        if self._neighbourhood and histories:
            histories = self._neighbourhood.surround(steps, histories)
        return Taken(statuses, steps, histories)

    def prime(self, fixes: Sequence[Fix]) -> None:
        """Take in fixes that need no forecast of their own."""
        for fix, is_on_site in self._located(fixes):
            self._track(fix.device).take(fix, is_on_site)

    def _located(self, fixes: Sequence[Fix]) -> Iterable[tuple[Fix, bool]]:
        if self.boundary is None:
            return zip(fixes, repeat(True))
        points = np.array([fix.position for fix in fixes], complex)
        on_site = shapely.contains_xy(self.boundary, points.real, points.imag)
        return zip(fixes, on_site.tolist(), strict=True)

    def _track(self, device: int) -> Track:
        track = self._tracks.get(device)
        if track is None:
            track = self._tracks[device] = Track(self.kinds[device], self._forecaster, self._thins)
        return track
