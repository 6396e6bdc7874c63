"""What a site monitor takes besides fixes. Each input has the time at which it was received."""

from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from banksman.core.site.devices import DeviceProfile
from banksman.core.site.hazards import Hazard
from banksman.core.site.rules import SiteRules
from banksman.core.tracking.fixes import Fix

ActionKind = Literal["board", "leave", "pause", "start_shift", "end_shift", "park", "unpark"]
RideRole = Literal["operator", "passenger"]
Cause = Literal[
    "boarded",
    "driven_off",
    "left",
    "left_site",
    "relieved",
    "retired",
    "shift_ended",
    "shift_started",
    "too_far",
    "walked_off",
]


class Action(Struct, frozen=True, kw_only=True):
    """Something that a device's holder did or, with a `cause`, that the monitor concluded.

    A pause whose `until_s` has passed ends the one before.
    """

    kind: ActionKind
    device: int
    received_s: float
    machine: int | None = None
    role: RideRole | None = None
    until_s: float | None = None
    cause: Cause | None = None


class SiteChange(Struct, frozen=True, kw_only=True):
    """The rules from now on. Hazards and devices that are left out stay as they are."""

    received_s: float
    rules: SiteRules
    hazards: Sequence[Hazard] | None = None
    devices: Mapping[int, DeviceProfile] | None = None


class SenderNote(Struct, frozen=True, kw_only=True):
    """What a device's requests show of it, beyond its fixes."""

    device: int
    received_s: float
    can_warn: bool = True
    # Its times were corrected for a slow clock, which may really be a slow network.
    may_be_delayed: bool = False


class Acknowledgement(Struct, frozen=True, kw_only=True):
    """A supervisor has signed an incident off, when it held these devices and times."""

    incident: str
    received_s: float
    devices: Sequence[int]
    latest_s: float


Input = Fix | Action | SiteChange | SenderNote | Acknowledgement


def in_order(*streams: Iterable[Input]) -> list[Input]:
    """By time. Of those received together, an earlier stream's come first."""
    return sorted((each for stream in streams for each in stream), key=attrgetter("received_s"))
