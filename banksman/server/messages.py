"""What the web and worker processes pass to each other through the database."""

from typing import Literal, NamedTuple

from msgspec import Struct

CoverageState = Literal["warnings_on", "tracked_only", "trial", "not_tracked"]
LevelName = Literal["buffer", "warning", "danger"]


class Fix(NamedTuple):
    """A checked fix. `time_s` is corrected for the device's clock; None is unknown."""

    device_id: int
    received_s: float
    time_s: float | None = None  # None in a heartbeat
    lat: float | None = None
    lon: float | None = None
    accuracy_m: float | None = None
    speed_mps: float | None = None
    bearing_deg: float | None = None


class OpenAlert(Struct):
    """An alert as a phone hears it. An operator is told where someone is, but not who."""

    id: str
    level: LevelName
    hazard: str
    hazard_id: int
    role: Literal["subject", "operator"]
    eta_s: float | None = None
    distance_m: float | None = None
    bearing_deg: float | None = None
    machine_silent: bool = False


class Verdict(Struct):
    evaluated: bool
    coverage: CoverageState
    reason: str | None
    alerts: list[OpenAlert]


class Sighting(Struct, array_like=True):
    """A device's last live fix and its forecast, in site metres."""

    device_id: int
    coverage: CoverageState
    reason: str | None
    time_s: float
    accuracy_m: float
    speed_mps: float
    path: bytes  # complex128: the fix, then the best forecast
