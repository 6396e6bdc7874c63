"""The one record of a device's state.

The Structs here are saved in snapshots, by position: add a field at the end, with a default.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from banksman.core.alerting.alerts import Alert
from banksman.core.inputs import RideRole
from banksman.core.site.devices import DeviceProfile
from banksman.core.tracking.fixes import Fix
from banksman.core.tracking.forecasts import TrackForecast
from banksman.core.tracking.motion import Motion
from banksman.core.tracking.pose import PoseFilter
from banksman.core.tracking.tracks import Track

Trouble = Literal["poor_fix", "off_site", "catching_up", "clock_ahead"]


class Contact(Struct, array_like=True):
    """How a device is being heard."""

    heard_s: float = -math.inf
    # Why its last fix could not be used.
    trouble: Trouble | None = None
    off_site_fixes: int = 0
    last_interval_s: float = 0.0
    usual_interval_s: float = 0.0
    # When its position stops being vouched for; None once it has.
    lost_at_s: float | None = None
    can_warn: bool = True
    may_be_delayed: bool = False
    paused_until_s: float = -math.inf
    shift_end_asked_s: float = -math.inf
    # When it was last heard after its shift had ended.
    off_duty_heard_s: float = -math.inf


class Shift(Struct, array_like=True):
    started_s: float
    heard_s: float
    outside_since_s: float = math.inf
    is_lost: bool = False


class Ride(Struct, array_like=True):
    machine: int
    role: RideRole
    boarded_s: float
    # The last place where rider and machine were surely together. None until they have been.
    together_at: Fix | None = None
    driven_s: float = -math.inf
    apart_since_s: float = math.inf
    far_since_s: float = math.inf
    out_of_step_since_s: float = math.inf
    in_step_since_s: float = math.inf
    # Until they are next seen to travel with the machine.
    is_seen_on_foot: bool = False
    # By their phone alone: when it last moved, and last stood for long enough to climb down.
    moved_s: float = -math.inf
    stood_s: float = -math.inf
    # It has moved since then, and not yet as only a machine can.
    may_have_got_down: bool = False


class Plant(Struct, array_like=True):
    """What only a machine has."""

    operator: int | None = None
    # The last good fix from its own tracker.
    tracker_fix: Fix | None = None
    is_tracker_stuck: bool = False
    # The operator whose phone gave its latest position; None if its tracker did.
    lender: int | None = None
    parked_since_s: float | None = None
    parked_at: complex | None = None
    # Until then, a start would be seen.
    watched_until_s: float = -math.inf
    # Where it still stands, if its operator has walked off with the phone that tracks it.
    left_at: Fix | None = None
    pose_filter: PoseFilter = msgspec.field(default_factory=PoseFilter)
    repeats: int = 0  # of one position, by its tracker


class RiderView(NamedTuple):
    """What the evidence says of a worker and a machine that they have boarded."""

    machine: int
    # Nothing shows them to be on foot.
    is_aboard: bool = False
    # Nothing shows them to be apart from the machine, or moving otherwise than it does.
    is_with_machine: bool = False
    # They surely cannot be on foot.
    is_carried: bool = False
    left_s: float = math.inf


class MachineView(NamedTuple):
    """What the evidence says of a machine. Its velocity is zero unless it surely moves."""

    velocity: complex = 0j
    may_move_until_s: float = -math.inf
    watched_until_s: float = -math.inf
    is_parked: bool = False
    left_at: Fix | None = None


View = RiderView | MachineView | None


@dataclass(slots=True, eq=False, kw_only=True)
class Device:
    id: int
    profile: DeviceProfile
    track: Track
    fix: Fix | None = None  # the latest live one
    contact: Contact = field(default_factory=Contact)
    shift: Shift | None = None
    ride: Ride | None = None
    motion: Motion = field(default_factory=Motion)  # kept up for machines and their riders
    view: View = None
    due_s: float = math.inf  # when its silence is next looked at

    # A batch is judged after all its fixes are taken in, so these follow behind, turn by turn.
    judged_view: View = None
    forecast: TrackForecast | None = None
    alerts: dict[int, Alert] = field(default_factory=dict)  # by hazard
    caused_alerts: dict[tuple[int, int], Alert] = field(default_factory=dict)
    risk_factor_m: tuple[float, ...] | None = None
    past_forecasts: deque[tuple[float, list[complex]]] = field(default_factory=deque)

    @property
    def operated_machine(self) -> int | None:
        return self.ride.machine if self.ride and self.ride.role == "operator" else None


@dataclass(slots=True, eq=False, kw_only=True)
class Machine(Device):
    plant: Plant = field(default_factory=Plant)
    view: View = MachineView()  # noqa: RUF009 (it is immutable)


def is_parked(device: Device) -> bool:
    return isinstance(device, Machine) and device.plant.parked_since_s is not None
