"""A monitor's state, saved so that another can carry on from it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from banksman.core.alerting.alerts import Alert
from banksman.core.device import Contact, Plant, Ride, RiderView, Shift
from banksman.core.operations.incidents import Incident
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.motion import Motion

VERSION = 1


class DeviceSnapshot(Struct, kw_only=True, omit_defaults=True):
    id: int
    fix: Fix | None = None
    contact: Contact = msgspec.field(default_factory=Contact)
    shift: Shift | None = None
    ride: Ride | None = None
    plant: Plant | None = None
    motion: Motion | None = None
    rider_view: RiderView | None = None


class Snapshot(Struct, kw_only=True):
    """What no event records. A track's history is not in it, but rebuilt from stored fixes."""

    version: int = VERSION
    now_s: float
    devices: list[DeviceSnapshot]

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self, enc_hook=_as_pair)

    @staticmethod
    def from_bytes(packed: bytes) -> "Snapshot":
        version = msgspec.msgpack.decode(packed, type=_Versioned).version
        if version != VERSION:
            raise ValueError(f"a snapshot of version {version} needs a newer Banksman")
        return msgspec.msgpack.decode(packed, type=Snapshot, dec_hook=_as_point)


class Records(NamedTuple):
    """What the events so far have left open. These may be newer than the snapshot."""

    alerts: Sequence[Alert]
    incidents: Sequence[Incident]  # oldest first, and only those that nobody has acknowledged
    shifts_started_s: Mapping[int, float]
    risk_factors_m: Mapping[int, Sequence[float]]


class _Versioned(Struct):
    version: int


def _as_pair(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def _as_point(_: type, pair: Any) -> complex:
    return complex(*pair)
