"""What the web and worker processes pass to each other through the database."""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from banksman.core.alerting.alerts import MuteReason
from banksman.core.alerting.hearing import Role
from banksman.core.operations.coverage import ENGINE_STALLED, CoverageState
from banksman.core.tracking.fixes import Kind

# Apps that show nothing of a reply.
TRACKING_ONLY_APPS = frozenset({"traccar", "osmand", "gpslogger", "overland"})
LevelName = Literal["buffer", "warning", "danger"]


class ReceivedFix(NamedTuple):
    """A checked fix, in its site's coordinate system.

    `time_s` is corrected for the device's clock; None is unknown.
    """

    device_id: int
    received_s: float
    time_s: float | None = None  # None in a heartbeat
    x: float | None = None
    y: float | None = None
    accuracy_m: float | None = None
    speed_mps: float | None = None
    bearing_deg: float | None = None
    facing_deg: float | None = None
    reversing: bool | None = None
    ignition: bool | None = None


class Note(Struct, array_like=True):
    """What the web process knows of a device, beyond its fixes."""

    device_id: int
    app: str
    battery_percent: float | None
    # Fixes that were dropped or repaired before the engine, by reason.
    counts: dict[str, int]
    may_be_delayed: bool = False


class PlannedPath(Struct, array_like=True):
    """A robot's question. Times are Unix seconds, and places are site metres."""

    device_id: int
    key: int
    points: list[tuple[float, float, float]]  # time, x, y
    separation_m: float
    sigmas: float


class Post(Struct, array_like=True):
    fixes: list[ReceivedFix]
    notes: list[Note] = []
    plans: list[PlannedPath] = []


class OverApproach(Struct):
    """When the robot first comes too near to someone, and where they are forecast to be then."""

    in_s: float
    x: float
    y: float
    distance_m: float
    needed_m: float


class PathCheck(Struct):
    checked_s: float
    tracked_workers: int
    untracked_workers: int
    over_approaches: list[OverApproach]


class OpenAlert(Struct):
    """An alert as a phone hears it. An operator is told where someone is, but not who.

    `behind` says that the hazard's machine is reversing towards the subject.
    """

    id: str
    level: LevelName
    hazard: str
    hazard_id: int
    role: Role
    eta_s: float | None = None
    distance_m: float | None = None
    bearing_deg: float | None = None
    machine_silent: bool = False
    behind: bool = False
    subject_kind: Kind = "worker"


class Muted(Struct, kw_only=True):
    """Something that a device is not being warned of. With no hazard, that is all of them.

    With the role `operator`, it is the cab that is not warned, of someone near its machine.
    """

    reason: MuteReason
    hazard_id: int | None
    hazard: str | None
    machine: str | None
    role: Role


class DeviceVerdict(Struct, kw_only=True):
    """A device's whole state. One that is not `evaluated` must never clear an alarm."""

    evaluated: bool
    coverage: CoverageState
    reason: str | None
    alerts: list[OpenAlert]
    muted: list[Muted]


class Verdict(DeviceVerdict, kw_only=True):
    path_checks: dict[int, PathCheck] | None = None  # by the plan's key

    @classmethod
    def unevaluated(cls, last_known: list[OpenAlert]) -> "Verdict":
        state, reason = ENGINE_STALLED
        return cls(evaluated=False, coverage=state, reason=reason, alerts=last_known, muted=[])

    @property
    def state(self) -> dict[str, Any]:
        """The fields of a DeviceVerdict."""
        return {name: getattr(self, name) for name in DeviceVerdict.__struct_fields__}


class DeviceView(Struct, array_like=True, kw_only=True):
    """A device's health, last live fix and forecast. The path is empty if there is no fix."""

    device_id: int
    coverage: CoverageState
    reason: str | None
    time_s: float
    accuracy_m: float
    speed_mps: float
    path: bytes  # complex128: the fix, then the best forecast, in site metres
    app: str = ""
    battery_percent: float | None = None
    fixes_per_minute: float = 0.0
    counts: dict[str, int] = {}
    on_shift: bool = False
    muted: list[Muted] = []
    # East and north of where a machine may stand, while its operator's phone is elsewhere.
    left_at_m: tuple[float, float] | None = None
    facing_deg: float | None = None  # of a machine's body, clockwise from north
