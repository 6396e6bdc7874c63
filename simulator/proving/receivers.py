"""What a receiver of some accuracy makes of a true path."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from banksman.core.errors import InputError, blaming
from banksman.core.geometry.arrays import Floats, Points, unit
from banksman.core.geometry.frame import SiteFrame
from banksman.core.site.devices import SensorGrade
from banksman.core.tracking.fixes import Fix
from banksman.formats.csv_table import CsvTable
from banksman.formats.text import decode, read_bytes
from banksman.formats.track_csv import POSITION_ALIASES, with_numbers
from banksman.simulator import gps
from banksman.simulator.scenario import Gps

# Mean errors in open sky.
PHONE_ERROR_M, PRECISE_ERROR_M = 4.4, 0.2
_ERROR_ALIASES = POSITION_ALIASES | {"true_lat": "truelat", "true_lon": "truelon"}
_LEAST_RECORDED_S = 700


class Receiver(NamedTuple):
    mean_error_m: float
    reports_speed: bool = True
    # Real error, one a second, to be scaled to the mean above. Without any, it is simulated.
    recorded: Sequence[Points] = ()
    speed_error_mps: float | None = None  # along each axis

    @property
    def grade(self) -> SensorGrade:
        return "precise" if self.mean_error_m < 1 else "phone"

    def fixes(
        self, device: int, times_s: Floats, path: Points, velocity: Points, rng: np.random.Generator
    ) -> list[Fix]:
        """From the true positions and velocities at `times_s`, which are a second apart."""
        count, model = len(times_s), Gps(mean_error_m=self.mean_error_m)
        velocity = velocity + gps.velocity_error(model, count, rng, self.speed_error_mps)
        unknown = np.full(count, math.nan)
        columns = (
            times_s + gps.delay_s(model, count, rng),
            times_s,
            path + self._error(model, count, rng),
            gps.reported_accuracy_m(model, count, rng),
            np.abs(velocity) if self.reports_speed else unknown,
            unit(velocity) if self.reports_speed else unknown + 0j,
        )
        return [Fix(device, *row) for row in zip(*(c.tolist() for c in columns), strict=True)]

    def _error(self, model: Gps, count: int, rng: np.random.Generator) -> Points:
        if not self.recorded:
            return gps.position_error(model, count, rng)
        error = self.recorded[int(rng.integers(len(self.recorded)))]
        first, turn = rng.integers(len(error) - count), np.exp(2j * np.pi * rng.random())
        return error[first : first + count] * turn * self.mean_error_m / np.abs(error).mean()


def read_recorded_error(path: Path) -> Points:
    """From a CSV of `lat,lon,true_lat,true_lon`, a row each second."""
    columns = ["lat", "lon", "true_lat", "true_lon"]
    with blaming(path):
        table = CsvTable(decode(read_bytes(path)), _ERROR_ALIASES, columns)
        chunks = [with_numbers(chunk, columns)[columns].dropna() for chunk in table.chunks()]
        if sum(map(len, chunks)) < _LEAST_RECORDED_S:
            raise InputError(f"needs at least {_LEAST_RECORDED_S} rows, one for each second")
        rows = pd.concat(chunks)
        frame = SiteFrame(rows["lat"].iloc[0], rows["lon"].iloc[0])
        error = frame.project(rows["lon"], rows["lat"]) - frame.project(
            rows["true_lon"], rows["true_lat"]
        )
        if not 0.001 < np.abs(error).mean() < 100:
            raise InputError("the true positions must differ from the others, by under 100 m")
    return error
