"""What devices send, in site metres."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np

from banksman.core.geometry.arrays import Floats, Integers
from banksman.core.geometry.frame import SiteFrame

Kind = Literal["worker", "machine"]

# Only a fix this fresh, by its corrected time, can ring a phone.
LIVE_FOR_S = 5.0
# A fix that is less accurate is still judged, but too often misses an entry to be counted on.
GOOD_ACCURACY_M = 15.0
# What a fix in x and y is taken to have if it does not say: a good UWB tag's.
FEED_ACCURACY_M = 0.15
# Android states accuracy as a 68% radius, which is 1.5 standard deviations along one axis.
ACCURACY_PER_SIGMA = 1.5


class Fix(NamedTuple):
    """A fix, or a heartbeat when it has no time. NaN stands for unknown."""

    device: int
    received_s: float
    time_s: float = math.nan
    position: complex = complex(math.nan, math.nan)
    accuracy_m: float = math.nan
    speed_mps: float = math.nan
    heading: complex = complex(math.nan, math.nan)  # of travel, as a unit vector
    facing: complex = complex(math.nan, math.nan)  # of a machine's body
    reversing: float = math.nan  # 1 or 0
    ignition: float = math.nan  # 1 or 0

    @property
    def is_heartbeat(self) -> bool:
        return math.isnan(self.time_s)

    @property
    def instant(self) -> tuple[float, float]:
        return self.received_s, self.time_s


# What a machine may say of itself: degrees, then two flags as 1 or 0.
SIGNAL_COLUMNS = ["facing", "reversing", "ignition"]
# The columns that `project_fixes` takes.
FIX_COLUMNS = ["received", "t", "lat", "lon", "accuracy", "speed", "bearing", *SIGNAL_COLUMNS]


def project_fixes(frame: SiteFrame, devices: Integers, fixes: Floats) -> list[Fix]:
    """Reports from rows of FIX_COLUMNS.

    Phones say "unknown" with a negative number, or with an accuracy of zero.
    """
    received_s, time_s, lat, lon, accuracy_m, speed_mps, bearing_deg, *signals = fixes.T
    facing_deg, reversing, ignition = signals
    columns: Iterable[Floats | Integers | np.ndarray] = (
        devices,
        received_s,
        time_s,
        frame.project(lon, lat),
        np.where(accuracy_m > 0, accuracy_m, np.nan),
        np.where(speed_mps >= 0, speed_mps, np.nan),
        frame.project_bearing(np.where(bearing_deg >= 0, bearing_deg, np.nan), lon, lat),
        frame.project_bearing(np.where(facing_deg >= 0, facing_deg, np.nan), lon, lat),
        reversing,
        ignition,
    )
    return list(map(Fix, *(column.tolist() for column in columns)))
