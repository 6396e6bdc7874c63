"""The engine's first stage: from reports to the histories that forecasters take."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from banksman.ml.engine.tracks import Finding, Step, Track, resample
from banksman.ml.forecasters.interface import Forecaster, Histories
from banksman.ml.reports import Kind, Report


class Taken(NamedTuple):
    findings: list[Finding]  # one for each report
    steps: list[Step]  # one for each live fix
    histories: Histories | None  # a row for each live fix; None if there was none


class Intake:
    def __init__(
        self, kinds: Mapping[int, Kind], forecaster: Forecaster, boundary_m: float = math.inf
    ) -> None:
        self.kinds = kinds
        self._forecaster = forecaster
        self._boundary_m = boundary_m
        self._tracks: dict[int, Track] = {}

    def take(self, reports: Sequence[Report]) -> Taken:
        findings, steps, windows = [], [], []
        for report in reports:
            track = self._track(report.device)
            finding = track.take(report)
            findings.append(finding)
            if finding is Finding.LIVE:
                steps.append(track.step(report))
                windows.append(track.window.copy())
        histories = resample(np.array(windows), steps, self._forecaster) if steps else None
        return Taken(findings, steps, histories)

    def prime(self, reports: Sequence[Report]) -> None:
        """Take in fixes that need no forecast of their own."""
        for report in reports:
            self._track(report.device).take(report)

    def _track(self, device: int) -> Track:
        track = self._tracks.get(device)
        if track is None:
            track = Track(self.kinds[device], self._forecaster, self._boundary_m)
            self._tracks[device] = track
        return track
