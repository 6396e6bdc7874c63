"""An alert is one approach of one device to one hazard. Its events are its changes."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec import Struct

from banksman.core.alerting.policy import Level
from banksman.core.site.hazards import Hazard

Outcome = Literal["entered", "no_entry", "unknown"]
MuteReason = Literal[
    "riding", "just_left", "crew", "permit", "parked", "sheltered", "close", "paused", "trial"
]
# Why an alert ended with its outcome unseen: its device fell silent, or was taken out of the
# picture by a pause, the end of a shift, or the removal of the device or the hazard.
Ending = Literal["silence", "withdrawn"]


class Evidence(Struct, frozen=True, kw_only=True, gc=False):
    """What the engine saw when it last assessed an alert."""

    forecast: list[complex]  # the fix, then the best path
    clearance_m: float
    probability: float
    carrier_forecast: list[complex] | None = None
    towards_hazard: complex = 0j
    eta_s: float | None = None
    margin_m: float = 0.0  # the risk factor at the lead time, and a silent machine's growth
    carrier_silent: bool = False
    carrier_facing: complex | None = None  # along its body, where that is known
    is_behind: bool = False  # the machine is reversing towards them


class Closest(NamedTuple):
    """An alert's closest approach so far."""

    # To a machine's body, or else to the hazard zone. It is negative inside.
    distance_m: float = math.inf
    closing_mps: float = 0.0  # the fastest that the gap shrank in the seconds before
    is_uncertain: bool = False  # position error leaves open whether they were inside the zone


@dataclass(slots=True, kw_only=True)
class Alert:
    """`level` is what is true, `mute` what silences it, and `heard` what is left."""

    device: int
    hazard: Hazard
    started_s: float
    evidence: Evidence
    level: Level = Level.CLEAR
    peak: Level = Level.CLEAR
    heard_peak: Level = Level.CLEAR
    closest: Closest = Closest()  # noqa: RUF009 (it is immutable)
    fastest: tuple[float, float] = (0.0, -math.inf)  # the closing speed of late, and its time
    is_near_miss: bool = False  # supervisors have been asked about it
    is_reported: bool = False  # and about this spell of danger
    danger_s: float = math.inf  # when that spell began
    mute: MuteReason | None = None
    silenced_by: MuteReason | None = None  # the last mute that kept it from sounding
    overridden_s: float = -math.inf  # when a machine last overrode a mute
    in_step_since_s: float = math.inf  # since when it has moved as one with the machine
    sounding_s: float = -math.inf  # when it last rose to warning or danger
    # When each level last had a reason.
    supported_s: list[float] = field(default_factory=lambda: [-math.inf] * len(Level))

    @property
    def heard(self) -> Level:
        return min(self.level, Level.BUFFER) if self.mute else self.level

    @property
    def id(self) -> str:
        """The same whenever the same fixes are evaluated, so that a retry doubles nothing."""
        return f"{self.device}-{self.hazard.id}-{round(self.started_s * 1000)}"


class Event(NamedTuple):
    """A change of level, or of the mute on one that would sound. One at CLEAR ends its alert."""

    alert_id: str
    device: int
    hazard: Hazard
    time_s: float
    before: Level
    level: Level
    heard_before: Level
    heard: Level
    heard_peak: Level
    mute: MuteReason | None
    is_new_peak: bool
    outcome: Outcome | None
    evidence: Evidence
    ending: Ending | None
    seen_s: float  # when it last had a reason
    closest: Closest
    is_near_miss: bool
    is_reported: bool
