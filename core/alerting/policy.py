"""Which level an encounter deserves. Raise at once, clear slowly."""

import cmath
import math
from enum import IntEnum
from typing import NamedTuple

from msgspec import Struct

from banksman.core.site.hazards import Hazard, Sensitivity
from banksman.core.tracking.forecasts import TrackForecast


class Level(IntEnum):
    CLEAR = 0
    BUFFER = 1
    WARNING = 2
    DANGER = 3

    @property
    def label(self) -> str:
        return self.name.lower()


class Trigger(NamedTuple):
    """Warn when the chance of entry within `lead_s` reaches `probability`."""

    lead_s: float
    probability: float


class Triggers(NamedTuple):
    """Either is enough. One takes the fixes at their word; one allows for their being wrong."""

    as_measured: Trigger
    with_position_error: Trigger


_FIXED: dict[Sensitivity, Triggers] = {
    "low": Triggers(Trigger(4, 0.2), Trigger(5, 0.4)),
    "normal": Triggers(Trigger(5, 0.1), Trigger(6, 0.27)),
    "high": Triggers(Trigger(6, 0.08), Trigger(7, 0.12)),
}
# A machine needs longer to stop than a walker, and brings a position error of its own.
_CARRIED: dict[Sensitivity, Triggers] = {
    "low": Triggers(Trigger(5, 0.2), Trigger(6, 0.3)),
    "normal": Triggers(Trigger(5, 0.13), Trigger(7, 0.12)),
    "high": Triggers(Trigger(6, 0.1), Trigger(8, 0.08)),
}
# The likelihood of being reached by a machine's body that warns.
SWEPT_LIKELIHOODS: dict[Sensitivity, float] = {"low": 0.15, "normal": 0.06, "high": 0.03}
# Within this many standard deviations of a zone, GPS cannot tell which side someone is on.
_EITHER_SIDE_SIGMAS = 2.0
# Phones often state a better accuracy than they have, but never under a metre.
_LEAST_PHONE_ERROR_M = 3.0
_STEP_LEAD_S = 4.0
# How long a level outlasts the last reason for it.
_HOLD_S = {Level.DANGER: 2.5, Level.WARNING: 1.5, Level.BUFFER: 10.0}
_LEAVING_URGENCY = 0.5
_HEARD_AFTER_S = 3.0
# A warning stays while the chance is at least this share of the one that raises it.
_KEEP_SHARE = 0.7
# Noise at the edge of a zone cannot toggle its level within this.
_KEEP_WITHIN_M = 2.0


def triggers_for(hazard: Hazard) -> Triggers:
    return (_FIXED if hazard.carrier is None else _CARRIED)[hazard.sensitivity]


class Reading(Struct, frozen=True, kw_only=True, gc=False):
    """One assessment of a device against a hazard."""

    clearance_m: float
    passed_through: bool  # outside at both fixes, but inside between them
    urgency: float  # the larger chance of entry, over the one that warns: 1 and up warns
    growth_m: float  # how far a silent machine may have gone
    noise_scale: float  # of the coarser party's fix, which scales the metres above
    has_phone: bool  # one party's sensor, at least, is of that grade
    distance_m: float  # to a machine's body, or else the clearance
    closing_mps: float
    error_m: float  # the standard deviation of the clearance
    is_machine_moving: bool | None  # None unless the hazard is a body
    may_swing: bool


def either_side_m(subject: TrackForecast) -> float:
    least_m = 0.0 if subject.step.fix.accuracy_m < 1 else _LEAST_PHONE_ERROR_M
    return _EITHER_SIDE_SIGMAS * max(math.sqrt(subject.position_variance_m2), least_m)


def is_stepping_near(subject: TrackForecast, clearance_m: float, away: complex) -> bool:
    """Of someone who was standing: is this a step towards the zone, or could it be?"""
    fix = subject.step.fix
    velocity = fix.speed_mps * fix.heading
    closing_mps = fix.speed_mps if cmath.isnan(velocity) else -(velocity * away.conjugate()).real
    step_m = _STEP_LEAD_S * closing_mps if closing_mps > 0 else 0.0
    return clearance_m <= either_side_m(subject) + step_m


def hold_s(level: Level, reading: Reading | None, lasted_s: float) -> float:
    """Someone who is plainly leaving need not hear the alarm out, once it has been heard.

    On a precise feed, one of its many fixes is too little to show that.
    """
    is_leaving = reading and reading.urgency < _LEAVING_URGENCY and reading.has_phone
    if level >= Level.WARNING and is_leaving and lasted_s >= _HEARD_AFTER_S:
        return 0.0
    return _HOLD_S[level]


def supported_level(reading: Reading, hazard: Hazard, current: Level) -> Level:
    """The highest level that this reading gives a reason for."""
    clearance_m, keep_within_m = reading.clearance_m, reading.noise_scale * _KEEP_WITHIN_M
    if clearance_m <= 0 or reading.passed_through:
        return Level.DANGER
    if reading.urgency >= (_KEEP_SHARE if current >= Level.WARNING else 1.0):
        is_at_edge = current is Level.DANGER and clearance_m <= keep_within_m
        return Level.DANGER if is_at_edge else Level.WARNING
    if reading.growth_m and clearance_m <= reading.growth_m:
        return Level.WARNING
    if clearance_m <= hazard.buffer_m + (keep_within_m if current else 0.0):
        return Level.BUFFER
    return Level.CLEAR
