"""What devices send, in site metres."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from banksman.ml.arrays import Floats, Integers
from banksman.ml.frame import SiteFrame

Kind = Literal["worker", "machine"]

# Only a fix this fresh, by its corrected time, can ring a phone.
LIVE_FOR_S = 5.0


class Report(NamedTuple):
    """A fix, or a heartbeat when it has no time. NaN stands for unknown."""

    device: int
    received_s: float
    time_s: float = math.nan
    position: complex = complex(math.nan, math.nan)
    accuracy_m: float = math.nan
    speed_mps: float = math.nan
    heading: complex = complex(math.nan, math.nan)

    @property
    def is_heartbeat(self) -> bool:
        return math.isnan(self.time_s)


# The columns that `project_reports` takes.
FIX_COLUMNS = ["received", "t", "lat", "lon", "accuracy", "speed", "bearing"]


def project_reports(frame: SiteFrame, devices: Integers, fixes: Floats) -> list[Report]:
    """Reports from rows of FIX_COLUMNS.

    Phones say "unknown" with a negative number, or with an accuracy of zero.
    """
    received_s, time_s, lat, lon, accuracy_m, speed_mps, bearing_deg = fixes.T
    columns: Iterable[Floats | Integers | np.ndarray] = (
        devices,
        received_s,
        time_s,
        frame.to_metres(lat, lon),
        np.where(accuracy_m > 0, accuracy_m, np.nan),
        np.where(speed_mps >= 0, speed_mps, np.nan),
        frame.to_heading(np.where(bearing_deg >= 0, bearing_deg, np.nan), lat, lon),
    )
    return list(map(Report, *(column.tolist() for column in columns)))
