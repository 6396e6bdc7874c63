"""The engine's first stage: from reports to the histories that forecasters take."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
import shapely

from banksman.core.tracking.fixes import Kind, Report
from banksman.core.tracking.forecaster import Forecaster, Histories
from banksman.core.tracking.neighbours import Neighbourhood
from banksman.core.tracking.tracks import Finding, Step, Track, resample


class Taken(NamedTuple):
    findings: list[Finding]  # one for each report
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

    def take(self, reports: Sequence[Report]) -> Taken:
        findings, steps, windows = [], [], []
        for report, is_on_site in self._located(reports):
            track = self._track(report.device)
            finding = track.take(report, is_on_site)
            findings.append(finding)
            if finding is Finding.LIVE:
                steps.append(track.step(report))
                windows.append(track.window.copy())
        histories = resample(np.array(windows), steps, self._forecaster) if steps else None
        if self._neighbourhood and histories:
            histories = self._neighbourhood.surround(steps, histories)
        return Taken(findings, steps, histories)

    def prime(self, reports: Sequence[Report]) -> None:
        """Take in fixes that need no forecast of their own."""
        for report, is_on_site in self._located(reports):
            self._track(report.device).take(report, is_on_site)

    def _located(self, reports: Sequence[Report]) -> Iterable[tuple[Report, bool]]:
        if self.boundary is None:
            return zip(reports, repeat(True))
        points = np.array([report.position for report in reports], complex)
        on_site = shapely.contains_xy(self.boundary, points.real, points.imag)
        return zip(reports, on_site.tolist(), strict=True)

    def _track(self, device: int) -> Track:
        track = self._tracks.get(device)
        if track is None:
            track = self._tracks[device] = Track(self.kinds[device], self._forecaster, self._thins)
        return track
